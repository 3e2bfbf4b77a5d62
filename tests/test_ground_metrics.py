"""Every metric, on every container and at every scale, in every estimator."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group
from sklearn import config_context
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import nan_euclidean_distances
from sklearn.utils import get_tags

from skpuot import PartialGWPU, PartialWPU
from skpuot._utils import fit_metric_params, group_equal_rows, metric_distances
from skpuot.datasets import make_pu_blobs
from skpuot.features import PartialTransportFeatures
from skpuot.plot import TransportPlanDisplay

X, y, y_true = make_pu_blobs(100, 400, prior=0.3, random_state=0)
NOISE = np.random.default_rng(0).normal(size=(500, 1))
REAL = """braycurtis canberra chebyshev cityblock correlation cosine euclidean hamming
    mahalanobis minkowski seuclidean sqeuclidean""".split()  # noqa: SIM905
BOOLEAN = ["dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
ALIASES = {"l1": "cityblock", "manhattan": "cityblock", "l2": "euclidean"}
ALIASES["nan_euclidean"] = "euclidean"
METRICS = [*REAL, *BOOLEAN, *ALIASES]


def outputs(kind, metric, rows, labels=y):
    """Fit one of the estimators, and return what it says of the training rows."""
    if kind is PartialTransportFeatures:
        model = kind([0.3], metric=metric, cv=2, random_state=0)
        return model.fit_transform(rows, labels)[:, 0]
    settings = (
        {"n_init": 2, "max_samples": 60} if kind is PartialGWPU else {"guide": None}
    )
    model = kind(0.3, metric=metric, **settings).fit(rows, labels)
    return model.decision_function(rows)


KINDS = [PartialWPU, PartialGWPU, PartialTransportFeatures]


def table(metric, seed=0):
    """Sixty rows with many zeros, and their PU labels."""
    rng = np.random.default_rng(seed)
    is_filled = rng.random((60, 24)) < 0.5
    rows = is_filled * (1.0 if metric in BOOLEAN else rng.random((60, 24)))
    return rows, np.arange(60) < 15


def with_wide_indices(rows):
    rows = sparse.csr_array(rows)
    rows.indices, rows.indptr = np.int64(rows.indices), np.int64(rows.indptr)
    return rows


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("metric", METRICS)
def test_distances_are_scipys_in_any_container_and_tile(metric):
    rows, _ = table(metric)
    expected = cdist(rows[:20], rows[20:], ALIASES.get(metric, metric))
    for left in np.asarray, with_wide_indices:
        for right in np.asarray, sparse.csr_matrix:
            with config_context(working_memory=0.003):
                params = fit_metric_params(metric, None, left(rows))
                A, B = left(rows[:20]), right(rows[20:])
                assert_allclose(metric_distances(A, B, metric, params), expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", METRICS)
def test_sparse_and_dense_rows_agree(kind, metric):
    rows, labels = table(metric, seed=1)
    found = outputs(kind, metric, with_wide_indices(rows), labels)
    assert_allclose(found, outputs(kind, metric, rows, labels), atol=1e-6)


@pytest.mark.parametrize("scale", [1, 1e9, 1e-9])
def test_mahalanobis_with_a_column_of_noise(scale):
    model = PartialWPU(0.3, metric="mahalanobis", guide=None).fit(
        np.c_[X, scale * NOISE], y
    )
    assert (model.transduction_ == y_true)[y == 0].mean() >= 0.965


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", ["mahalanobis", "seuclidean"])
@pytest.mark.parametrize("seed", range(2))
def test_units_of_the_columns_do_not_matter(kind, metric, seed):
    rng = np.random.default_rng(seed)
    rows = np.c_[X, NOISE, np.full(500, 0.1), X[:, 0] - X[:, 1]]
    converted = (rows + rng.normal(0, 1e4, 5)) * 10.0 ** rng.integers(-40, 40, 5)
    expected = outputs(kind, metric, rows)
    assert_allclose(outputs(kind, metric, converted), expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_no_linear_map_matters_to_mahalanobis(seed):
    rows = np.c_[X, NOISE]
    mixed = rows * [1, 1, 1e9] @ ortho_group.rvs(3, random_state=seed)
    params = fit_metric_params("mahalanobis", None, mixed)
    found = metric_distances(mixed[:200], mixed[200:], "mahalanobis", params)
    assert_allclose(found, cdist(rows[:200], rows[200:], "mahalanobis"), atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_sum_of_other_columns_adds_no_direction(dtype):
    rows = np.c_[X, X.sum(axis=1)].astype(dtype)
    VI = fit_metric_params("mahalanobis", None, rows)["VI"]
    found = cdist(rows[:200], rows[200:], "mahalanobis", VI=VI)
    assert_allclose(found, cdist(X[:200], X[200:], "mahalanobis"), atol=1e-4)


@pytest.mark.parametrize("metric", ["mahalanobis", "seuclidean", "nan_euclidean"])
@pytest.mark.parametrize("far", [[1e16, 1e16], [1e16, 0]])
def test_one_far_row_does_not_hide_the_spread_of_the_others(metric, far):
    model = PartialWPU(0.3, metric=metric, guide=None).fit(np.r_[X, [far]], np.r_[y, 0])
    expected = PartialWPU(0.3, metric=metric, guide=None).fit(X, y).transduction_
    assert_array_equal(model.transduction_, np.r_[expected, 0])


@pytest.mark.parametrize("metric", ["mahalanobis", "seuclidean", "nan_euclidean"])
def test_weights_count_as_repeats_in_what_a_metric_learns(metric):
    weights = np.arange(500) % 3
    weighted = PartialWPU(0.3, metric=metric, guide=None).fit(
        X, y, sample_weight=weights
    )
    repeated = fit_metric_params(metric, None, X.repeat(weights, axis=0))
    for name, value in repeated.items():
        assert_allclose(weighted.effective_metric_params_[name], value)


@pytest.mark.parametrize("metric", ["mahalanobis", "seuclidean"])
def test_scales_past_float64_are_refused(metric):
    with pytest.raises(ValueError, match="rescale X"):
        PartialWPU(0.3, metric=metric, guide=None).fit(X * [1, 1e-200], y)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_the_length_of_a_row_does_not_matter_to_an_angle(container, metric):
    rows = np.c_[X, NOISE]
    lengths = 10.0 ** np.random.default_rng(0).integers(-200, 200, (500, 1))
    found = metric_distances(container(rows * lengths), container(rows), metric, {})
    assert_allclose(found, cdist(rows, rows, metric), atol=1e-12)


@pytest.mark.parametrize("scale", [1e-120, 1e-12, 1e12, 1e120])
@pytest.mark.parametrize("p", [1.5, 3, 30, np.inf])
@pytest.mark.parametrize("n_others", [1, 50])
def test_minkowski_follows_the_scale_at_any_power(p, scale, n_others):
    A, B = X[50:], X[:n_others]
    found = metric_distances(A * scale, B * scale, "minkowski", {"p": p})
    assert_allclose(found / scale, cdist(A, B, "minkowski", p=p))


def with_gaps(seed, share=0.1):
    rows = np.c_[X, X + 0.1 * NOISE]
    rows[np.random.default_rng(seed).random(rows.shape) < share] = np.nan
    rows[np.argmin(y_true)] = np.nan
    return rows


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(2))
def test_nan_euclidean_takes_gaps_in_any_form(kind, seed):
    rows = with_gaps(seed)
    found = outputs(kind, "nan_euclidean", rows)
    assert roc_auc_score(y_true, found) > 0.9
    assert found[np.argmin(y_true)] < 0
    nullable = pd.DataFrame(rows).convert_dtypes()
    for other in nullable, sparse.csr_array(rows):
        assert_allclose(outputs(kind, "nan_euclidean", other), found, atol=1e-5)


@pytest.mark.parametrize("params", [{}, {"squared": True}, {"missing_values": -1.0}])
def test_nan_euclidean_is_scikit_learns_even_far_from_zero(params):
    rows = with_gaps(0, share=0.4)
    squared = params.get("squared", False)
    expected = nan_euclidean_distances(rows[:200], rows[200:], squared=squared)
    usual = 2 * np.nanvar(rows, axis=0, ddof=1).sum()
    expected[np.isnan(expected)] = usual if squared else np.sqrt(usual)
    rows = np.nan_to_num(rows + 1e9, nan=params.get("missing_values", np.nan))
    fitted = fit_metric_params("nan_euclidean", params, rows)
    found = metric_distances(rows[:200], rows[200:], "nan_euclidean", fitted)
    assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_only_nan_euclidean_takes_nan_and_nothing_takes_infinity(kind):
    assert get_tags(kind(0.3, metric="nan_euclidean")).input_tags.allow_nan
    with pytest.raises(ValueError, match="NaN"):
        outputs(kind, "manhattan", with_gaps(0))
    with pytest.raises(ValueError, match="infinity"):
        outputs(kind, "nan_euclidean", np.nan_to_num(with_gaps(0), nan=np.inf))


def test_rows_with_the_same_gaps_are_equal():
    rows = np.array([[1, np.nan], [1, -np.nan], [1, 0], [0, np.nan]])
    for container in np.asarray, sparse.csr_array:
        groups = group_equal_rows(container(rows))[1]
        assert groups[0] == groups[1]
        assert len(set(groups)) == 3


def test_a_plan_on_rows_with_gaps_can_be_drawn():
    model = PartialWPU(0.3, metric="nan_euclidean", guide=None).fit(with_gaps(0), y)
    display = TransportPlanDisplay.from_estimator(model, with_gaps(0), y)
    assert np.isfinite(display.unlabeled).all()


@pytest.mark.parametrize("settings", [{"guide": None}, {}])
def test_the_prior_and_the_guide_are_learned_from_rows_with_gaps(settings):
    rows = with_gaps(0)
    model = PartialWPU(metric="nan_euclidean", **settings).fit(rows, y)
    assert model.prior_ == pytest.approx(0.3, abs=0.06)
    told = PartialWPU(0.3, metric="nan_euclidean", **settings).fit(rows, y)
    assert (model.transduction_ == told.transduction_).mean() > 0.95
    assert roc_auc_score(y_true, model.predict_proba(rows + 0.01)[:, 1]) > 0.9


@pytest.mark.parametrize("scale", [1e9, 1e-9])
def test_mahalanobis_with_a_column_of_noise_a_guide_and_no_prior(scale):
    model = PartialWPU(metric="mahalanobis", guide="auto")
    model.fit(np.c_[X, scale * NOISE], y)
    assert (model.transduction_ == y_true)[y == 0].mean() > 0.94
