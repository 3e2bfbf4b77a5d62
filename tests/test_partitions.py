"""A pool in the partitions of a Dask collection gives the fit of the same in memory."""

import os
import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from skpuot import (
    PartialGWPU,
    PartialWPU,
    Review,
    StackedRanker,
    TableEncoder,
    estimate_prior,
    make_pu_pipeline,
)
from skpuot._utils import Partitions
from skpuot._utils import _partitions as partitions
from skpuot.datasets import make_pu_blobs, make_pu_table
from skpuot.features import PartialTransportFeatures
from skpuot.solvers._sparse._routes import _candidates as candidates

PRIOR, N_P, N_U = 0.03, 40, 6000
X, Y, TRUTH = make_pu_blobs(N_P, N_U, prior=PRIOR, n_features=5, random_state=0)
NAMES = list("abcde")


@pytest.fixture(autouse=True)
def small_pools_count_as_large(monkeypatch):
    monkeypatch.setattr(candidates, "_MIN_ROWS", 1000)
    monkeypatch.setattr(partitions, "_SAMPLE_ROWS", (1000, 1000))
    monkeypatch.setattr("skpuot.pu._batch._reference._MAX_UNLABELED", 1000)
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def gathered(monkeypatch):
    """How many rows each pass has brought to the caller."""
    counts, take = [], Partitions.__getitem__

    def counting(self, rows):
        table = take(self, rows)
        counts.append(table.shape[0])
        return table

    monkeypatch.setattr(Partitions, "__getitem__", counting)
    return counts


def unknown_lengths(X):
    padded = da.from_array(np.vstack([X, np.full((700, 5), 1e9)]), chunks=(600, 5))
    return padded[padded[:, 0] < 1e9]


LAYOUTS = {
    "uneven and empty": lambda X: da.from_array(X, ((0, 7, 4000, 0, 2033, 0), (5,))),
    "columns split": lambda X: da.from_array(X, (2500, 2)),
    "unknown lengths": unknown_lengths,
    "frame": lambda X: dd.from_pandas(pd.DataFrame(X, columns=NAMES), npartitions=5),
    "sparse": lambda X: da.from_array(X, (2500, 5)).map_blocks(sparse.csr_matrix),
}


def assert_proved(model, X, y):
    """The cost equals the bound that the potentials give, over all the rows of U."""
    rewards = 0 if model.reward_ is None else model.reward_[y == 0]
    gains = (model.potentials_ - cdist(X[y == 0], X[y == 1])).max(axis=1) + rewards
    bound = model.capacities_ @ model.potentials_ - gains.clip(0).sum()
    assert_allclose(model.relaxed_cost_, bound / N_U, rtol=1e-9)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("p_is_together", [False, True])
def test_the_optimum_is_that_in_memory(layout, p_is_together, gathered):
    order = np.argsort(-Y * p_is_together, kind="stable")
    rows, y = X[order], Y[order]
    expected, pool = PartialWPU(PRIOR, guide=None).fit(rows, y), LAYOUTS[layout](rows)
    model = PartialWPU(PRIOR, guide=None).fit(pool, da.from_array(y, 999))
    assert max(gathered) < N_U / 3
    assert_allclose(model.relaxed_cost_, expected.relaxed_cost_, rtol=1e-9)
    assert_proved(model, rows, y)
    assert_array_equal(model.transduction_, expected.transduction_)
    assert_allclose(model.held_out_proba_, expected.held_out_proba_, rtol=1e-6)
    for method in "predict", "predict_proba", "decision_function":
        found = getattr(model, method)(pool)
        assert type(found) is np.ndarray
        assert_allclose(found, getattr(expected, method)(rows), rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("metric", ["cosine", "seuclidean"])
def test_weights_reviews_and_other_metrics(metric):
    rng = np.random.default_rng(0)
    reviewed = (Y == 0) & (rng.random(len(Y)) < 0.05)
    y = np.where(reviewed, TRUTH, Y)
    given = {"sample_weight": rng.integers(3, size=len(Y)), "reviewed": reviewed}
    model = PartialWPU(PRIOR, alpha=0.01, metric=metric, guide=None)
    expected = model.fit(X, y, **given).relaxed_cost_, model.transduction_
    columns = dd.from_pandas(pd.DataFrame(given), npartitions=2)
    model.fit(da.from_array(X, (2500, 5)), y, **{x: columns[x] for x in given})
    assert_allclose(model.relaxed_cost_, expected[0], rtol=1e-9)
    assert_array_equal(model.transduction_, expected[1])


def test_a_guide_learns_from_a_fair_sample_of_a_sorted_file(gathered):
    order = np.lexsort((-TRUTH, -Y))
    rows, y, truth = X[order], Y[order], TRUTH[order]
    model = PartialWPU(PRIOR, guide=LogisticRegression())
    precisions = [
        average_precision_score(truth[y == 0], model.fit(x, y).held_out_proba_[y == 0])
        for x in (rows, da.from_array(rows, (1000, 5)))
    ]
    assert max(gathered) < N_U / 3
    assert_allclose(*precisions, atol=0.01)
    assert_allclose(model.held_out_proba_[y == 0].mean(), PRIOR, rtol=0.3)
    assert_proved(model, rows, y)


def test_the_ranker_and_the_prior_learn_from_partitions_too(gathered):
    pool = da.from_array(X, (2500, 5))
    ranker = StackedRanker().fit(pool, Y)
    assert_allclose(ranker.decision_function(pool), ranker.decision_function(X))
    estimate = estimate_prior(pool, Y)
    assert estimate.low < PRIOR < estimate.high
    assert max(gathered) < N_U / 3


def test_the_sample_is_even_over_the_partitions():
    rows = Partitions(da.from_array(X, (1000, 5)))
    drawn = rows.draw(np.arange(N_U), np.random.default_rng(0))
    assert_allclose(np.bincount(drawn // 1000), 1000 / 6, rtol=0.25)


def test_a_pipeline_reads_a_folder_of_parquet_files(tmp_path, gathered):
    table, y, truth = make_pu_table(60, 3000, random_state=0)
    table = table.assign(known=y, truth=truth).sort_values("known", ignore_index=True)
    dd.from_pandas(table, npartitions=4).to_parquet(tmp_path)
    pool, y = dd.read_parquet(tmp_path), table["known"]
    columns = table.columns.drop(["known", "truth", "customer_id"]).tolist()
    model = make_pu_pipeline(0.05, guide=LogisticRegression())
    model.fit(pool[columns], pool["known"])
    assert max(gathered) < 1500
    assert model["pu"].transduction_[y == 0].sum() == 150
    chances = model.predict_proba(pool[columns])
    assert_allclose(chances, model.predict_proba(table[columns]), rtol=1e-6)
    assert average_precision_score(table["truth"][y == 0], chances[y == 0, 1]) > 0.25


@pytest.mark.parametrize("kind", ["frame", "text", "array"])
def test_the_encoder_gives_a_dask_collection(kind):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=900), "y": rng.normal(size=900)})
    table.loc[::7, "x"] = np.nan
    if kind == "text":
        words = rng.integers(700, size=(900, 6))
        table["notes"] = [" ".join(f"w{i}x" for i in row) for row in words]
    lazy = dd.from_pandas(table, npartitions=3)
    lazy, table = lazy.map_partitions(lambda part: part.loc[300:]), table[300:]
    if kind == "array":
        lazy, table = lazy.to_dask_array(), table.to_numpy()
    found, expected = (TableEncoder().fit_transform(x) for x in (lazy, table))
    assert dask.is_dask_collection(found)
    found = Partitions(found)[:]
    assert type(found) is type(expected)
    assert sparse.issparse(found) == (kind == "text")
    assert np.max(abs(found - expected)) == 0


