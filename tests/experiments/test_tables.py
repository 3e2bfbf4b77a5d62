"""The tables' command, on made-up data under the real names."""

import runpy
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import f1_score

from experiments import tasks
from experiments.paper import fits, group_figure, report
from experiments.tasks import TASKS
from skpuot.datasets._catalog import CATALOG

FEW = ["--tasks", "pageblocks", "--methods", "W 0"]


def write_data(path, n_features, seed=0):
    """Class 1 is a tight cluster, away from class 2."""
    rng = np.random.default_rng(seed)
    y = np.repeat([1, 2], 150)
    X = rng.uniform(1, 2, (300, n_features))
    X[y == 2, ::2] += rng.uniform(3, 9, (150, n_features // 2))
    np.savez(path, X=X, y=y)
    tasks.load.cache_clear()


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("SKPUOT_DATA", str(tmp_path))
    write_data(tmp_path / "pageblocks.npz", 10)
    for name in ("surf_caltech", "surf_webcam", "decaf_dslr"):
        write_data(tmp_path / f"office_caltech_{name}.npz", 50)
    for path in tmp_path.glob("*.npz"):
        n_features = 10 if path.stem == "pageblocks" else 50
        outline = {"n_features": n_features, "class_counts": {1: 150, 2: 150}}
        monkeypatch.setitem(CATALOG, path.stem, replace(CATALOG[path.stem], **outline))
    yield tmp_path
    tasks.load.cache_clear()


def test_quick_mode_fills_every_kind_of_row(data, quick, capsys):
    cells = quick("tables")["tables"].set_index(fits.CELL).xs(1.0, level=2)
    printed = capsys.readouterr()
    assert cells.loc[("pageblocks", "W 0"), "accuracy"] > 0.95
    assert "| 92.2 " in printed.out  # As published.
    assert (cells.loc["SURF C to SURF W"].loc[list(fits.METHODS), "draws"] == 1).all()
    across = cells.loc["SURF C to DeCAF D", "accuracy"]
    assert "W 0" not in across
    assert across[fits.HINDSIGHT] >= across["GW 0"]
    assert "Put office_caltech_decaf_caltech.npz" in printed.err
    assert (data / "quick/group_constraints.png").read_bytes()[1:4] == b"PNG"


def test_changed_data_runs_again(data, quick, monkeypatch):
    factors, run = [], fits.run
    monkeypatch.setattr(fits, "run", lambda *x: factors.append(x[2]) or run(*x))
    quick("tables", *FEW)
    quick("tables", *FEW)
    assert factors == [0.8, 0.9, 1.0, 1.1]  # 1.2 x 0.898 is above 1.
    write_data(data / "pageblocks.npz", 10, seed=1)
    quick("tables", *FEW, "--keep-stale")
    assert len(factors) == 4
    quick("tables", *FEW)
    assert len(factors) == 8


def test_the_readmes_command(data, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["tables", "--quick", *FEW])
    runpy.run_module("experiments.tables", run_name="__main__")
    line = next(x for x in capsys.readouterr().out.splitlines() if "pageblocks" in x)
    assert line.count("not run") == 6


@pytest.mark.parametrize("method", ["PUSB", "W 0", "GW 0"])
def test_hidden_labels_do_not_steer_the_result(method, data, monkeypatch):
    task = replace(TASKS["SURF C to SURF W"], n_positive=20, n_unlabeled=40)
    fit, draw = (task, method, 1.0, 0), task.draw(0)
    accuracy = fits.run(*fit)["accuracy"]
    flipped = replace(draw, y_true=1 - draw.y_true)
    monkeypatch.setattr(tasks.Task, "draw", lambda *_: flipped)
    assert fits.run(*fit)["accuracy"] == pytest.approx(1 - accuracy)


@pytest.mark.parametrize("prior", [0.1, 0.7])
def test_trivial_baselines_match_a_simulation(prior):
    task = replace(TASKS["usps"], prior=prior, n_unlabeled=100)
    cells = pd.DataFrame(fits.trivial_rows(task)).set_index("method")
    truth = np.tile(np.arange(100) < round(100 * prior), (500, 1))
    for method, found in [
        ("Majority", np.full_like(truth, prior > 0.5)),
        ("Random", np.random.default_rng(0).permuted(truth, axis=1)),
    ]:
        expected = (found == truth).mean(), f1_score(truth.ravel(), found.ravel())
        assert_allclose(
            cells.loc[method, ["accuracy", "f1"]].tolist(), expected, atol=0.01
        )


def test_every_published_figure_has_a_cell():
    assert len(fits.PAPER_TASKS) == 24
    cells = {
        (task.name, *cell) for task in fits.PAPER_TASKS for cell in fits.cells(task)
    }
    published = report.read_published()
    assert published.index.is_unique
    assert set(published.index) <= cells
    assert published.xs(("GW 0", 1.0), level=(1, 2))["accuracy"].count() == 24


def test_group_constraints_move_each_row_whole():
    draws = [group_figure.toy_draw(seed) for seed in range(5)]
    relaxed = [group_figure.shares(draw, group_constraints=False) for draw in draws]
    assert any(group_figure.is_split(plan).any() for plan in relaxed)
    for draw in draws:
        to_dummy = group_figure.shares(draw, group_constraints=True)[:, -1]
        assert_allclose(np.sort(to_dummy), [0] * 6 + [1] * 4, atol=1e-9)


def test_predictions_on_fresh_rows_are_as_good_as_on_u(data_home, quick):
    row = quick("new_rows", "--draws", 2)["new_rows"].mean(numeric_only=True)
    assert row.transduction > 0.9
    assert row.fresh > row.transduction - 0.03
