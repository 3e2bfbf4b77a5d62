from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn import get_config

from experiments.domains import ablation, bridges, methods, peers, suites
from skpuot.datasets import make_pu_blobs, make_pu_table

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


@pytest.mark.parametrize("name", [n for n in methods.METHODS["same"] if n != "prior"])
def test_every_method_separates_two_blobs(name, draw):
    if name.startswith(("coral", "subspace")) and not find_spec("skada"):
        pytest.skip("needs skada")
    assert methods.METHODS["same"][name](SAME, draw)["f1"] > 0.9
    assert not get_config()["enable_metadata_routing"]


@pytest.mark.parametrize("name", methods.METHODS["different"])
def test_twenty_reviews_separate_two_blobs(name, draw):
    assert methods.METHODS["different"][name](DIFFERENT, draw)["f1_20"] > 0.9


def test_same_frame_removes_size_and_place():
    images = np.zeros((2, 28, 28))
    images[0, 2:26, 2:26] = images[1, 15:21, 3:9] = 1
    assert suites.same_frame(images.reshape(2, -1)) == pytest.approx(1)


def two_views():
    rng, classes = np.random.default_rng(0), np.arange(400) % 4
    centres = 6 * rng.normal(size=(2, 4, 5))
    first, second = rng.normal(centres[:, classes])
    first[:, 0] = second[:, 0] = np.arange(400) / 1e6
    return first, second, classes


@pytest.mark.parametrize("options", bridges.PAIRED_SUITES.values(), ids=str)
def test_the_sides_have_only_the_pairs_in_common(options):
    draw = bridges.draw_paired(two_views, 1, [0], **options)
    of_p, of_source, of_pool = (
        x[:, 0] for x in (draw.positives, draw.source, draw.unlabeled)
    )
    assert not np.isin(of_p, np.append(of_source, of_pool)).any()
    assert np.isin(of_pool, of_source).sum() == options["n_pairs"]
    is_right = (of_source[draw.pairs] == of_pool)[draw.pairs >= 0]
    assert np.sum(~is_right) == options.get("n_wrong", 0)


@pytest.mark.parametrize("name", ["bridge", "ridge_map", "cca"])
def test_every_method_finds_a_clear_class_by_its_pairs(name):
    draw = bridges.draw_paired(two_views, 1, [0], n_pairs=30)
    assert methods.METHODS["30 pairs"][name](None, draw)["f1"] > 0.9


def test_tables_are_split_by_columns_or_by_rows(tmp_path):
    table, _, truth = make_pu_table(50, 400, prior=0.3, random_state=0)
    table.assign(positive=truth).to_csv(path := tmp_path / "t.csv", index=False)
    draws = bridges.draw_shared, bridges.draw_other_columns, bridges.draw_segments
    for draw, n_shared in zip(
        (make(path, 0) for make in draws), (2, 0, 8), strict=True
    ):
        assert len(draw.shared) == n_shared
        assert truth[draw.positives.index].all()
        assert not draw.positives.index.isin(draw.unlabeled.index).any()
        assert np.array_equal(draw.y_true, truth[draw.unlabeled.index])


def test_the_baseline_reads_only_the_reviewed_labels(draw):
    kernel, rows = peers.spreading_kernel(draw.unlabeled), np.arange(10)
    flipped = np.append(draw.y_true[:10], 1 - draw.y_true[10:])
    assert np.array_equal(
        peers.spread_labels(kernel, rows, draw),
        peers.spread_labels(kernel, rows, replace(draw, y_true=flipped)),
    )


def test_an_estimated_prior_is_compared_with_the_true_one():
    draw = bridges.draw_paired(two_views, 1, [0], n_pairs=30)
    estimate = methods.METHODS["30 pairs"]["prior"]
    assert estimate(None, draw)["ratio"] == pytest.approx(1, abs=0.3)
    assert np.isnan(estimate(None, replace(draw, pairs=None))["ratio"])


def test_the_ablation_switches_parts_off_and_on_again(draw):
    found = {
        row["part"]: row["score"] for row in ablation.measure("different", DIFFERENT)
    }
    assert found[ablation.WHOLE] > 0.9
    assert {*ablation.CRITERION, *ablation.STARTS, *ablation.WEIGHTS} <= found.keys()
