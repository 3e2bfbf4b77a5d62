"""Inputs that break similar libraries."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from skpuot import PartialWPU

RNG = np.random.default_rng(0)
Y = np.repeat([1, 0], [30, 100])
# Whole numbers survive every dtype; the classes overlap, so the answer is delicate.
X = RNG.integers(0, 100, (130, 4)) + 25.0 * (np.arange(130) >= 70)[:, None]


def fit(X=X, y=Y, prior=0.37, **settings):
    return PartialWPU(prior, **{"guide": None} | settings).fit(X, y)


@pytest.fixture(scope="module")
def reference():
    return fit()


def assert_same(model, reference, data):
    assert_array_equal(model.transduction_, reference.transduction_)
    assert_array_equal(model.predict(data), reference.predict(X))


@pytest.mark.parametrize(
    ("y", "labels"),
    [
        (2 * Y - 1, (-1, 1)),
        (Y == 1, (False, True)),
        (Y * 1.0, (0.0, 1.0)),
        (Y.tolist(), (0, 1)),
        (pd.Series(Y, dtype="Int64"), (0, 1)),
        (pd.Series(Y == 1, dtype="boolean"), (False, True)),
        (pd.Series(Y, dtype="category"), (0, 1)),
        (pl.Series(Y), (0, 1)),
        (np.where(Y, "positive", "unlabeled"), ("unlabeled", "positive")),
        (pd.Series(np.where(Y, "Yes", "No"), dtype="string"), ("No", "Yes")),
    ],
)
def test_spellings_of_y(y, labels, reference):
    model, labels = fit(y=y), np.array(labels)
    assert_array_equal(model.transduction_, labels[reference.transduction_])
    assert_array_equal(model.predict(X), labels[reference.predict(X)])
    assert model.score(X, y) == reference.score(X, Y)


def test_labels_without_a_known_meaning(reference):
    y = np.where(Y, "fraud", "other")
    assert fit(y=y).pos_label_ == "fraud"
    model = fit(y=y, pos_label="fraud")
    assert_array_equal(model.transduction_ == "fraud", reference.transduction_)
    with pytest.raises(ValueError, match=r"pos_label='Fraud' is not among"):
        fit(y=y, pos_label="Fraud")


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.append(Y[:-1], -1), r"\[1, 0, -1\].*Pass 1"),
        (np.where(Y, 1, np.nan), r"missing.*\[1.0, nan\].*Pass 1"),
        (["a"] * 30 + [None] * 100, "missing"),
        (np.where(Y, "Yes", "yes "), r"\['Yes', 'yes '\].*Pass 1"),
        (np.zeros(130), "no labeled positives"),
        (np.ones(130), "no unlabeled rows"),
        (Y[1:], "inconsistent numbers"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises(ValueError, match=message):
        fit(y=y)


@pytest.mark.parametrize("prior", [0, 30, "0.3", -0.1, np.nan, None, True])
def test_bad_prior(prior):
    with pytest.raises(ValueError, match=r"prior.* must be .*\(0, 1\]"):
        fit(prior=prior)


@pytest.mark.parametrize(
    "setting",
    [
        {"alpha": -1},
        {"group_constraints": "False"},
        {"metric": "euclid"},
        {"metric": 2},
        {"n_jobs": 0},
    ],
)
def test_bad_settings(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        fit(**setting)


@pytest.mark.parametrize(
    ("n_positive", "n_unlabeled", "prior", "k"),
    [
        (1, 100, 0.3, 30),
        (30, 1, 0.3, 1),
        (1, 1, 1, 1),
        (100, 10, 0.5, 5),
        (30, 100, 1.0, 100),
        (30, 100, 1e-6, 1),
        (100, 30, 0.5, 15),
        (100, 200, 0.5, 100),
    ],
)
def test_extreme_sizes(n_positive, n_unlabeled, prior, k):
    y = np.repeat([1, 0], [n_positive, n_unlabeled])
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    model = fit(X, y, prior)
    assert model.transduction_.sum() == n_positive + k
    assert_allclose(model.plan_.sum(), k / n_unlabeled)
    assert np.isfinite(model.predict_proba(X)).all()


@pytest.mark.parametrize("n_values", [1, 2, 5])
@pytest.mark.parametrize("group_constraints", [True, False])
def test_ties_give_k_rows_whatever_the_order(n_values, group_constraints):
    y = np.repeat([1, 0], [70, 2000])
    X = np.eye(5)[np.random.default_rng(0).integers(n_values, size=len(y))]
    found = fit(X, y, 0.3, group_constraints=group_constraints).transduction_[70:]
    assert found.sum() == 600
    assert abs(found[:1000].sum() - 300) < 40


@pytest.mark.parametrize(
    "change", [X * 1e-12, X * 1e12, X + 1e6, X * 1e-100, X * 1e100]
)
def test_scale_and_shift(change, reference):
    assert_same(fit(change), reference, change)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_scale_past_float64(factor, container):
    with pytest.raises(ValueError, match="rescale X"):
        fit(container(X * factor))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan"])
@pytest.mark.parametrize("distance", [1e16, 1e100])
def test_one_very_far_row(distance, metric):
    far, very_far = X.copy(), X.copy()
    far[40], very_far[40] = 1e4, distance
    model, expected = fit(very_far, metric=metric), fit(far, metric=metric)
    assert model.transduction_[40] == model.predict(very_far)[40] == 0
    assert_array_equal(model.transduction_, expected.transduction_)
    assert_allclose(model.cost_, expected.cost_)
    assert fit(very_far, prior=1.0, metric=metric).transduction_.all()


def test_one_very_far_positive_under_alpha():
    far, very_far = X.copy(), X.copy()
    far[3], very_far[3] = 1e4, 1e16
    model, expected = fit(very_far, alpha=0.05), fit(far, alpha=0.05)
    assert_allclose(model.relaxed_cost_, expected.relaxed_cost_)
    assert_array_equal(model.transduction_, expected.transduction_)
    assert_array_equal(model.predict(X), expected.predict(X))


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def frame(X):
    return pd.DataFrame(X, columns=list("abcd"), index=RNG.permutation(len(X)))


@pytest.mark.parametrize(
    "convert",
    [
        np.uint8,
        np.int64,
        np.float16,
        np.float32,
        np.asfortranarray,
        read_only,
        np.ndarray.tolist,
        sparse.csr_array,
        sparse.coo_matrix,
        frame,
        lambda X: frame(X).astype("Int64"),
        lambda X: frame(X).astype("float64[pyarrow]"),
        lambda X: frame(X).astype({"a": "Float32", "b": int, "c": object}),
        lambda X: pl.DataFrame(X, schema=list("abcd")),
    ],
)
def test_forms_of_x(convert, reference):
    data = convert(X.copy())
    model = fit(data)
    assert_same(model, reference, data)
    assert_allclose(model.cost_, reference.cost_)
    assert_array_equal(data.toarray() if sparse.issparse(data) else np.asarray(data), X)


def test_boolean_x():
    assert_allclose(fit(X > 50).cost_, fit((X > 50) * 1.0).cost_)


def test_sparse_and_dense_can_be_mixed(reference):
    expected = reference.decision_function(X)
    assert_allclose(reference.decision_function(sparse.csr_array(X)), expected)
    assert_allclose(fit(sparse.csr_array(X)).decision_function(X), expected, atol=1e-9)


def peak_bytes(function):
    function()  # Compiling allocates too.
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_mapped_float32_is_read_in_blocks(tmp_path):
    y = np.repeat([1, 0], [20, 12_000])
    data = np.random.default_rng(0).random((len(y), 1000), dtype=np.float32)
    np.save(tmp_path / "X.npy", data)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    with config_context(working_memory=1):
        assert peak_bytes(lambda: fit(mapped, y).predict(mapped)) < data.nbytes / 4
    assert_allclose(fit(mapped, y).cost_, fit(data.astype(float), y).cost_)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_wide_sparse_x_stays_sparse(metric):
    y = np.repeat([1, 0], [100, 400])
    X = sparse.random_array(
        (500, 100_000),
        density=3e-4,
        format="csr",
        random_state=np.random.default_rng(0),
    )
    assert peak_bytes(lambda: fit(X, y, metric=metric).predict(X)) < 2e7
    narrow = X[:, np.unique(X.indices)].toarray()
    assert_allclose(
        fit(X, y, metric=metric).relaxed_cost_,
        fit(narrow, y, metric=metric).relaxed_cost_,
    )


def test_column_transformer_that_turns_sparse():
    encoder = make_column_transformer((OneHotEncoder(), ["a", "b"]))
    model = make_pipeline(encoder, PartialWPU(0.37, guide=None))
    assert model.fit_predict(frame(X), Y).sum() == 30 + 37
    assert sparse.issparse(model[-1].positives_)


def test_reordered_columns():
    with pytest.raises(ValueError, match="same order"):
        fit(frame(X)).predict(frame(X)[list("bacd")])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.where(X[5, 0] == X, np.nan, X), "NaN"),
        (np.where(X[5, 0] == X, np.inf, X), "infinity"),
        (frame(X).astype("Int64").replace(X[5, 0], pd.NA), "NaN"),
        (X.reshape(-1, 2, 2), r"\(130, 2, 2\).*reshape"),
        (frame(X).assign(town="Rennes"), "town"),
        (frame(X).assign(day=pd.Timestamp("2020-01-01")), "day"),
    ],
)
def test_bad_x(data, message):
    with pytest.raises(ValueError, match=message):
        fit(data)


def test_metric_that_gives_nan():
    with pytest.raises(ValueError, match="'correlation' gives NaN"):
        fit(np.vstack([X[:-1], np.ones(4)]), metric="correlation")


def test_rows_are_judged_alone(reference):
    together = reference.decision_function(X)
    for rows in (slice(50, 51), together > 0, together < 0):
        assert_array_equal(reference.decision_function(X[rows]), together[rows])


def test_too_large_for_memory(monkeypatch):
    small = psutil.virtual_memory()._replace(total=10_000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: small)
    with pytest.raises(MemoryError, match=r"100 rows to 30 positives.*limit.*sample"):
        fit()


def test_verbose_shows_the_gap(capsys):
    X, y = np.random.default_rng(0).normal(size=(3020, 3)), np.arange(3020) < 20
    PartialWPU(0.3, guide=None).fit(X, y)
    assert capsys.readouterr().err == ""
    PartialWPU(0.3, verbose=1, guide=None).fit(X, y)
    assert "3000/3000" in (output := capsys.readouterr().err)
    assert "gap=0.0e+00" in output


@pytest.mark.parametrize("container", [sparse.csr_matrix, np.asarray])
def test_empty_documents_that_are_found_are_refused(container):
    words = np.random.default_rng(0).random((60, 300)) < 0.05
    words[:20, 0], words[[30, 41]] = True, False
    X = container(words / np.sqrt(words.sum(axis=1, keepdims=True).clip(min=1)))
    y = np.arange(60) < 10
    with pytest.raises(ValueError, match=r'rows \[30, 41\] of X.*metric="cosine"'):
        PartialWPU(0.2, guide=None).fit(X, y)
    with warnings.catch_warnings(action="error"):
        assert (
            not PartialWPU(0.2, metric="cosine", guide=None)
            .fit_predict(X, y)[[30, 41]]
            .any()
        )