def test_bad_partitions_are_refused():
    model, with_gap = PartialWPU(PRIOR, guide=None), X.copy()
    with_gap[-1, 0] = np.nan
    with pytest.raises(ValueError, match="contains NaN"):
        model.fit(da.from_array(with_gap, (2500, 5)), Y)
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        model.fit(da.from_array(X, (2500, 5)), Y[1:])
    with pytest.raises(ValueError, match="no rows"):
        model.fit(da.from_array(X[:0]), Y[:0])
    shuffle = np.random.default_rng(0).permutation
    with pytest.raises(ValueError, match="another order"):
        model.fit(da.from_array(X, (2500, 5)).map_blocks(shuffle, meta=X), Y)
    with pytest.raises(ValueError, match="memory=None"):
        PartialWPU(PRIOR, memory="cache", guide=None).fit(da.from_array(X), Y)
    frame = LAYOUTS["frame"](X)
    with pytest.raises(ValueError, match="same order"):
        model.fit(frame, Y).predict(frame[NAMES[::-1]])


@pytest.mark.parametrize(
    "call",
    [
        lambda X: PartialGWPU(PRIOR).fit(X, Y),
        lambda X: PartialTransportFeatures().fit(X, Y),
        lambda X: Review(PartialWPU(PRIOR, guide=None), X, Y),
    ],
)
def test_other_estimators_refuse_to_gather_more_than_fits(call, monkeypatch):
    monkeypatch.setenv("SKPUOT_MEMORY_GB", "0.0002")
    with pytest.raises(MemoryError, match=r"cannot work on partitions\. Give it a"):
        call(da.from_array(X, (2500, 5)))


def test_other_estimators_gather_what_fits():
    lazy = LAYOUTS["frame"](X)
    features = PartialTransportFeatures(random_state=0)
    found, expected = (features.fit_transform(x, Y) for x in (lazy, lazy.compute()))
    assert_allclose(found, expected)


def test_progress_shows_each_pass(capsys):
    PartialWPU(PRIOR, verbose=1, guide=None).fit(da.from_array(X, (2500, 5)), Y)
    shown = capsys.readouterr().err
    assert all(f"{title}: 100%" in shown for title in ("Reading", "Scanning"))


def test_a_pickle_holds_no_partition():
    model = PartialWPU(PRIOR, guide=None).fit(da.from_array(X, (2500, 5)), Y)
    stored = pickle.dumps(model)
    assert b"dask" not in stored
    assert_array_equal(pickle.loads(stored).held_out_proba_, model.held_out_proba_)


def test_a_worker_killed_in_mid_scan_changes_no_result(client, tmp_path):
    def read(block, reads=str(tmp_path)):
        """The twentieth read of any partition kills its worker."""
        for n_read in range(1000):
            try:
                os.mkdir(f"{reads}/{n_read}")
            except FileExistsError:
                continue
            if n_read == 20:
                os.kill(os.getpid(), 9)
            return block

    pids = set(client.run(os.getpid).values())
    pool = da.from_array(X, (1000, 5)).map_blocks(read, meta=X)
    # A client in Dask's config could not be sent to the worker that restarts.
    with Client(client.cluster):
        model = PartialWPU(PRIOR, guide=None).fit(pool, Y)
    assert not pids <= set(client.run(os.getpid).values())
    expected = PartialWPU(PRIOR, guide=None).fit(X, Y)
    assert_array_equal(model.transduction_, expected.transduction_)
    assert_allclose(model.cost_, expected.cost_, rtol=1e-12)
