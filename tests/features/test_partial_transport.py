import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from skpuot.features import PartialTransportFeatures
from skpuot.solvers import partial_wasserstein


def task(seed=0, n_positive=40, n_unlabeled=120, n_features=10):
    """A third of U is positive; in ten dimensions a self-match stands out."""
    y = (np.arange(n_positive + n_unlabeled) < n_positive).astype(int)
    truth = np.arange(len(y)) < n_positive + n_unlabeled // 3
    X = np.random.default_rng(seed).normal(size=(len(y), n_features))
    return X + 1.5 * ~truth[:, None], y, truth


def margins(X, y, **settings):
    settings = {"priors": [0.3, 0.6], "cv": 3, "random_state": 0} | settings
    return PartialTransportFeatures(**settings).fit_transform(X, y)


@parametrize_with_checks([PartialTransportFeatures([0.2, 0.5], cv=2)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("metric", "alpha"), [("euclidean", 0), ("cityblock", 0.2)])
def test_margins_come_from_optimal_duals_of_the_other_folds(metric, alpha):
    X, y, _ = task()
    priors = [0.7, 0.2, 1.0]
    features = PartialTransportFeatures(priors, metric=metric, alpha=alpha, cv=2)
    found = features.fit_transform(X, y)
    cost = cdist(X, X[y == 1], metric)
    by_fold = (features.potentials_[:, None] - cost[None, :, None]).max(axis=3)
    is_own = np.isclose(by_fold, found).all(axis=2)
    assert is_own.any(axis=0).all()
    for fold, potentials in enumerate(features.potentials_):
        columns, rows = np.isfinite(potentials[0]), (y == 0) & ~is_own[fold]
        assert is_own[fold, y == 1][~columns].all()
        for prior, f in zip(priors, potentials[:, columns], strict=True):
            a, b = np.full(60, 1 / 60), np.full(20, (prior + alpha) / 20)
            used = cost[np.ix_(rows, columns)]
            dual = prior * f.max() + b @ (f - f.max())
            dual -= a @ (f - used).max(axis=1).clip(min=0)
            assert_allclose(dual, partial_wasserstein(a, b, used, mass=prior).cost)

    new = X[:5] + 0.1
    gains = features.potentials_[:, None] - cdist(new, X[y == 1], metric)[None, :, None]
    assert_allclose(features.transform(new), gains.max(axis=3).mean(axis=0))


def test_labeled_positives_look_like_hidden_ones():
    X, y, truth = task(n_positive=150, n_unlabeled=450)
    features = PartialTransportFeatures([1 / 3], random_state=0)
    held_out = features.fit_transform(X, y)[:, 0]
    assert abs(roc_auc_score(y[truth], held_out[truth]) - 0.5) < 0.1
    assert roc_auc_score(truth[y == 0], held_out[y == 0]) > 0.95
    # Moved far enough to be new, the rows show the leak that cross-fitting avoids.
    leaked = features.transform(X + 0.1)[:, 0]
    assert roc_auc_score(y[truth], leaked[truth]) > 0.9


def test_in_a_pipeline_on_new_rows():
    model = make_pipeline(
        PartialTransportFeatures(random_state=0), LogisticRegression()
    )
    X, _, truth = task(seed=1)
    assert roc_auc_score(truth, model.fit(*task()[:2]).decision_function(X)) > 0.95


@pytest.mark.parametrize(
    "convert",
    [
        np.float32,
        sparse.csr_array,
        lambda X: pd.DataFrame(X, dtype="Float64"),
        lambda X: X * (1 + 1e-15),
    ],
)
def test_training_rows_are_recognised_in_any_form(convert):
    X, y, _ = task()
    X = np.float64(np.float32(X))
    features = PartialTransportFeatures([0.3], random_state=0).fit(X, y)
    assert_allclose(features.transform(convert(X)), features.transform(X), atol=1e-5)


@pytest.mark.parametrize(
    ("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e6), (1, 1e9)]
)
def test_units(scale, shift):
    X, y, _ = task()
    assert_allclose(margins(X * scale + shift, y) / scale, margins(X, y), atol=1e-5)


def test_a_far_row_is_merely_negative():
    X, y, _ = task()
    X[-1] = 1e3
    expected = margins(X, y)
    X[-1] = 1e16
    found = margins(X, y)
    assert found[-1].max() < -1e15
    assert_allclose(found[:-1], expected[:-1], atol=1e-9)


@pytest.mark.parametrize("labels", [(-1, 1), (False, True), ("unlabeled", "positive")])
def test_spellings_of_y(labels):
    X, y, _ = task()
    assert_allclose(margins(X, [labels[k] for k in y]), margins(X, y))


def test_wide_sparse_rows():
    X, y, _ = task()
    wide = sparse.hstack([X, sparse.csr_array((len(X), 100_000))])
    assert_allclose(margins(wide, y), margins(X, y), atol=1e-9)


def test_identical_rows():
    assert_allclose(margins(np.ones((20, 2)), np.arange(20) < 5), 0)


@pytest.mark.parametrize(("n_positive", "n_unlabeled"), [(2, 1), (9, 2), (2, 30)])
def test_few_rows(n_positive, n_unlabeled):
    X, y, _ = task(0, n_positive, n_unlabeled)
    assert np.isfinite(margins(X, y, priors=[0.01, 1.0])).all()


@pytest.mark.parametrize("n_unlabeled", [1, 9])
def test_one_positive_works(n_unlabeled):
    assert np.isfinite(margins(*task(0, 1, n_unlabeled)[:2])).all()


def test_frames_out():
    X, y, _ = task()
    features = PartialTransportFeatures([0.3]).set_output(transform="pandas")
    assert list(features.fit_transform(X, y)) == ["partialtransportfeatures0"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"priors": [0]}, r"\(0, 1\]"),
        ({"priors": [0.3, 30]}, r"\(0, 1\]"),
        ({"priors": "0.3"}, r"\(0, 1\]"),
        ({"priors": []}, "list of numbers"),
        ({"cv": 1}, "cv must be"),
        ({"metric": "precomputed"}, "not supported"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        margins(*task()[:2], **settings)


@pytest.mark.parametrize(("n_features", "unit"), [(2, 1), (10, 1e-9), (200, 1e9)])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_rounding_a_positive_hardly_changes_its_features(n_features, unit, container):
    X, y, _ = task(n_features=n_features)
    features = PartialTransportFeatures([0.3], random_state=0)
    held_out = features.fit_transform(container(X * unit), y)
    jitter = np.random.default_rng(1).normal(size=X.shape)
    for copy in np.float32(X * unit), (X + 1e-7 * jitter) * unit, X.round(4) * unit:
        found = features.transform(container(copy))
        assert_allclose(found[y == 1] / unit, held_out[y == 1] / unit, atol=1e-3)


def test_features_never_jump_on_the_way_from_a_training_row():
    X, y, _ = task()
    features = PartialTransportFeatures([0.3], random_state=0).fit(X, y)
    half = np.r_[0, np.geomspace(1e-12, 0.5, 4000)]
    steps = np.r_[half, 1 - half[::-1]][:, None]
    along = features.transform(X[0] + steps * (X[1] - X[0]))[:, 0]
    assert np.ptp(along) > 1
    assert np.abs(np.diff(along)).max() < 0.05 * np.ptp(along)
