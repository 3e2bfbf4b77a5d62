"""A batch is counted at its own share, or refused for the columns that moved."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import logit
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skpuot import PartialWPU, make_pu_pipeline, quantify
from skpuot.plot import BatchDisplay
from skpuot.pu._batch import ScoreSummary
from tests.compatibility import record
from tests.compatibility.test_compatibility import label, load, recorded

pytestmark = pytest.mark.filterwarnings("error")


def rows(n_rows, n_positive, seed):
    """Positives come first. They are high in two columns, and two are idle."""
    X = np.random.default_rng(seed).normal(size=(n_rows, 4))
    X[:n_positive, :2] += 2.5
    return X


def frame(X, month=1):
    table = pd.DataFrame(X, columns=["amount", "calls", "age", "tenure"])
    rng = np.random.default_rng(len(X))
    days = pd.to_timedelta(rng.integers(28, size=len(X)), "D")
    plans = rng.choice(["gold", "basic"], len(X))
    return table.assign(plan=plans, seen=pd.Timestamp(2025, month, 1) + days)


X, Y = rows(2100, 200, seed=0), np.arange(2100) < 100


@pytest.fixture(scope="module")
def model():
    return PartialWPU(0.05).fit(X, Y)


@pytest.fixture(scope="module")
def pipeline():
    return make_pu_pipeline(0.05).fit(frame(X), np.where(Y, "fraud", "normal"))


@pytest.mark.parametrize("count", [0, 20, 200, 600, 1000])
def test_the_count_follows_the_batch(model, count):
    batch = rows(1000, count, seed=1)
    found = quantify(model, batch)
    assert found.low <= count <= found.high < found.low + 30 + count / 4
    assert found.count == pytest.approx(count, abs=10, rel=0.08)
    assert found.prior == pytest.approx(found.count / 1000)
    assert found.probabilities.sum() == pytest.approx(found.count)
    assert found.labels.sum() == round(found.count)
    fitted = model.predict_proba(batch)[:, 1]
    assert fitted[found.labels].min(initial=1) >= fitted[~found.labels].max(initial=0)
    if count < 1000:  # By Bayes' rule, a new share multiplies all odds alike.
        assert np.ptp(logit(found.probabilities) - logit(fitted)) < 1e-4


@pytest.mark.parametrize(
    ("n_known", "n_rows", "share"),
    [(100, 1000, 0), (100, 1000, 0.2), (8, 1000, 0.2), (100, 10, 0.2), (100, 10, 0)],
)
def test_the_interval_holds_for_exact_log_odds(n_known, n_rows, share):
    rng, holds = np.random.default_rng(0), []

    def log_odds(size, n_positive):
        scores = rng.normal(size=size) + 2 * (np.arange(size) < n_positive)
        return 2 * scores - 2 + logit(0.05)

    for _ in range(200):
        of_u, of_p = log_odds(2000, 100), log_odds(n_known, n_known)
        summary = ScoreSummary(of_u, np.ones(2000), of_p, np.ones(n_known))
        batch = log_odds(n_rows, share * n_rows)
        _, low, high = summary.estimate(batch, 0.05, (0.05, 0.05), 0.9)
        holds.append(round(low * n_rows) <= share * n_rows <= round(high * n_rows))
    assert np.mean(holds) >= 0.85


def test_less_knowledge_or_more_confidence_widens_the_interval(model):
    def width(fitted, **settings):
        found = quantify(fitted, rows(1000, 200, seed=1), **settings)
        assert found.low <= 200 <= found.high
        return found.high - found.low

    assert width(model) < width(model, confidence=0.999)
    assert width(model) < width(PartialWPU(0.05).fit(X[92:], Y[92:]))
    assert width(model) < width(PartialWPU().fit(X, Y))


@pytest.mark.parametrize("count", [0, 50, 200])
@pytest.mark.parametrize("change", [0.7, -0.7, 5])
def test_a_telling_column_that_moved_is_named(pipeline, change, count):
    batch = frame(rows(1000, count, seed=1) + np.array([0, change, 0, 0]))
    try:
        found = quantify(pipeline, batch)
    except ValueError as error:
        assert "have moved: 'calls'." in str(error)  # noqa: PT017
    else:
        assert abs(change) < 1
        assert found.low <= count <= found.high < found.low + 100


@pytest.mark.parametrize("month", [2, 6])
def test_an_idle_column_that_moved_does_not_stop_the_count(pipeline, month):
    batch = rows(1000, 150, seed=1) + np.array([0, 0, month, 0])
    found = quantify(pipeline, frame(batch, month), confidence=0.99)
    assert found.low <= 150 <= found.high < found.low + 70
    assert np.mean(found.labels[:150] == "fraud") > 0.8


def test_columns_that_keep_their_values_but_not_their_ties_are_named():
    def tied(n_rows, n_positive, correlation):
        Z = rows(n_rows, 0, seed=n_rows)
        Z[:, 1] = correlation * Z[:, 0] + np.sqrt(1 - correlation**2) * Z[:, 1]
        Z[:n_positive, :2] = 1.5 + 0.7 * rows(n_positive, 0, seed=0)[:, :2]
        return Z

    fitted = PartialWPU(0.05).fit(tied(2100, 200, -0.5), Y)
    assert quantify(fitted, tied(1500, 75, -0.5)).count == pytest.approx(75, abs=25)
    with pytest.raises(ValueError, match=r"have moved: column [01]"):
        quantify(fitted, tied(1500, 75, 0.8))


@pytest.mark.parametrize(
    ("step", "name"),
    [(StandardScaler(), "'calls'"), (FunctionTransformer(np.asarray), "column 1")],
)
def test_columns_are_named_as_far_as_the_steps_can(step, name):
    table = frame(X).iloc[:, :4]
    fitted = make_pipeline(step, PartialWPU(0.05, guide=None)).fit(table, Y)
    with pytest.raises(ValueError, match=f"have moved: {name}"):
        quantify(fitted, table[100:].assign(calls=table["calls"] + 2))


def test_blank_rows_are_not_counted(pipeline):
    batch = frame(rows(500, 100, seed=1))
    expected = quantify(pipeline, batch)
    found = quantify(pipeline, batch.reindex(range(-200, 500)))
    assert (found.count, found.prior) == pytest.approx((expected.count, expected.prior))
    assert_allclose(
        found.probabilities, np.append(np.zeros(200), expected.probabilities)
    )
    assert quantify(pipeline, batch[:0]).high == 0


@pytest.mark.parametrize(
    "container", [sparse.csr_array, lambda X: da.from_array(X, (300, 4)), np.float32]
)
def test_any_container_and_a_loaded_model_give_the_same_count(model, container):
    batch, loaded = rows(1000, 200, seed=1), pickle.loads(pickle.dumps(model))
    found, expected = quantify(loaded, container(batch)), quantify(model, batch)
    assert found.count == pytest.approx(expected.count, abs=0.5)
    with pytest.raises(ValueError, match="have moved: column 0"):
        quantify(loaded, container(batch + np.array([3, 0, 0, 0])))


def test_a_search_and_a_model_for_the_whole_table():
    estimator = PartialWPU(guide=None, population="all")
    search = GridSearchCV(estimator, {"prior": [0.05]}, cv=2).fit(X, Y)
    found = quantify(search, rows(1000, 200, seed=1))
    assert found.low <= 200 <= found.high < found.low + 70


def test_without_a_signal_the_interval_is_wide():
    noise = rows(2000, 0, seed=0)
    found = quantify(PartialWPU(0.05).fit(noise[:1000], Y[:1000]), noise[1000:])
    assert found.low == 0
    assert found.high > 500


OLD = [
    path
    for path in recorded(record.PICKLES)
    if label(path) in {f"0.{minor}.0/PartialWPU" for minor in (1, 2, 3)}
]


@pytest.mark.parametrize("path", OLD, ids=label)
def test_a_model_of_an_earlier_release_is_refused(path):
    old, _, batch, _ = load(path)
    with pytest.raises(ValueError, match=r"earlier release.*Fit it again"):
        quantify(pickle.loads(pickle.dumps(old)), batch)


def test_bad_arguments(model):
    with pytest.raises(NotFittedError):
        quantify(PartialWPU(), X)
    with pytest.raises(TypeError, match="must be a fitted PartialWPU"):
        quantify(LogisticRegression().fit(X, Y), X)
    with pytest.raises(ValueError, match="confidence"):
        quantify(model, X, confidence=90)


def test_the_display_shows_a_mix_that_fits_or_one_that_does_not(model):
    batch = rows(2000, 400, seed=1)
    calm, moved = (BatchDisplay.from_estimator(model, x) for x in (batch, batch + 1))
    assert_array_equal(calm.line_.get_ydata(), calm.observed)
    assert calm.positives.sum() == pytest.approx(quantify(model, batch).count)
    misfit = [
        np.abs(x.observed - x.positives - x.negatives).sum() for x in (calm, moved)
    ]
    assert misfit[0] < 300 < 800 < misfit[1]


def test_ten_rows(pipeline):
    found = quantify(pipeline, frame(rows(10, 3, seed=1)))
    assert found.low <= 3 <= found.high <= found.low + 2
