import numpy as np
import ot
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from skpuot import PartialWPU
from skpuot.features import LinearOTEmbedding, WassersteinFeatures

SHAPE = 10, 10
GRID = np.argwhere(np.ones(SHAPE))
BOTH = pytest.mark.parametrize(
    "transformer",
    [
        WassersteinFeatures(SHAPE, n_references=3, random_state=0),
        WassersteinFeatures(
            SHAPE, references="clusters", n_references=2, random_state=0
        ),
        LinearOTEmbedding(SHAPE, n_points=5, random_state=0),
    ],
    ids=["sample", "clusters", "linear"],
)


def bars(n_rows=16, seed=0):
    """Jittered bars, lying in class 0 and standing in class 1."""
    rng, y = np.random.default_rng(seed), np.arange(n_rows) % 2
    images = np.zeros((n_rows, *SHAPE), dtype=int)
    for image, label in zip(images, y, strict=True):
        view = image.T if label else image
        view[rng.integers(4, 6), 1:9] = rng.integers(5, 9, size=8)
    return images.reshape(n_rows, -1), y


# The checks' data holds all-zero rows, which the default refuses.
@parametrize_with_checks(
    [
        WassersteinFeatures(on_empty="uniform"),
        WassersteinFeatures(references="classes", on_empty="uniform"),
        WassersteinFeatures(references="clusters", n_references=2, on_empty="uniform"),
        WassersteinFeatures(n_references=2, reg=1.0, mass=0.9, on_empty="uniform"),
        LinearOTEmbedding(n_points=4, on_empty="uniform"),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_given_references_give_pots_distances():
    X, _ = bars(6)
    found = WassersteinFeatures(SHAPE, references=X[:2], p=1).fit_transform(X)
    rows, cost = X / X.sum(axis=1, keepdims=True), cdist(GRID, GRID)
    expected = [[ot.emd2(a, b, cost) for b in rows[:2]] for a in rows]
    assert_allclose(found, expected, atol=1e-12)


def test_class_references_are_sharp_and_nearest_to_their_class():
    X, y = bars()
    names = np.array(["lying", "standing"])[y]
    features = WassersteinFeatures(SHAPE, references="classes").fit(X, names)
    assert_array_equal(features.classes_[features.transform(X).argmin(axis=1)], names)
    assert features.references_[0].reshape(SHAPE)[4:6].sum() > 0.99


@pytest.mark.parametrize("support", [SHAPE, GRID + np.sin(GRID[:, ::-1]) / 10])
def test_clusters_find_the_shapes(support):
    X, y = bars()
    features = WassersteinFeatures(
        support, references="clusters", n_references=2, random_state=0
    )
    assert adjusted_rand_score(y, features.fit_transform(X).argmin(axis=1)) == 1


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_class_is_named(missing):
    with pytest.raises(ValueError, match=r"missing value \(NaN\) in row 1"):
        WassersteinFeatures(references="classes").fit(np.eye(3), ["a", missing, "b"])


def test_identical_rows_give_one_cluster():
    X = np.tile(np.eye(100)[17], (5, 1))
    features = WassersteinFeatures(SHAPE, references="clusters", n_references=3)
    assert_allclose(features.fit_transform(X), np.zeros((5, 1)), atol=1e-6)


def test_partial_mass_ignores_clutter():
    X, _ = bars(1)
    cluttered = X.copy()
    cluttered[0, -1] = 5
    features = WassersteinFeatures(SHAPE, references=X).fit(X)
    assert features.transform(cluttered) > 1
    assert features.set_params(mass=0.85).fit(X).transform(cluttered) == 0


def test_pipeline_into_partial_w_under_grid_search():
    X, truth = bars(60)
    y = truth * (np.arange(60) < 20)
    search = GridSearchCV(
        make_pipeline(
            WassersteinFeatures(SHAPE, random_state=0), PartialWPU(0.4, guide=None)
        ),
        {"wassersteinfeatures__reg": [None, 1.0]},
        cv=StratifiedKFold(2, shuffle=True, random_state=0),
        error_score="raise",
    ).fit(X, y)
    assert_array_equal(search.best_estimator_[-1].transduction_, truth)


def test_embedding_is_exact_for_shifts():
    image = bars(1)[0].reshape(SHAPE)
    shifts = [(0, 0), (3, 1), (-2, -1)]
    X = [np.roll(image, shift, axis=(0, 1)).ravel() for shift in shifts]
    assert_allclose(pdist(LinearOTEmbedding(SHAPE).fit_transform(X)), pdist(shifts))


def test_embedding_approaches_the_distance():
    X = bars(8)[0]
    X = X / X.sum(axis=1, keepdims=True)
    cost = cdist(GRID, GRID, "sqeuclidean")
    exact = np.sqrt([ot.emd2(X[0], row, cost) for row in X[1:]])
    codes = LinearOTEmbedding(SHAPE, random_state=0).fit_transform(X)
    assert_allclose(cdist(codes[:1], codes[1:])[0], exact, rtol=0.2, atol=0.2)


def test_inverse_of_a_mean_code_is_the_shape_halfway():
    image = bars(1)[0].reshape(SHAPE)
    X = np.array([np.roll(image, k, axis=0).ravel() for k in (-2, 0, 2)]) / image.sum()
    embedding = LinearOTEmbedding(SHAPE, reference=X[0]).fit(X)
    halfway = embedding.transform(X[[0, 2]]).mean(axis=0, keepdims=True)
    assert_allclose(embedding.inverse_transform(halfway), X[[1]], atol=1e-9)
    with pytest.raises(ValueError, match="embedding has 16"):
        embedding.inverse_transform([[0.0]])


def read_only(X):
    X = np.asfortranarray(X, dtype=np.float64)
    X.flags.writeable = False
    return X


@BOTH
@pytest.mark.parametrize(
    "convert",
    [
        np.float32,
        np.ndarray.tolist,
        read_only,
        sparse.coo_matrix,
        lambda X: X * 2.0**-40,
        lambda X: pd.DataFrame(X, index=np.arange(len(X))[::-1], dtype="Int64"),
        lambda X: pd.DataFrame(X).astype("float64[pyarrow]"),
        pl.DataFrame,
    ],
)
def test_forms_of_input_agree(transformer, convert):
    X = bars(8)[0]
    expected = clone(transformer).fit_transform(X)
    assert_allclose(clone(transformer).fit_transform(convert(X)), expected, atol=1e-7)


@BOTH
def test_frames_in_and_out(transformer):
    frame = pd.DataFrame(bars(6)[0], index=list("abcdef")).add_prefix("pixel")
    transformer = clone(transformer).set_output(transform="pandas").fit(frame)
    out = transformer.transform(frame)
    assert out.index.equals(frame.index)
    assert out.columns[1] == f"{type(transformer).__name__.lower()}1"
    with pytest.raises(ValueError, match="same order"):
        transformer.transform(frame.iloc[:, ::-1])


@BOTH
@pytest.mark.parametrize("value", [0, -1])
def test_a_bad_row_is_named(transformer, value):
    X = bars(6)[0]
    fitted = clone(transformer).fit(X)
    X[4] = value
    for method in fitted.transform, fitted.fit:
        with pytest.raises(ValueError, match="row 4"):
            method(X)


@pytest.mark.parametrize(
    ("transformer", "message"),
    [
        (WassersteinFeatures((28, 28)), "grid of 784 bins"),
        (WassersteinFeatures(references="mean"), "references must be one of"),
        (WassersteinFeatures(references="classes"), "requires y"),
        (WassersteinFeatures(references=[[1, 2]]), "references has 2 bins"),
        (WassersteinFeatures(n_references=0), "n_references"),
        (WassersteinFeatures(reg="1"), "reg must be"),
        (WassersteinFeatures(on_empty="drop"), "on_empty"),
        (LinearOTEmbedding(n_points=0), "n_points"),
        (LinearOTEmbedding(reference=[1, 2]), "reference must have shape"),
    ],
)
def test_bad_settings_fail_in_fit(transformer, message):
    with pytest.raises(ValueError, match=message):
        transformer.fit(bars(4)[0])
