"""Two sources that are linked by paired rows or shared columns."""

import pickle
import tracemalloc
import warnings

import numpy as np
import ot
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from skpuot import (
    PartialGWPU,
    PartialWPU,
    Review,
    TableEncoder,
)
from skpuot.pu._gw._evidence import _bridge, _coupling

pytestmark = pytest.mark.filterwarnings(
    "error", "ignore::skpuot.BiasedPositivesWarning"
)
CENTRES = np.random.default_rng(0).normal(size=(2, 5, 6)) * 3


def view(side, classes, seed, centres=CENTRES):
    """Five like clouds, laid out in another way on each side."""
    noise = np.random.default_rng(seed).normal(size=(len(classes), 6))
    return centres[side, classes] + noise


OF_SOURCE = OF_POOL = np.arange(200) % 4
P, SOURCE = view(0, np.ones(20, int), 1), view(0, OF_SOURCE, 2)
POOL, TRUTH = view(1, OF_POOL, 3), OF_POOL == 1
PAIRS = np.where(np.arange(200) < 20, np.arange(200) + 40, -1)


def paired(prior=0.25, **parameters):
    given = {"positives": P, "source": SOURCE, "n_init": 4}
    return PartialGWPU(prior, **(given | parameters))


@pytest.fixture(scope="module")
def fitted():
    return paired().fit(POOL, pairs=PAIRS)


def test_pairs_name_the_class_that_shape_cannot(fitted):
    assert_array_equal(fitted.transduction_, TRUTH)
    assert_allclose(fitted.plan_.sum(axis=1), TRUTH / 200, atol=1e-12)
    assert fitted.starts_["name"][fitted.best_start_] == "bridge"
    restored = pickle.loads(pickle.dumps(fitted))
    assert (restored.predict(view(1, OF_POOL, 4)) == TRUTH).mean() > 0.98
    assert fitted.predict_proba(POOL)[TRUTH, 1].mean() > 0.75


def test_the_answer_follows_p():
    model = paired(positives=view(0, np.full(20, 2), 1))
    assert_array_equal(model.fit_predict(POOL, pairs=PAIRS), OF_POOL == 2)


@pytest.mark.parametrize("layout", range(3))
def test_each_side_may_have_its_own_classes_and_shares(layout):
    centres = np.random.default_rng(layout).normal(size=CENTRES.shape) * 3
    of_source = np.repeat([1, 0, 2, 3], [20, 100, 30, 50])
    of_pool = np.repeat([1, 0, 2, 4], [80, 30, 30, 60])
    pairs = np.full(200, -1)
    pairs[np.r_[:4, 80:84, 110:114]] = np.r_[:4, 20:24, 120:124]
    known = view(0, np.ones(20, int), 1, centres)
    model = paired(0.4, positives=known, source=view(0, of_source, 2, centres))
    found = model.fit_predict(view(1, of_pool, 3, centres), pairs=pairs)
    assert (found == (of_pool == 1)).mean() > 0.97


def test_pairs_at_random_stay_near_the_prior():
    pairs = np.random.default_rng(0).permutation(200)
    model = paired().fit(POOL, pairs=pairs)
    assert model.predict_proba(POOL)[model.transduction_ == 1, 1].mean() < 0.35


def test_a_source_alone_goes_by_the_sizes_of_its_classes():
    classes = np.repeat([0, 1, 2], [110, 60, 30])
    model = paired(0.3, source=view(0, classes, 2), n_init=16)
    model.fit(view(1, classes, 3))
    assert_array_equal(model.transduction_, classes == 1)


def test_reviews_overrule_wrong_pairs_without_learning_the_bridge_again(monkeypatch):
    wrong = np.where(PAIRS < 0, -1, PAIRS + 1)
    review = Review(paired(), POOL, pairs=wrong)
    assert not review.model_.transduction_[TRUTH].any()
    monkeypatch.delattr(_bridge, "rank")
    for _ in range(2):
        review.record({row: TRUTH[row] for row in review.suggest(5)})
    assert_array_equal(review.model_.transduction_, TRUTH)


def test_cross_validation_slices_pairs():
    results = cross_validate(
        paired(),
        POOL,
        1 * TRUTH,
        params={"pairs": PAIRS},
        cv=KFold(2, shuffle=True, random_state=0),
    )
    assert results["test_score"].min() > 0.9
    with config_context(enable_metadata_routing=True):
        assert "pairs" in paired().get_metadata_routing().fit.requests


def test_sparse_rows_and_other_units_change_nothing(fitted):
    positives, source, pool = map(sparse.csr_array, (P * 1e3, SOURCE * 1e3, POOL / 1e3))
    found = paired(positives=positives, source=source).fit_predict(pool, pairs=PAIRS)
    assert_array_equal(found, fitted.transduction_)


