"""Inputs that break similar libraries."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skpuot import PartialGWPU
from skpuot.datasets import make_pu_blobs, make_pu_two_spaces

pytestmark = pytest.mark.filterwarnings("error")
# Overlapping classes on a grid, so that errors in distances and ties both show.
X, Y, _ = make_pu_blobs(20, 60, n_features=3, separation=2.5, random_state=0)
X = np.round(X * 4)
P, U = X[Y == 1], X[Y == 0]


def model(prior=0.3, **parameters):
    return PartialGWPU(prior, **({"n_init": 3} | parameters))


@pytest.fixture(scope="module")
def stacked():
    return model().fit(X, Y)


@pytest.fixture(scope="module")
def apart():
    return model(positives=P).fit(U)


@pytest.mark.parametrize(
    "y",
    [
        2 * Y - 1,
        Y == 1,
        Y * 1.0,
        Y.tolist(),
        pd.Series(Y, dtype="Int64"),
        pd.Series(Y, dtype="category"),
        np.where(Y, "positive", "unlabeled"),
    ],
    ids=["signs", "bool", "float", "list", "nullable", "categorical", "words"],
)
def test_spellings_of_y(y, stacked):
    labels = np.asarray(y)[[Y.argmin(), Y.argmax()]]
    fitted = model().fit(X, y)
    assert_array_equal(fitted.transduction_, labels[stacked.transduction_])
    assert_array_equal(fitted.predict(X), labels[stacked.predict(X)])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.arange(80) % 3 - 1, r"\[-1, 0, 1\].*Pass 1"),
        (np.where(Y, 1, np.nan), "missing values"),
        (np.where(Y, "Yes", "yes "), "two ways"),
        (np.zeros(80), "no labeled positives"),
        (np.ones(80), "no unlabeled rows"),
        (None, "requires y"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises(ValueError, match=message):
        model().fit(X, y)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        *(
            ({"prior": p}, r"prior, .* must be .* \(0, 1\]")
            for p in (0, 30, "0.3", None)
        ),
        ({"alpha": -1}, "alpha must be"),
        ({"fuse": 2}, "fuse, .* must be"),
        ({"rescale": "False"}, "rescale must be"),
        ({"selection": "best"}, "selection must be one of"),
        ({"init": "kmeans"}, "init must be one of"),
        ({"init": np.ones((20, 60))}, r"init must have shape.*\(60, 20\)"),
        ({"init": np.zeros((60, 20))}, "not all zero"),
        ({"n_init": 0}, "n_init must be"),
        ({"max_samples": 1}, "max_samples must be"),
        ({"metric": "nearby"}, "metric"),
        ({"metric": "precomputed"}, "square matrix"),
        ({"positives": P[:0]}, "positives must be a table"),
        ({"positives": P[0]}, "positives must be a table"),
        ({"positives": P * np.nan}, "positives contains NaN"),
        (
            {"positives": pd.DataFrame({"name": ["a", "b"]})},
            "positives must be a table",
        ),
        ({"positives": P[:, :2], "fuse": 0.5}, "same features"),
        ({"positives": P[:, :2], "init": "partial_w"}, "same features"),
        ({"positives": P, "pos_label": "yes"}, "pos_label can only be 1"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        model(**parameters).fit(X, Y)


@pytest.mark.parametrize("encoder", [None, StandardScaler()])
@pytest.mark.parametrize("name", ["y", "sample_weight", "reviewed"])
def test_a_column_with_the_index_in_another_order_is_refused(name, encoder):
    columns = {"y": Y, "sample_weight": np.ones(len(Y)), "reviewed": Y < 0}
    columns[name] = pd.Series(columns[name])[::-1]
    with pytest.raises(ValueError, match=f"{name} has the index of X in another order"):
        model(encoder=encoder).fit(pd.DataFrame(X), **columns)


def test_bad_tables():
    for value, message in (np.nan, "NaN"), (np.inf, "infinity"), (1e200, "too large"):
        with pytest.raises(ValueError, match=message):
            model(positives=P).fit(np.vstack([U, [value, 0, 0]]))
    with pytest.raises(ValueError, match="'name'"):
        model().fit(pd.DataFrame({"size": X[:, 0], "name": "a"}), Y)
    with pytest.raises(ValueError, match="positives must be the square matrix"):
        model(positives=P, metric="precomputed").fit(cdist(U, U))
    with pytest.raises(TypeError, match="must be dense"):
        model(metric="precomputed").fit(sparse.csr_array(cdist(X, X)), Y)


@pytest.mark.parametrize("options", [{}, {"selection": "loss"}, {"rescale": True}])
@pytest.mark.parametrize(
    ("n_p", "n_u", "prior", "k"),
    [
        (1, 20, 0.3, 6),
        (10, 1, 0.3, 1),
        (1, 1, 1.0, 1),
        (2, 2, 0.5, 1),
        (30, 5, 0.4, 2),
        (10, 20, 1.0, 20),
        (10, 20, 0.001, 1),
        (100, 14, 0.5, 7),
    ],
)
def test_extreme_sizes(n_p, n_u, prior, k, options):
    rows = np.random.default_rng(0).normal(size=(n_p + n_u, 2))
    fits = (
        model(prior, **options).fit(rows, np.arange(len(rows)) < n_p),
        model(prior, positives=rows[:n_p], **options).fit(rows[n_p:]),
    )
    for fitted in fits:
        assert fitted.transduction_[-n_u:].sum() == k
        assert fitted.plan_.sum() == pytest.approx(k / n_u)
        assert np.isfinite(fitted.starts_["criterion"]).all()
        assert_allclose(fitted.predict_proba(rows).sum(axis=1), 1)
        assert 0 <= fitted.score(rows[n_p:]) <= 1


@pytest.mark.parametrize("selection", ["auto", "loss"])
@pytest.mark.parametrize("kind", ["identical", "duplicates", "one-hot"])
def test_order_of_tied_rows_gains_nothing(kind, selection):
    # Both halves of U are the same, so only their order could tell them apart.
    half = {
        "identical": np.ones((60, 2)),
        "duplicates": np.tile(U[:3], (20, 1)),
        "one-hot": np.eye(60),
    }[kind]
    fitted = model(0.5, selection=selection).fit(
        np.vstack([half[:10], half, half]), np.arange(130) < 10
    )
    assert fitted.transduction_[10:].sum() == 60
    assert 18 <= fitted.transduction_[10:70].sum() <= 42
    assert np.isfinite(fitted.decision_function(half)).all()


@pytest.mark.parametrize("selection", ["auto", "loss"])
def test_a_copy_of_p_is_matched_at_once(selection):
    cloud = np.random.default_rng(0).normal(size=(100, 4))
    fitted = model(1.0, positives=cloud[::-1], selection=selection).fit(cloud)
    assert_allclose(fitted.plan_.toarray(), np.eye(100)[::-1] / 100, atol=1e-12)
    assert fitted.cost_ == pytest.approx(0, abs=1e-12)
    assert fitted.n_iter_ == 1


def read_only(rows):
    rows = rows.copy()
    rows.flags.writeable = False
    return rows


def polars_frame(rows):
    return pytest.importorskip("polars").DataFrame(rows)


FORMS = {
    "tiny": lambda rows: rows * 1e-12,
    "huge": lambda rows: rows * 1e12,
    "shifted": lambda rows: rows + 1e6 + 0.1,
    "int8": lambda rows: rows.astype(np.int8),
    "float32": lambda rows: rows.astype(np.float32),
    "fortran": np.asfortranarray,
    "read-only": read_only,
    "list": np.ndarray.tolist,
    "csr": sparse.csr_matrix,
    "shifted csr": lambda rows: sparse.csr_array(rows + 1e7 + 0.1),
    "coo": sparse.coo_array,
    "nullable": lambda rows: pd.DataFrame(
        rows, np.arange(len(rows))[::-1], dtype="Int64"
    ),
    "arrow": lambda rows: pd.DataFrame(rows, dtype="float64[pyarrow]"),
    "polars": polars_frame,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_forms_of_x(form, stacked, apart):
    fitted = model().fit(form(X), Y)
    assert_array_equal(fitted.transduction_, stacked.transduction_)
    assert_allclose(fitted.predict_proba(form(U)), stacked.predict_proba(U), atol=1e-4)
    fitted = model(positives=form(P)).fit(form(U))
    assert_array_equal(fitted.transduction_, apart.transduction_)


def test_memory_map_booleans_and_integer_distances(tmp_path, stacked):
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_array_equal(model().fit_predict(mapped, Y), stacked.transduction_)
    assert_array_equal(
        model().fit_predict(X > 2, Y), model().fit_predict(1.0 * (X > 2), Y)
    )
    distances = cdist(X, X, "cityblock").astype(np.uint8)
    assert_array_equal(
        model(metric="precomputed").fit_predict(distances, Y),
        model(metric="cityblock").fit_predict(X, Y),
    )


def test_order_of_rows_changes_nothing():
    rng = np.random.default_rng(0)
    rows, order = X + rng.random(X.shape), rng.permutation(80)
    expected = model().fit_predict(rows, Y)
    assert_array_equal(model().fit_predict(rows[order], Y[order]), expected[order])


@pytest.mark.parametrize("options", [{}, {"selection": "loss"}, {"rescale": True}])
@pytest.mark.parametrize("positives", [None, P], ids=["stacked", "apart"])
def test_one_row_very_far_away(positives, options):
    rows = X if positives is None else U
    near, far = (
        model(positives=positives, **options).fit(
            np.vstack([rows, [distance, 0, 0]]), np.append(Y, 0)
        )
        for distance in (1e3, 1e16)
    )
    assert far.transduction_[-1] == 0
    assert far.predict([[1e16, 0, 0]]) == 0
    assert_array_equal(far.transduction_, near.transduction_)
    assert far.cost_ == pytest.approx(near.cost_)


def test_one_positive_very_far_away():
    rows, y, truth = make_pu_blobs(30, 60, separation=12, random_state=0)
    rows[y.argmax()] = 1e16
    fitted = model().fit(rows, y)
    assert_array_equal(fitted.transduction_, truth)
    assert_array_equal(fitted.predict(rows[y == 0]), truth[y == 0])


def test_wide_sparse_rows_stay_sparse(stacked, monkeypatch):
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((80, 100_000))]).tocsr()
    to_dense = sparse.csr_array.toarray

    def guarded(matrix, *args, **kwargs):
        assert max(matrix.shape) < 100_000
        return to_dense(matrix, *args, **kwargs)

    monkeypatch.setattr(sparse.csr_array, "toarray", guarded)
    fitted = model().fit(wide, Y)
    assert sparse.issparse(fitted.anchors_)
    assert_array_equal(fitted.predict(wide), stacked.predict(X))


@pytest.mark.parametrize("metric", ["mahalanobis", "seuclidean"])
def test_each_space_has_its_own_units(metric):
    expected = model(positives=P, metric=metric).fit_predict(U)
    converted = model(positives=sparse.csr_array(P * [1e9, 1, 1e-9]), metric=metric)
    assert_array_equal(converted.fit_predict(U * [1, 1e9, 1]), expected)


def test_gaps_in_both_spaces():
    positives, rows, truth = make_pu_two_spaces(40, 100, prior=0.3, random_state=0)
    positives[0, 0] = rows[truth.argmax(), 1] = np.nan
    found = model(positives=positives, metric="nan_euclidean").fit_predict(rows)
    assert (found == truth).mean() >= 0.98


def test_column_transformer_that_turns_sparse():
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    found = [
        make_pipeline(
            make_column_transformer(
                (OneHotEncoder(), ["a", "b"]),
                remainder="passthrough",
                sparse_threshold=threshold,
            ),
            model(),
        ).fit_predict(frame, Y)
        for threshold in (0, 1)
    ]
    assert_array_equal(*found)


def test_reordered_columns_are_an_error():
    frame = pd.DataFrame(U, columns=["a", "b", "c"])
    fitted = model(positives=P).fit(frame)
    for method in fitted.predict, fitted.score:
        with pytest.raises(ValueError, match="same order"):
            method(frame[["c", "b", "a"]])
    with pytest.raises(ValueError, match="same order"):
        model(positives=frame[["c", "b", "a"]], fuse=0.5).fit(frame)


def test_each_row_is_judged_alone(stacked, apart):
    for fitted in stacked, apart:
        alone = [fitted.decision_function([row])[0] for row in X]
        assert_allclose(alone, fitted.decision_function(X), atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_whole_weights_are_repeats(seed):
    rng = np.random.default_rng(seed)
    rows, weights = X + rng.random(X.shape), rng.integers(0, 4, 80)
    weighted = model().fit(rows, Y, sample_weight=weights)
    repeated = model().fit(rows.repeat(weights, axis=0), Y.repeat(weights))
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X))
    assert weighted.plan_.sum() == pytest.approx(repeated.plan_.sum())
    assert weighted.plan_[weights[Y == 0] == 0].nnz == 0


def test_fractional_weights_set_the_mass_of_each_row():
    rows, y, truth = make_pu_blobs(30, 90, separation=12, random_state=0)
    weights = np.random.default_rng(0).uniform(0.5, 1.5, 120) * np.where(truth, 3, 1)
    shares = weights[y == 0] / weights[y == 0].sum()
    fitted = model(shares @ truth[y == 0]).fit(rows, y, sample_weight=weights)
    assert_array_equal(fitted.transduction_, truth)
    moved = fitted.plan_.sum(axis=1)
    assert np.sum(~np.isclose(moved, shares * truth[y == 0])) <= 1


def test_refuses_a_sample_too_large_for_memory():
    with pytest.raises(MemoryError, match=r"2,000,000 .* GB.*Lower max_samples"):
        model(positives=P, max_samples=10**7).fit(np.zeros((2 * 10**6, 1)))
