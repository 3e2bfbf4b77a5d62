import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from experiments.benchmarks import gromov
from experiments.common import ROOT
from experiments.paper import cross_space


def test_the_halves_share_no_task():
    tuned, set_aside = (
        {(name, positive) for name, classes in half.items() for positive in classes}
        for half in cross_space.SPLITS.values()
    )
    assert len(tuned) == len(set_aside) == 18
    assert not tuned & set_aside


def test_a_rotated_class_is_found():
    result = cross_space.rotated("wine", 0, prior=0.3, seed=1, rescale=False)
    assert result["hindsight"] >= result["f1"] > 0.9


def test_the_command_prints_the_same_with_two_processes(capsys):
    cross_space.main(["--quick"])
    command = "-m", "experiments.cross_space", "--quick", "--n-jobs", "2"
    printed = subprocess.check_output([sys.executable, *command], cwd=ROOT, text=True)
    assert "set aside" in printed
    assert printed == capsys.readouterr().out


def test_same_frame_removes_size_and_place():
    images = np.zeros((2, 28, 28))
    images[0, 2:26, 2:26] = images[1, 15:21, 3:9] = 1
    assert cross_space.same_frame(images.reshape(2, -1)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "summarise"),
    [("rotated", cross_space.rotated_tables), ("digits", cross_space.digit_tables)],
)
def test_the_page_shows_the_stored_results(name, summarise):
    stored = pd.read_csv(ROOT / f"experiments/results/cross_space_{name}.csv")
    page = (ROOT / "docs/results/domains.md").read_text("utf-8")
    for table in summarise(stored).values():
        assert table in page


def test_the_benchmark_compares_equal_problems():
    rng = np.random.default_rng(0)
    row = gromov.against_pot(
        "", rng.normal(size=(20, 3)), rng.normal(size=(40, 3)), 0.5
    )
    assert row["loss_over_pots"] == pytest.approx(1, abs=0.02)