@pytest.mark.parametrize(
    ("n_p", "n_source", "n_u"), [(1, 1, 1), (2, 30, 5), (9, 2, 30)]
)
def test_tiny_sides(n_p, n_source, n_u):
    model = paired(0.4, positives=P[:n_p], source=SOURCE[:n_source], shared=[0])
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model.fit(POOL[:n_u], pairs=np.arange(n_u) % 2 - 1 + (n_u == 1))
    assert model.transduction_.sum() == max(1, round(0.4 * n_u))
    assert np.isfinite(model.predict_proba(POOL)).all()


@pytest.mark.parametrize("mass", [0.7, 1])
def test_the_coupling_is_entropic_partial_transport(mass, monkeypatch):
    monkeypatch.setattr(_coupling, "_TOL", 1e-5)
    monkeypatch.setattr(_coupling, "_MAX_SWEEPS", 1000)
    X, Y = normalize(SOURCE[:32]), normalize(POOL[:64])
    cost = -X @ Y.T / np.sqrt(np.mean((X @ Y.T) ** 2))
    plan = ot.partial.entropic_partial_wasserstein(
        ot.unif(32), ot.unif(64), cost - cost.min(), _coupling._REG, mass
    )
    assert_allclose(mass * _coupling.couple(X, Y, mass), plan, atol=1e-5)


