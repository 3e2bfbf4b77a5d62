"""What a stored `PartialGWPU` holds, and the anchors that stand in for the pool."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from skpuot import PartialGWPU, Review, TableEncoder

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
KINDS = np.arange(240) % 4
POOL, SOURCE = RNG.normal(size=(2, 240, 5)) + 6 * np.eye(4, 5)[KINDS]
P = RNG.normal(size=(40, 5)) + 6 * np.eye(5)[1]
PAIRS = np.where(np.arange(240) < 20, np.arange(240), -1)


def arrays_in(model):
    """Every array of numbers that goes into a model's pickle."""
    found = []

    class Collector(pickle.Pickler):
        def reducer_override(self, item):
            if sparse.issparse(item):
                found.append(item.toarray())
            elif isinstance(item, np.ndarray) and item.dtype.kind == "f":
                found.append(item)
            return NotImplemented

    Collector(io.BytesIO()).dump(model)
    return found


def n_held(model, rows):
    """How many of the rows stand in some array of the pickle."""
    width = rows.shape[1]
    tables = [x for x in arrays_in(model) if x.ndim == 2 and x.shape[1] == width]
    return np.sum(cdist(rows, np.vstack(tables)).min(axis=1) < 1e-4)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("weight", [1, 4])
@pytest.mark.parametrize("prior", [0.25, 0.004])
def test_no_row_of_the_pool_is_stored(prior, weight, form):
    X, y = form(np.vstack([P, POOL])), np.arange(280) < 40
    stacked = PartialGWPU(prior, n_init=2).fit(X, y, np.full(280, weight))
    apart = PartialGWPU(prior, positives=P, n_init=2)
    apart.fit(form(POOL), sample_weight=np.full(240, weight))
    assert n_held(stacked, POOL) == n_held(apart, POOL) == 0
    assert n_held(apart, P) == 40, "the parameter is stored, and would be seen"


def test_a_bridge_stores_no_row_of_the_pool_nor_a_copy_of_the_source():
    model = PartialGWPU(0.25, positives=P, source=SOURCE, n_init=2)
    fitted = Review(model, POOL, pairs=PAIRS).model_.set_params(source=None)
    assert n_held(fitted, POOL) == n_held(fitted, SOURCE) == 0
    loaded = pickle.loads(pickle.dumps(fitted))
    assert_array_equal(loaded.predict(POOL), KINDS == 1)


def test_shared_columns_store_neither_part_of_a_row():
    model = PartialGWPU(0.25, positives=P, shared=[0, 1], n_init=2).fit(POOL)
    assert n_held(model, POOL[:, :2]) == n_held(model, POOL[:, 2:]) == 0


def test_values_that_many_rows_have_are_told_apart():
    rows = np.eye(4)[KINDS]
    model = PartialGWPU(0.25, n_init=2)
    model.fit(np.vstack([rows[KINDS == 1], rows]), np.arange(300) < 60)
    assert_array_equal(model.predict(np.eye(4)), [0, 1, 0, 0])


def mismatches(first, second):
    return np.mean(first != second)


@pytest.mark.parametrize("metric", ["hamming", mismatches])
def test_codes_are_not_averaged(metric):
    rng, kinds = np.random.default_rng(0), KINDS[:80]
    is_noise = rng.random((80, 12)) < 0.15
    codes = np.where(is_noise, rng.integers(9, size=(80, 12)), 2 * kinds[:, None])
    y = (kinds == 1) & (np.arange(80) < 40)
    model = PartialGWPU(1 / 7, metric=metric, n_init=2).fit(codes, y)
    assert np.isin(model.anchors_, codes).all()
    assert np.mean(model.predict(codes) == (kinds == 1)) > 0.97


def test_frames_among_the_parameters_make_the_round_trip_through_skops():
    known = pd.DataFrame(P[:, :2], [f"c{i}" for i in range(40)], ["a", "b"]).assign(
        plan=pd.Categorical(
            ["gold", "free", None, "gold"] * 10, ["gold", "free"], True
        ),
        region=["north", None] * 20,
        calls=pd.array([1, None, 3, 4] * 10),
        joined=pd.date_range("2020", periods=40),
    )
    pool = pd.DataFrame(POOL, columns=list("abcde"))
    model = PartialGWPU(0.25, positives=known, shared=["a", "b"], n_init=2)
    stored = skops.io.dumps(model.set_params(encoder=TableEncoder()).fit(pool))
    loaded = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
    pd.testing.assert_frame_equal(loaded.positives, known)
    assert_array_equal(loaded.predict_proba(pool), model.predict_proba(pool))


def test_a_frame_that_is_not_plain_is_pickled_as_it_is():
    index = pd.MultiIndex.from_product([range(20), ["a", "b"]], names=["id", "side"])
    model = PartialGWPU(positives=pd.DataFrame(P, index))
    loaded = pickle.loads(pickle.dumps(model))
    pd.testing.assert_frame_equal(loaded.positives, model.positives)
