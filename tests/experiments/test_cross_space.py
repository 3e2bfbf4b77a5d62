import numpy as np
import pytest

from experiments.benchmarks import gromov
from experiments.paper import cross_space


def test_the_halves_share_no_task():
    tuned, set_aside = (
        {(name, positive) for name, classes in half.items() for positive in classes}
        for half in cross_space.SPLITS.values()
    )
    assert len(tuned) == len(set_aside) == 18
    assert not tuned & set_aside


def test_a_rotated_class_is_found(quick):
    result = quick("cross_space", "--draws", 2)["rotated"].iloc[0]
    assert (result["name"], result["seed"], result["rescale"]) == ("wine", 1, False)
    assert result["f1"] > 0.9


def test_the_benchmark_compares_equal_problems():
    rng = np.random.default_rng(0)
    row = gromov.against_pot(
        "", rng.normal(size=(20, 3)), rng.normal(size=(40, 3)), 0.5
    )
    assert row["loss_over_pots"] == pytest.approx(1, abs=0.02)
