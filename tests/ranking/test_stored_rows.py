"""Try to read rows of U back from the pickle of a default pipeline."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import rankdata, trim_mean
from sklearn.linear_model import LinearRegression
from sklearn.metrics import euclidean_distances
from sklearn.metrics.pairwise import cosine_similarity

from skpuot import PartialWPU, make_pu_pipeline
from skpuot._utils import sketches
from skpuot.ranking._rows import Views, crowd_means

N_POSITIVE = 60


def stored_in(model):
    """Every array and dict that the pickle holds, at any depth."""
    found = []

    class Walker(pickle.Pickler):
        def persistent_id(self, value):
            found.append(value)

    Walker(io.BytesIO()).dump(model)
    arrays = [x for x in found if sparse.issparse(x) or isinstance(x, np.ndarray)]
    arrays = [x for x in arrays if x.dtype.kind == "f" and x.size]
    return arrays, [x for x in found if isinstance(x, dict)]


def vectors(arrays, width):
    """Every row or column of this length."""
    tables = [x[None] if x.ndim == 1 else x for x in arrays if x.ndim in (1, 2)]
    tables = [x for table in tables for x in (table, table.T) if x.shape[1] == width]
    tables = [sparse.csr_array(np.zeros((1, width))), *map(sparse.csr_array, tables)]
    return np.nan_to_num(sparse.vstack(tables).toarray(), posinf=0, neginf=0)


def is_near_copy(rows, stored):
    """A stored vector is at most half way to the next row, as a mean of two can be."""
    between = euclidean_distances(rows) + np.diag(np.full(len(rows), np.inf))
    return euclidean_distances(rows, stored).min(axis=1) < 0.51 * between.min(axis=1)


def read_back(model, X):
    """Which rows the pickle holds, in any of the forms that the model gives to rows."""
    arrays, records = stored_in(model)
    rows = np.asarray(model["encode"].transform(X), dtype=float)
    views = Views(model["pu"].guide_._blend.scaling, rows)
    forms = rows, views.given, views.ranked, views.scaled
    found = [is_near_copy(x, vectors(arrays, x.shape[1])) for x in forms]
    for focused in (record for record in records if "stretch" in record):
        landmarks = focused["landmarks"] / focused["stretch"]
        found.append(is_near_copy(views.scaled[:, focused["columns"]], landmarks))
    projected = sketches(rows, 8)
    misses = euclidean_distances(projected, vectors(arrays, projected.shape[1]))
    return np.any([*found, misses.min(axis=1) < 1e-3], axis=0)


def table(n_unlabeled, n_columns=60):
    rng = np.random.default_rng(0)
    y = np.arange(N_POSITIVE + n_unlabeled) < N_POSITIVE
    truth = y | (np.arange(len(y)) % 5 == 0)
    X = rng.normal(size=(len(y), n_columns)) + 0.5 * truth[:, None]
    return pd.DataFrame(X).add_prefix("x"), y, truth


@pytest.mark.parametrize("n_unlabeled", [4, 12, 1000])
def test_a_table_gives_back_p_and_no_row_of_u(n_unlabeled):
    X, y, _ = table(n_unlabeled)
    found = read_back(make_pu_pipeline(0.2).fit(X, y), X)
    assert found[y].all()
    assert not found[~y].any()


def test_reviewed_rows_are_rows_of_u_too():
    X, y, truth = table(300)
    reviewed = ~y & (np.arange(len(y)) < 200)
    labels = np.where(reviewed, truth, y)
    model = make_pu_pipeline().fit(X, labels, pu__reviewed=reviewed)
    assert not read_back(model, X)[~y].any()


def test_a_far_row_does_not_show_through_a_mean():
    X, y, _ = table(200)
    X.iloc[-1] *= 100
    arrays, _ = stored_in(make_pu_pipeline(0.2).fit(X, y))
    assert np.abs(cosine_similarity(X[-1:], vectors(arrays, X.shape[1]))).max() < 0.7


def test_knots_do_not_line_up_into_rows_where_columns_rise_together():
    X, y, _ = table(101, n_columns=1)
    rows = np.hstack([X, np.exp(X), X**3])
    model = PartialWPU(0.2).fit(rows, y)
    scaled = Views(model.guide_._blend.scaling, rows).scaled
    arrays = [x for x in stored_in(model)[0] if not sparse.issparse(x)]
    numbers = np.concatenate(arrays, axis=None)
    for form in rows, scaled:
        is_held = np.isin(form, numbers).all(axis=1)
        assert not is_held[~y].any()


def test_the_scores_of_each_row_do_not_add_up_to_the_row():
    X, y, _ = table(1000, n_columns=6)
    scores = vectors(stored_in(make_pu_pipeline(0.2).fit(X, y))[0], len(y)).T
    scores = np.hstack([scores, rankdata(scores, axis=0)])[~y]
    assert LinearRegression().fit(scores, X[~y]).score(scores, X[~y]) < 0.4


@pytest.mark.parametrize("with_number", [False, True])
def test_no_text_of_u_is_held(with_number):
    rng = np.random.default_rng(0)
    words = np.array([f"w{k}" for k in range(2000)])
    X = pd.DataFrame({"text": [" ".join(rng.choice(words, 40)) for _ in range(300)]})
    y = np.arange(len(X)) < 20
    X.loc[y | (X.index % 5 == 0), "text"] += " beta blocker"
    if with_number:
        X["year"] = rng.normal(size=len(X))
    model = make_pu_pipeline(0.2).fit(X, y)
    rows = model["encode"].transform(X)
    is_word = ["year" not in name for name in model["encode"].get_feature_names_out()]
    stored = vectors(stored_in(model)[0], rows.shape[1])
    likeness = np.abs(cosine_similarity(rows[:, is_word], stored[:, is_word])).max(
        axis=1
    )
    assert likeness[y].min() > 0.99
    assert likeness[~y].max() < 0.4


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_crowds_mean_is_the_trimmed_mean(container):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(23, 40)) * (rng.random((23, 40)) < 0.4)
    expected = trim_mean(X[:20].reshape(4, 5, 40), 0.2, axis=1)
    means = sparse.csr_array(crowd_means(container(X))).toarray()
    assert_allclose(means, expected, atol=1e-15)