def test_the_pool_does_not_inherit_the_sources_prior():
    classes = np.repeat([1, 0, 2, 3], [20, 60, 60, 60])
    pairs = np.where(np.arange(200) % 5, -1, classes + 4 * (np.arange(200) // 5))
    model = paired("auto").fit(view(1, classes, 3), pairs=pairs)
    assert model.prior_ == pytest.approx(0.1, abs=0.05)


def customers(n_rows, share, seed):
    """Leavers call more, and differ in two columns that only one table has each."""
    rng = np.random.default_rng(seed)
    leaves = np.arange(n_rows) < share * n_rows
    frame = pd.DataFrame(
        {
            "calls": rng.normal(1.5 * leaves),
            "plan": rng.choice(["free", "gold"], n_rows),
            "mood": rng.normal(-3 * leaves),
            "visits": rng.normal(-3 * leaves),
            "region": rng.choice(["north", "south", None], n_rows),
        }
    )
    return frame, leaves


SHARED = ["calls", "plan"]
KNOWN = customers(60, 1, 0)[0][[*SHARED, "mood"]]
FRAME, LEAVES = customers(400, 0.2, 1)
FRAME = FRAME.drop(columns="mood")


def sharing(**parameters):
    given = {"positives": KNOWN, "shared": SHARED, "encoder": TableEncoder()}
    return PartialGWPU(0.2, **(given | {"n_init": 4} | parameters))


@pytest.fixture(scope="module")
def shared():
    return sharing(max_samples=250).fit(FRAME)


def test_own_columns_add_to_the_shared_ones(shared):
    X = TableEncoder().fit_transform(pd.concat([KNOWN, FRAME])[SHARED])
    alone = PartialWPU(0.2, guide="auto").fit_predict(X, np.arange(460) < 60)[60:]
    assert shared.transduction_[LEAVES].mean() > alone[LEAVES].mean() + 0.15
    fresh, leaves = customers(400, 0.2, 2)
    assert (shared.predict(fresh[FRAME.columns]) == leaves).mean() > 0.9
    assert_array_equal(shared.feature_names_in_, FRAME.columns)
    assert 0 < shared.score(FRAME) < 1


def test_a_row_is_judged_alone_and_by_its_own_shared_columns(shared):
    margins = shared.decision_function(FRAME)
    alone = [shared.decision_function(FRAME.iloc[[row]])[0] for row in (0, 5, 300)]
    assert_allclose(alone, margins[[0, 5, 300]], atol=1e-6)
    calling = shared.decision_function(FRAME.assign(calls=2.0))
    assert (calling > shared.decision_function(FRAME.assign(calls=-1.0))).all()


def test_polars_frames_and_the_order_of_columns_change_nothing(shared):
    pl = pytest.importorskip("polars")
    known, frame = (
        pl.DataFrame(
            {c: t[c].astype(object).where(t[c].notna(), None).tolist() for c in t}
        )
        for t in (KNOWN.iloc[:, ::-1], FRAME)
    )
    model = sharing(positives=known, max_samples=250).fit(frame)
    assert_allclose(model.predict_proba(frame), shared.predict_proba(FRAME), atol=1e-6)


def test_all_bridges_and_reviews_together():
    source = customers(400, 0.2, 3)[0][KNOWN.columns[::-1]]
    source[SHARED] = FRAME[SHARED]
    pairs = source.index[::10].get_indexer(FRAME.index) * 10
    given = {"pairs": pairs.clip(-1), "reviewed": np.arange(400) % 40 == 1}
    model = sharing(source=source, max_samples=250)
    expected = clone(model).fit(FRAME, LEAVES, **given)
    assert expected.transduction_[LEAVES].mean() > 0.8
    refitted = model._refit(FRAME, None, pairs=given["pairs"])._refit(
        FRAME, LEAVES, **given
    )
    assert_allclose(refitted.predict_proba(FRAME), expected.predict_proba(FRAME))


def test_an_encoder_reads_a_stacked_frame():
    X = pd.concat([customers(60, 1, 0)[0], customers(400, 0.2, 1)[0]])
    model = PartialGWPU(0.2, encoder=TableEncoder(), n_init=2)
    found = model.fit_predict(X, np.arange(460) < 60)[60:]
    assert found[LEAVES].mean() > 0.9
    assert model.n_features_in_ == 5


def test_memory_is_not_the_product_of_the_sides():
    classes = np.arange(12_000) % 4
    source, pool = view(0, classes[:3000], 2), view(1, classes, 3)
    pairs = np.append(PAIRS, np.full(11_800, -1))
    tracemalloc.start()
    found = paired(source=source, max_samples=200).fit_predict(pool, pairs=pairs)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (found == (classes == 1)).mean() > 0.95
    assert peak < 100e6, "one dense coupling would take 288 MB"


@pytest.mark.parametrize(
    ("parameters", "pairs", "message"),
    [
        ({}, PAIRS[:20], r"pairs must hold.*200 values.*\(20,\)"),
        ({}, np.c_[PAIRS, PAIRS], r"get_indexer.*\(200, 2\)"),
        (
            {},
            PAIRS + 141,
            r"source has 200 rows, but pairs is \[200\] in the rows \[19",
        ),
        ({}, PAIRS * 2, r"pairs is \[-2,"),
        ({}, PAIRS / 2, r"pairs is \[20.5,"),
        ({}, np.where(PAIRS < 0, np.nan, PAIRS), r"or -1.*pairs is \[nan"),
        ({}, PAIRS > 0, "pairs must hold.*bool"),
        (
            {"source": None},
            PAIRS,
            "pairs holds positions in source, but source is None",
        ),
        ({"source": SOURCE[:, :3]}, None, "source must have the columns of positives"),
        ({"source": SOURCE * np.nan}, None, "source contains NaN(?s:.*)encoder="),
        ({"positives": None}, None, "positives is None"),
        ({"metric": "precomputed"}, None, "cannot be 'precomputed'"),
        ({"selection": "loss"}, None, "selection must be 'auto'"),
    ],
)
def test_bad_sources_and_pairs(parameters, pairs, message):
    with pytest.raises(ValueError, match=message):
        paired(**parameters).fit(POOL, pairs=pairs)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"shared": ["Calls"]}, r"\['Calls'\], which X does not have.*'calls'"),
        ({"shared": "visits"}, r"\['visits'\], which positives does not have"),
        ({"source": FRAME}, r"only one of them has \['mood', 'region', 'visits'\]"),
        ({"encoder": None}, "X must be a table(?s:.*)encoder=TableEncoder"),
        ({"encoder": None, "shared": None}, "'gold'.*encoder=TableEncoder"),
        ({"shared": None, "fuse": 0.5}, "Name the common columns in shared"),
        ({"encoder": "auto"}, "encoder must be a transformer"),
    ],
)
def test_bad_columns(parameters, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sharing(**parameters).fit(FRAME)


def test_gaps_name_the_encoder():
    with pytest.raises(ValueError, match=r"X contains NaN(?s:.*)encoder=TableEncoder"):
        PartialGWPU(0.2, positives=P).fit(POOL * np.nan)


def test_pairs_in_another_order_are_refused():
    pairs = pd.Series(PAIRS)[::-1]
    with pytest.raises(ValueError, match="pairs has the index of X"):
        paired().fit(pd.DataFrame(POOL), pairs=pairs)


@pytest.mark.parametrize("encoder", [None, TableEncoder()])
def test_a_shared_column_in_another_unit_is_refused(encoder):
    pool = pd.DataFrame(POOL + 20, columns=["age", "minutes", *"abcd"])
    known = pool.loc[TRUTH, ["age", "minutes"]].eval("minutes = 60 * minutes")
    model = PartialGWPU(0.25, positives=known, shared=list(known), encoder=encoder)
    with pytest.raises(ValueError, match=r"shared column 'minutes'.*one unit"):
        model.fit(pool)


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_scaler_that_leaves_p_behind_is_refused(output):
    pool, known, shared = POOL + 20, view(1, np.ones(30, int), 5) + 20, [3, 4]
    if output == "pandas":
        pool, known = (pd.DataFrame(x, columns=list("abcdef")) for x in (pool, known))
        shared = ["d", "e"]
    model = PartialGWPU(0.25, positives=known, shared=shared, n_init=2)
    with pytest.raises(ValueError, match="pass a scaler as encoder"):
        make_pipeline(StandardScaler().set_output(transform=output), model).fit(pool)
    found = model.set_params(encoder=StandardScaler()).fit_predict(pool)
    assert found[TRUTH].mean() > 0.9


@pytest.mark.parametrize("repeats_source", [False, True])
def test_repeated_pairs_are_no_more_evidence(repeats_source):
    # Both pairs join the wrong classes.
    pool = np.vstack([POOL[[0, 2]].repeat(10, axis=0), POOL[20:]])
    source = np.vstack([SOURCE[[1, 3]].repeat(10, axis=0), SOURCE[20:]])
    pairs, two = np.full((2, 200), -1)
    pairs[:20] = np.arange(20) if repeats_source else np.repeat([0, 10], 10)
    two[[0, 10]] = 0, 10
    repeated, once = (paired(source=source).fit(pool, pairs=p) for p in (pairs, two))
    assert repeated.agreement_ == pytest.approx(once.agreement_, abs=0.05)
    assert repeated.agreement_ < 0.35


@pytest.fixture(scope="module")
def on_shared_alone():
    return sharing(positives=KNOWN[SHARED]).fit(FRAME[SHARED])


@pytest.mark.parametrize("side", ["X", "positives"])
@pytest.mark.parametrize("kind", ["constant", "empty", "id"])
def test_an_own_column_that_says_nothing(kind, side, on_shared_alone):
    tables = {"X": FRAME[SHARED], "positives": KNOWN[SHARED]}
    ids = [f"C{row:05}" for row in range(len(tables[side]))]
    cells = {"constant": 1, "empty": None, "id": ids}[kind]
    tables[side] = tables[side].assign(customer_id=cells)
    model = sharing(positives=tables["positives"]).fit(tables["X"])
    expected = on_shared_alone.predict_proba(FRAME[SHARED])
    assert_allclose(model.predict_proba(tables["X"]), expected)


def test_new_frames_are_read_by_name(shared):
    shuffled = FRAME.iloc[:, ::-1].assign(extra=1)
    assert_array_equal(shared.predict_proba(shuffled), shared.predict_proba(FRAME))
    with pytest.raises(ValueError, match="visits"):
        shared.predict(FRAME.drop(columns="visits"))


def test_fuse_of_zero_leaves_the_direct_distance_out(fitted):
    plain, half = (paired(fuse=fuse).fit(POOL, pairs=PAIRS) for fuse in (0, 0.5))
    assert_array_equal(plain.transduction_, TRUTH)
    rows, columns = plain.plan_.nonzero()
    within = cdist(POOL[rows], POOL[rows]) * plain.scale_, cdist(P[columns], P[columns])
    masses = plain.plan_[rows, columns]
    assert plain.cost_ == pytest.approx(masses @ np.subtract(*within) ** 2 @ masses)
    assert fitted.cost_ == half.cost_ != plain.cost_


def test_the_prior_is_estimated_through_pairs():
    model = paired("auto").fit(POOL, pairs=PAIRS)
    assert model.prior_ == pytest.approx(0.25, abs=0.06)
    assert model.transduction_.sum() == round(200 * model.prior_)


def test_the_prior_is_estimated_from_shared_columns():
    rng, is_rare = np.random.default_rng(0), np.arange(1000) < 50
    pool = rng.normal(size=(1000, 4)) + 5 * is_rare[:, None]
    model = PartialGWPU(positives=rng.normal(5, 1, (60, 3)), shared=[0, 1], n_init=2)
    assert model.fit(pool).prior_ == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize(
    ("parameters", "pairs"),
    [
        ({}, None),
        ({}, np.random.default_rng(0).permutation(200)),
        ({"source": None}, None),
        ({"source": None, "positives": POOL[::7], "shared": [0]}, None),
    ],
    ids=["source alone", "random pairs", "no bridge", "a column that says nothing"],
)
def test_a_prior_that_nothing_tells_is_asked_for(parameters, pairs):
    with pytest.raises(ValueError, match=r"cannot be estimated.*PartialGWPU\(prior="):
        paired("auto", **parameters).fit(POOL, pairs=pairs)


@pytest.mark.parametrize("metric", ["cityblock", "chebyshev", "cosine"])
def test_any_metric_embeds_few_rows(metric):
    model = paired(source=SOURCE[40:76], metric=metric)
    found = model.fit_predict(POOL[:36], pairs=np.arange(36))
    assert_array_equal(found, TRUTH[:36])


def test_blank_lines_are_neither_counted_nor_found():
    padded = FRAME.reindex(range(500))
    model = sharing().fit(padded)
    assert model.transduction_.sum() == model.transduction_[:400].sum() == 80
    assert model.predict_proba(padded[400:])[:, 1].max() < 0.05
