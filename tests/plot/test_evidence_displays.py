import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import norm
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skpuot import PartialWPU, PriorEstimate
from skpuot.plot import PriorEvidenceDisplay, ReliabilityDisplay

DISPLAYS = PriorEvidenceDisplay, ReliabilityDisplay
PRIOR, SHIFT = 0.1, 2.0


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def two_normals(n_p, n_u, seed=0):
    """Return scores, PU labels, true labels, and the exact chance for a row of U."""
    rng = np.random.RandomState(seed)
    y = np.repeat([1, 0], [n_p, n_u])
    truth = (y == 1) | (rng.uniform(size=len(y)) < PRIOR)
    x = rng.normal(SHIFT * truth)
    odds = PRIOR / (1 - PRIOR) * norm.pdf(x - SHIFT) / norm.pdf(x)
    return x, y, truth, odds / (1 + odds)


def noise(n_p=60, n_u=600):
    X = np.random.RandomState(0).normal(size=(n_p + n_u, 10))
    return X, np.repeat([1, 0], [n_p, n_u])


def test_exact_chances_lie_on_the_diagonal_and_wrong_ones_do_not():
    _, y, _, chances = two_normals(20_000, 200_000)
    right = ReliabilityDisplay.from_predictions(y, chances, prior=PRIOR)
    assert len(right.observed) == 5
    assert_allclose(right.observed, right.predicted, rtol=0.06)
    wrong = ReliabilityDisplay.from_predictions(y, chances**0.5, prior=PRIOR)
    assert np.all(wrong.high < wrong.predicted)


def test_chances_for_all_rows_count_the_known_positives():
    _, y, truth, chances = two_normals(20_000, 100_000)
    odds = chances / (1 - chances) * truth.sum() / truth[y == 0].sum()
    display = ReliabilityDisplay.from_predictions(
        y, odds / (1 + odds), prior=PRIOR, population="all"
    )
    assert_allclose(display.observed, display.predicted, rtol=0.05)


def test_bounds_match_their_closed_form():
    x, y, _, _ = two_normals(20_000, 200_000)
    estimate = PriorEstimate(0.1, 0.05, 0.2)
    display = PriorEvidenceDisplay.from_predictions(y, x, estimate=estimate)
    recalls = display.recalls[10:-1]
    exact = PRIOR + (1 - PRIOR) * norm.sf(SHIFT + norm.isf(recalls)) / recalls
    assert_allclose(display.bounds[10:-1], exact, rtol=0.06)
    assert_allclose(display.ax_.lines[-1].get_ydata(), 0.1)


def test_intervals_hold_the_truth_nine_times_in_ten():
    _, (left, right) = plt.subplots(1, 2)
    of_rates, of_bounds = [], []
    for seed in range(40):
        x, y, _, chances = two_normals(200, 2_000, seed)
        rates = ReliabilityDisplay.from_predictions(y, chances, prior=PRIOR, ax=left)
        of_rates += [*((rates.low < rates.predicted) & (rates.predicted < rates.high))]
        shown = PriorEvidenceDisplay.from_predictions(y, x, ax=right)
        cuts = np.sort(x[y == 1])[::-1][20:180]
        exact = PRIOR + (1 - PRIOR) * norm.sf(cuts) / norm.sf(cuts - SHIFT)
        of_bounds += [*((shown.low[20:180] < exact) & (exact < shown.high[20:180]))]
    assert 0.85 < np.mean(of_rates) < 0.97
    assert 0.84 < np.mean(of_bounds) < 0.96


@pytest.mark.parametrize("guide", [None, "auto"])
def test_training_positives_do_not_flatter_a_model_of_noise(guide):
    X, y = noise()
    model = PartialWPU(PRIOR, guide=guide).fit(X, y)
    order = np.random.RandomState(0).permutation(len(y))[:500]
    display = PriorEvidenceDisplay.from_estimator(model, X[order], y[order])
    assert 0.6 < np.median(display.bounds) < 1.5
    if guide is None:
        naive = PriorEvidenceDisplay.from_predictions(y, model.decision_function(X))
        assert np.median(naive.bounds) < 0.1


def test_new_rows_are_scored_as_they_are():
    x, y, _, _ = two_normals(200, 2_000)
    X = np.column_stack([x, np.random.RandomState(1).normal(size=len(x))])
    model = PartialWPU(PRIOR, guide=None).fit(X[::2], y[::2])
    display = ReliabilityDisplay.from_estimator(model, X[1::2], y[1::2])
    chances = model.predict_proba(X[1::2])[:, 1]
    expected = ReliabilityDisplay.from_predictions(y[1::2], chances, prior=PRIOR)
    assert_allclose(display.observed, expected.observed)


@pytest.mark.parametrize("display", DISPLAYS)
def test_labels_pipelines_and_sparse_rows_change_nothing(display):
    X, y = noise()
    scaled = StandardScaler().fit_transform(X)
    expected = display.from_estimator(
        PartialWPU(PRIOR, guide=None).fit(scaled, y), scaled, y
    )
    words = np.where(y, "positive", "unlabeled")
    pipeline = make_pipeline(StandardScaler(), PartialWPU(PRIOR, guide=None)).fit(
        X, words
    )
    rows = sparse.csr_array(scaled)
    for shown in (
        display.from_estimator(pipeline, X, words),
        display.from_estimator(PartialWPU(PRIOR, guide=None).fit(rows, y), rows, y),
    ):
        assert_allclose(shown.line_.get_xydata(), expected.line_.get_xydata(), 1e-6)


def test_confirmed_positives_stay_in_the_pool():
    X, y = noise()
    reviewed = np.arange(len(y)) >= len(y) - 20
    model = PartialWPU(PRIOR, guide=None).fit(X, y | reviewed, reviewed=reviewed)
    shown = PriorEvidenceDisplay.from_estimator(
        model, X, y | reviewed, reviewed=reviewed
    )
    assert_allclose(
        shown.bounds, PriorEvidenceDisplay.from_estimator(model, X, y).bounds
    )


@pytest.mark.parametrize("display", DISPLAYS)
def test_models_without_held_out_scores_are_refused(display):
    X, y = noise()
    with pytest.raises(NotFittedError):
        display.from_estimator(PartialWPU(guide=None), X, y)
    with pytest.raises(TypeError, match="from_predictions"):
        display.from_estimator(LogisticRegression().fit(X, y), X, y)


@pytest.mark.parametrize(
    ("chances", "message"),
    [([0.5, 2, 0], "from 0 to 1"), ([0.5, np.nan, 0], "NaN"), ([0.5, 0], "numbers")],
)
def test_bad_chances_are_refused(chances, message):
    with pytest.raises(ValueError, match=message):
        ReliabilityDisplay.from_predictions([1, 0, 0], chances, prior=PRIOR)


def test_equal_chances_make_one_bin():
    display = ReliabilityDisplay.from_predictions([1, 0, 0], [0.1] * 3, prior=PRIOR)
    assert_allclose(display.line_.get_xydata(), [[0.1, 0.1]])


def test_no_bin_is_empty():
    rng = np.random.RandomState(0)
    _, ax = plt.subplots()
    for _ in range(30):
        chances = rng.uniform(size=12) ** rng.uniform(0.1, 8)
        y = np.arange(12) < 3
        shown = ReliabilityDisplay.from_predictions(
            y, chances, prior=PRIOR, n_bins=10, ax=ax
        )
        assert np.isfinite([shown.predicted, shown.observed, shown.high]).all()
