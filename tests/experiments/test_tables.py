"""The tables' command, on made-up data under the real names."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import f1_score

from experiments import tasks
from experiments.common import update_page
from experiments.paper import fits, group_figure, new_rows, report, summary, tables
from experiments.tasks import TASKS

pytestmark = pytest.mark.filterwarnings("ignore:.*is not the usual")
FEW = ["--quick", "--tasks", "pageblocks", "--methods", "W 0"]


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
    yield tmp_path
    tasks.load.cache_clear()


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A stand-in for the repository."""
    root = tmp_path / "repository"
    for folder in ("docs/img", "docs/results", "experiments/results"):
        (root / folder).mkdir(parents=True)
    shutil.copy(tables.ROOT / "docs/results/paper.md", root / "docs/results")
    monkeypatch.setattr(tables, "ROOT", root)
    monkeypatch.setattr("experiments.common.tables.ROOT", root)
    return root


@pytest.fixture
def calls(data, root, monkeypatch):
    """The fits that really run. The figure is left out, for speed."""
    seen, run = [], fits.run
    monkeypatch.setattr(fits, "run", lambda fit: seen.append(fit.key) or run(fit))
    monkeypatch.setattr(group_figure, "save", lambda path: path.touch())
    return seen


def read_quick(root):
    return pd.read_csv(root / "build/tables/quick/tables.csv", index_col=summary.CELL)


def test_quick_mode_fills_every_kind_of_row(data, root, capsys):
    page = (root / "docs/results/paper.md").read_bytes()
    tables.main(["--quick"])
    printed, cells = capsys.readouterr(), read_quick(root).xs(1.0, level=2)
    assert cells.loc[("pageblocks", "W 0"), "accuracy"] > 0.95
    assert cells.loc[("pageblocks", "W 0"), "published_accuracy"] == 0.922
    assert (cells.loc["SURF C to SURF W"].loc[list(fits.METHODS), "draws"] == 1).all()
    across = cells.loc["SURF C to DeCAF D", "accuracy"]
    assert "W 0" not in across
    assert across[summary.HINDSIGHT] >= across["GW 0"]
    line = next(x for x in printed.out.splitlines() if "DeCAF C to SURF D" in x)
    assert line.count("not run") == 3
    assert "Put office_caltech_decaf_caltech.npz" in printed.err
    assert (root / "build/tables/quick" / tables.FIGURE).read_bytes()[1:4] == b"PNG"
    assert (root / "docs/results/paper.md").read_bytes() == page
    assert not any((root / "experiments/results").iterdir())


def test_an_interrupted_run_resumes_to_the_same_table(calls, root, monkeypatch):
    run = fits.run

    def interrupt_the_third(fit):
        if len(calls) == 2:
            raise KeyboardInterrupt
        return run(fit)

    monkeypatch.setattr(fits, "run", interrupt_the_third)
    with pytest.raises(SystemExit, match="resumes"):
        tables.main(FEW)
    monkeypatch.setattr(fits, "run", run)
    tables.main(FEW)
    assert [key[2] for key in calls] == [0.8, 0.9, 1.0, 1.1]  # 1.2 x 0.898 is above 1.
    resumed = read_quick(root).drop(columns="seconds")
    shutil.rmtree(root / "build")
    tables.main(FEW)
    pd.testing.assert_frame_equal(resumed, read_quick(root).drop(columns="seconds"))


def test_changed_data_or_code_runs_again(calls, data, monkeypatch):
    tables.main(FEW)
    write_data(data / "pageblocks.npz", 10, seed=1)
    tables.main([*FEW, "--keep-stale"])
    assert len(calls) == 4
    tables.main(FEW)
    assert len(calls) == 8
    monkeypatch.setattr(tables.journal, "_code_digest", lambda: "edited")
    tables.main(FEW)
    assert len(calls) == 12


def test_a_complete_run_rewrites_the_page(calls, root, monkeypatch):
    small = replace(TASKS["pageblocks"], n_positive=10, n_unlabeled=20)
    monkeypatch.setattr(tables, "TASKS", {small.name: small})
    monkeypatch.setattr(tables, "N_DRAWS", 1)
    tables.main([])
    results = pd.read_csv(root / "experiments/results/tables.csv")
    page = (root / "docs/results/paper.md").read_text("utf-8")
    assert report.render(results)["UCI and MNIST"] + "\n\n" in page


def test_without_data_every_row_is_not_run(calls, root, monkeypatch, capsys):
    monkeypatch.setenv("SKPUOT_DATA", str(root / "nothing"))
    tables.main([])
    lines = [x for x in capsys.readouterr().out.splitlines() if "| accuracy" in x]
    assert all("not run" in line for line in lines)
    assert set(TASKS) <= {line.split("|")[1].strip() for line in lines}
    assert not calls
    assert not any((root / "experiments/results").iterdir())


@pytest.mark.parametrize(
    "arguments", [["--draws", "0"], ["--n-jobs", "0"], ["--tasks", "iris"]]
)
def test_bad_options_are_named(arguments, capsys):
    with pytest.raises(SystemExit):
        tables.parse_arguments(arguments)
    assert arguments[0] in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize("method", ["PUSB", "W 0", "GW 0"])
def test_hidden_labels_do_not_steer_the_result(method, data, monkeypatch):
    task = replace(TASKS["SURF C to SURF W"], n_positive=20, n_unlabeled=40)
    fit, draw = fits.Fit(task, method, 1.0, 0), task.draw(0)
    accuracy = fits.run(fit)["accuracy"]
    flipped = replace(draw, y_true=1 - draw.y_true)
    monkeypatch.setattr(tasks.Task, "draw", lambda *_: flipped)
    assert fits.run(fit)["accuracy"] == pytest.approx(1 - accuracy)


@pytest.mark.parametrize("prior", [0.1, 0.7])
def test_trivial_baselines_match_a_simulation(prior):
    task = replace(TASKS["usps"], prior=prior, n_unlabeled=100)
    cells = summary.summarize([(task, "W 0", 1.0)], []).set_index("method")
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
    published = summary.read_published().set_index(summary.CELL)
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


def test_the_page_shows_the_committed_results():
    results = tables.ROOT / "experiments/results"
    expected = report.render_for_page(pd.read_csv(results / "tables.csv"))
    expected[new_rows.TITLE] = new_rows.render(pd.read_csv(results / "new_rows.csv"))
    page = (tables.ROOT / "docs/results/paper.md").read_text("utf-8")
    assert update_page(page, expected) == page


def test_predictions_on_fresh_rows_are_as_good_as_on_u(data_home):
    (row,) = new_rows.run(quick=True).itertuples()
    assert row.transduction > 0.9
    assert row.fresh > row.transduction - 0.03
