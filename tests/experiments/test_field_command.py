from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from experiments import readme
from experiments.common import command
from experiments.field import (
    Draw,
    files,
    list_tasks,
    measures,
    nnpu,
    report,
    scale,
)

PACKAGES = {"lightgbm": "lightgbm", "bagging": "pulearn", "maxent": "elapid"}


@pytest.mark.parametrize("name", measures.PEERS)
def test_each_peer_finds_a_plain_signal(name, field_data):
    pytest.importorskip(PACKAGES.get(name, "sklearn"))
    suite = "species" if name == "maxent" else "tables"
    draw = list_tasks(suite, field_data)[1].draw(0)
    assert measures.METHODS[name](suite, draw, 0)["score"] > 0.5 + 0.4 * (
        name == "maxent"
    )


def test_the_forest_scores_the_pool_out_of_bag():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 5)), (np.arange(300) < 60).astype(int)
    forest = measures.PEERS["forest"]("tables", None, 0).fit(X, y)
    seen, held_out = forest.predict_proba(X)[:, 1], forest.oob_decision_function_[:, 1]
    assert np.corrcoef(seen, y)[0, 1] > 0.8
    assert abs(np.corrcoef(held_out, y)[0, 1]) < 0.2


@pytest.mark.parametrize(("prior", "is_corrected"), [(0.1, False), (5.0, True)])
def test_nnpu_descends_the_non_negative_risk(prior, is_corrected):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 3))
    rest = [rng.normal(size=shape) for shape in (4, 4, 1)]

    def risk(first):
        scores = nnpu.forward([first.reshape(3, 4), *rest], X)[1]
        as_negative, as_positive = np.logaddexp(0, [scores, -scores])
        negatives = as_negative[10:].mean() - prior * as_negative[:10].mean()
        assert (negatives < 0) == is_corrected
        return (
            -negatives if is_corrected else negatives + prior * as_positive[:10].mean()
        )

    first = rng.normal(size=12)
    gradient = nnpu.risk_gradient([first.reshape(3, 4), *rest], X, 10, prior)[0]
    assert_allclose(gradient.ravel(), approx_fprime(first, risk), atol=1e-5)


def test_a_quick_run_prints_the_difference_to_a_peer(field_data, quick, capsys):
    flags = "--data", field_data, "--suites", "tables", "--parts", "skpuot", "logistic"
    own, peer = (rows.iloc[0] for rows in map(quick("field", *flags).get, flags[-2:]))
    assert own["score"] > 0.6
    assert own["low"] <= own["prior"] <= own["high"]
    assert f"{own['score'] - peer['score']:+.3f}" in capsys.readouterr().out


def test_a_changed_file_is_measured_again(field_data, quick):
    flags = "--data", field_data, "--suites", "tables", "--parts", "logistic"
    before = quick("field", *flags)["logistic"]["score"].item()
    path = field_data / "tables/a.csv"
    pd.read_csv(path).assign(signal=0).to_csv(path, index=False)
    files.read_csv.cache_clear()
    files.read_table.cache_clear()
    assert quick("field", *flags)["logistic"]["score"].item() < before / 2


def test_a_task_that_is_newly_set_aside_is_stored_once(field_data, tmp_path):
    flags = ["field", "--data", str(field_data), "--output", str(tmp_path)]
    flags += ["--parts", "logistic", "--tasks", "b 30", "--draws", "1"]
    command.main(flags)
    (field_data / "tables/a.csv").unlink()
    command.main(flags)
    assert pd.read_csv(tmp_path / "field_logistic.csv")["set_aside"].tolist() == [True]


def test_a_folder_without_data_is_named(tmp_path, quick, capsys):
    assert not quick("field", "--data", tmp_path, "--parts", "skpuot")
    assert f"{tmp_path} has no files" in capsys.readouterr().err


def test_tasks_of_one_table_count_once_in_the_standard_error():
    gaps, sources = pd.Series([0.0, 0.2, 0.3, 0.3]), pd.Series(list("aabb"))
    assert report.paired(gaps, sources) == "+0.200 ± 0.100"


def test_the_figures_on_the_prior():
    fits = pd.DataFrame(
        {
            "true_prior": 0.1,
            "prior": [0.4, 0.025],
            "low": [0.2, 0.01],
            "high": [0.8, 0.2],
            "warnings": ["ConvergenceWarning", None],
            "score": [0.2, 0.95],
        }
    )
    assert list(report.priors(fits).values()) == ["4.00", "50%", "4.00"]
    assert list(report.warned(fits).values()) == ["1 of 2"]


def test_the_readme_leaves_out_the_tuned_tasks():
    fits = pd.DataFrame(
        {"suite": "tables", "task": list("abc"), "stamp": 1, "seed": 0}
        | {"source": list("abc"), "set_aside": [True, True, False]}
        | {"score": [0.2, 0.4, 0.9], "true_prior": [0.1, 0.1, 0.9]}
        | {"prior": 0.2, "low": 0.05, "high": 0.3}
        | {"score_by_guide": [0.1, 0.1, 0.9], "f1": 0.5, "f1_by_guide": [0.6, 0.6, 0]}
    )
    results = {"skpuot": fits, "forest": fits.assign(score=[0.1, 0.1, 1])}
    ranking, count = readme._raw_tables(results)
    assert (*ranking[1:], count[1]) == ("0.300", "Forest 0.100", "2.00")
    gains = report.transport(fits.query("set_aside"))
    assert list(gains.values()) == ["+0.200 ± 0.100", "-0.100 ± 0.000"]


def test_the_guide_alone_labels_as_many_rows_as_transport():
    draw = Draw(None, y=np.array([1, 0, 0, 0, 0]), y_true=np.array([1, 1, 1, 0, 0]))
    fitted = SimpleNamespace(transduction_=draw.y_true, reward_=np.r_[9, 4, 1, 3, 2])
    figures = measures.without_transport(draw, fitted)
    assert figures == {"score_by_guide": 0.75, "f1": 1, "f1_by_guide": 0.5}


def test_peers_count_only_on_the_draws_that_skpuot_has():
    fits = pd.DataFrame(
        {"suite": list("aab"), "task": "t", "stamp": 1, "seed": [0, 1, 1]}
    )
    assert report.same_draws(fits, fits.head(1)).index.tolist() == [0, 2]


def test_the_large_frame_has_thirty_columns():
    X, y, y_true = scale.make_frame(2000)
    assert (X.shape, y.sum(), y_true[y].all()) == ((2000, 30), 300, True)


def test_fresh_rows_are_compared_task_by_task():
    fits = pd.DataFrame(
        {"task": list("aabb"), "source": list("aabb"), "score": 0.5}
        | {"fresh": [0.1, 0.9, 0.4, 0.4]}
    )
    assert list(report.fresh_rows(fits).values()) == ["-0.050 ± 0.050", "-0.100", "b"]


def test_the_fewest_known_positives_are_measured(field_data, quick):
    [fit] = quick("field", "--data", field_data, "--parts", "known")[
        "known"
    ].itertuples()
    assert fit.known == 3
    assert fit.low <= fit.true_prior <= fit.high
