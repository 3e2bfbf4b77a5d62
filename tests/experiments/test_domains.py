from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from sklearn import get_config

from experiments.common import ROOT, results_path
from experiments.domains import command, methods, peers, report, suites
from skpuot.datasets import make_pu_blobs

SAME, DIFFERENT = suites.TASKS[0], suites.TASKS[-1]


@pytest.fixture
def draw(monkeypatch):
    """Every task is made of two blobs, so that no data set is needed."""
    X, y, truth = make_pu_blobs(
        40, 120, prior=0.25, n_features=110, separation=14, random_state=0
    )
    draw = suites.Draw(X[y == 1], X[y == 0], truth[y == 0], 0.25)
    monkeypatch.setattr(suites.Task, "draw", lambda task: draw)
    monkeypatch.setattr(suites.Task, "negatives", lambda task: X[truth == 0] + 0.1)
    return draw


def test_tasks_have_distinct_names_and_no_class_is_in_both_splits():
    tasks = suites.TASKS
    assert len({(task.suite, task.group, task.name) for task in tasks}) == len(tasks)
    aside = {
        task.positive
        for task in tasks
        if task.split == "set aside" and not task.is_extra
    }
    assert aside == {3, 6, 9}
    assert not aside & {task.positive for task in tasks if task.split == "tuned"}
    sought = [(t.target, t.positive) for t in tasks if t.suite == "different"]
    assert all(sought.count((t.target, t.positive)) == 1 for t in tasks if t.is_extra)


@pytest.mark.parametrize("name", methods.METHODS["same"])
def test_every_method_separates_two_blobs(name, draw):
    if name.startswith(("coral", "subspace")) and not find_spec("skada"):
        pytest.skip("needs skada")
    assert methods.METHODS["same"][name](SAME, draw)["f1"] > 0.9
    assert not get_config()["enable_metadata_routing"]


@pytest.mark.parametrize("name", methods.METHODS["different"])
def test_twenty_reviews_separate_two_blobs(name, draw):
    assert methods.METHODS["different"][name](DIFFERENT, draw)["f1_20"] > 0.9


def test_the_baseline_reads_only_the_reviewed_labels(draw):
    kernel, rows = peers.spreading_kernel(draw.unlabeled), np.arange(10)
    flipped = np.append(draw.y_true[:10], 1 - draw.y_true[10:])
    assert np.array_equal(
        peers.spread_labels(kernel, rows, draw),
        peers.spread_labels(kernel, rows, replace(draw, y_true=flipped)),
    )


def test_a_run_resumes_unless_told_to_measure_again(draw, tmp_path, monkeypatch):
    path = tmp_path / "domains.csv"
    command.run([SAME], ["logistic"], path)
    monkeypatch.setitem(methods.METHODS["same"], "logistic", lambda *_: {"f1": 0.125})
    table = command.run([SAME, DIFFERENT], ["logistic", "random"], path)
    assert table["method"].tolist() == ["logistic", "random"]
    assert table["f1"][0] == 1
    command.run([SAME], ["logistic"], path, again=True)
    assert pd.read_csv(path)["f1"].dropna().tolist() == [0.125]


def test_a_quick_run_prints_and_writes_nothing(draw, capsys):
    before = results_path("domains").read_bytes()
    command.main(["--quick", "--methods", "logistic", "random"])
    assert "| Logistic regression |" in capsys.readouterr().out
    assert results_path("domains").read_bytes() == before


def test_the_page_shows_the_stored_results():
    stored = pd.read_csv(results_path("domains"))
    page = (ROOT / "docs/domains.md").read_text("utf-8")
    for table in report.render(stored).values():
        assert table in page
