"""Several kinds in one pool: the plan, the shares, the labels and bad input."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from skpuot import MultiPartialWPU, PartialWPU, TableEncoder
from skpuot._utils import read_data
from skpuot.datasets import make_pu_blobs
from skpuot.pu._geometry import PriorPosterior, share_out
from skpuot.pu._kinds import KindTransport, joint_posteriors
from skpuot.pu._w import Problem
from tests.pu.checks import expected_failures


def make_kinds(sizes=(60, 30, 15), n_none=200, n_examples=(5, 5, 5), seed=0):
    """Shuffled clusters; what is none of the kinds has two of its own."""
    rng = np.random.default_rng(seed)
    known = np.arange(len(sizes)).repeat(n_examples)
    truth = np.r_[known, np.arange(len(sizes)).repeat(sizes), np.full(n_none, -1)]
    cluster = np.where(truth < 0, rng.integers(-2, 0, len(truth)), truth)
    X = rng.normal(size=(len(truth), 8)) + 6 * np.eye(8)[cluster]
    y = np.r_[known, np.full(len(truth) - len(known), -1)]
    rows = rng.permutation(len(y))
    return X[rows], y[rows], truth[rows]


X, Y, TRUTH = make_kinds()
SHARES = {0: 60 / 305, 1: 30 / 305, 2: 15 / 305}
NAMES = np.array(["ant", "bee", "wasp", None], dtype=object)


@pytest.fixture(scope="module")
def fitted():
    return MultiPartialWPU().fit(X, Y)


def least_cost(costs, capacities):
    n_u, n_p = costs.shape
    return linprog(
        costs.ravel(),
        A_ub=np.kron(np.eye(n_u), np.ones(n_p)),
        b_ub=np.full(n_u, 1 / n_u),
        A_eq=np.tile(np.eye(n_p), n_u),
        b_eq=capacities,
    ).fun


@pytest.mark.parametrize("seed", range(6))
def test_the_plan_costs_what_a_linear_program_does(seed):
    rng = np.random.default_rng(seed)
    points, y = rng.normal(size=(36, 2)), np.r_[0, 0, 0, 1, 1, 2, np.full(30, -1)]
    distances, counts = cdist(points, points), rng.integers(1, 10, 3)
    model = MultiPartialWPU(dict(enumerate(counts / 30)), metric="precomputed")
    plan, costs = model.fit(distances, y).plan_.toarray(), distances[6:, :6]
    capacities = (counts / 30 / [3, 2, 1])[y[:6]]
    np.testing.assert_allclose(plan.sum(axis=0), capacities)
    assert np.sum(plan * costs) == pytest.approx(least_cost(costs, capacities))
    assert np.bincount(model.transduction_[6:] + 1)[1:].tolist() == counts.tolist()


@pytest.mark.parametrize("n_u", [30, 400])
def test_the_plan_is_optimal_under_a_reward_for_each_kind(n_u):
    rng, y = np.random.default_rng(0), np.r_[0, 1, 0, 1, 2, 0, np.full(n_u, -1)]
    points, rewards = rng.normal(size=(len(y), 3)), rng.normal(size=(len(y), 3))
    data = read_data(PartialWPU(), points, y >= 0, None, True)
    priors = np.array([0.2, 0.1, 0.3])
    plan = KindTransport(
        Problem(data, PartialWPU().get_params()), y, priors, rewards
    ).plan
    costs = cdist(points[6:], points[:6]) - rewards[6:, y[:6]]
    expected = least_cost(costs, (priors / [3, 2, 1])[y[:6]])
    assert np.sum(plan.toarray() * costs) == pytest.approx(expected)


@pytest.mark.parametrize("masses", [[0.31], [0.2, 0.11, 0.4]])
def test_the_nodes_are_shared_out_at_the_highest_score(masses):
    scores = np.random.default_rng(0).normal(size=(40, len(masses)))
    plan, margins = share_out(scores, np.full(40, 1 / 40), np.array(masses))
    assert np.sum(plan * scores) == pytest.approx(-least_cost(-scores, masses))
    assert (margins[plan > 1e-9] > -1e-9).all()


def test_kinds_and_shares_are_found_with_no_setting(fitted):
    assert f1_score(TRUTH, fitted.transduction_, average="macro") > 0.95
    for kind, share in SHARES.items():
        low, high = fitted.prior_intervals_[kind]
        assert low <= share <= high
        assert fitted.priors_[kind] == pytest.approx(share, rel=0.15)
    assert fitted.plan_.shape == (305, 15)


def test_new_rows_get_a_kind_and_chances_each_alone(fitted):
    X_new, _, truth = make_kinds(seed=1)
    chances = fitted.predict_proba(X_new)
    assert f1_score(truth, fitted.predict(X_new), average="macro") > 0.9
    assert np.mean(fitted.classes_[chances.argmax(axis=1)] == truth) > 0.93
    assert chances.min() >= 0
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    stored = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_allclose(stored.predict_proba(X_new[:1]), chances[:1], atol=1e-6)
    assert fitted.predict_proba(X_new[:0]).shape == (0, 4)


def test_an_absent_kind_gets_a_share_near_zero():
    model = MultiPartialWPU().fit(*make_kinds((60, 0, 30))[:2])
    assert model.priors_[1] < 0.01
    assert model.priors_[0] == pytest.approx(60 / 290, rel=0.15)


def test_a_kind_with_one_example_is_found():
    points, y, truth = make_kinds(n_examples=(5, 1, 5))
    for priors in SHARES, "auto":
        found = MultiPartialWPU(priors).fit_predict(points, y)
        assert f1_score(truth == 1, found == 1) > 0.85


def test_a_kind_with_one_example_outlasts_thousands_of_another():
    points, y, truth = make_kinds((40, 40), 100, (2600, 1))
    found = MultiPartialWPU({0: 40 / 180, 1: 40 / 180}).fit_predict(points, y)
    assert f1_score(truth == 1, found == 1) > 0.85


def test_many_kinds_with_one_example_each_are_found_with_no_warning():
    truth = np.tile(np.arange(24), 5)
    points = 8 * np.eye(24)[truth] + np.random.default_rng(0).normal(size=(120, 24)) / 2
    y = np.where(np.arange(120) < 24, truth, -1)
    found = MultiPartialWPU(dict.fromkeys(range(24), 1 / 24)).fit_predict(points, y)
    assert np.mean(found == truth) > 0.95


def test_shares_leave_room_for_each_other():
    priors = np.linspace(0.0005, 0.9995, 1000)
    flat = PriorPosterior(priors, np.full(1000, 1e-3))
    # Three flat shares that sum to at most one are Dirichlet, each with mean 1 / 4.
    for shares, chances in joint_posteriors([flat] * 3):
        assert shares @ chances == pytest.approx(0.25, abs=0.005)


def test_the_kinds_may_fill_the_pool():
    points, y, truth = make_kinds((21, 21), 0, (4, 4))
    assert (MultiPartialWPU({0: 0.5, 1: 0.5}).fit_predict(points, y) == truth).all()
    assert sum(MultiPartialWPU().fit(points, y).priors_.values()) <= 1


@pytest.mark.parametrize("prior", ["auto", 0.2])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_one_kind_is_partial_w(prior, metric):
    points, y, _ = make_pu_blobs(15, 200, prior=0.2, separation=2.5, random_state=0)
    single = PartialWPU(prior, metric=metric).fit(points, y)
    priors = prior if prior == "auto" else {1: prior}
    model = MultiPartialWPU(priors, unlabeled=0, metric=metric).fit(points, y)
    assert model.priors_[1] == pytest.approx(single.prior_)
    assert model.prior_intervals_[1] == pytest.approx(single.prior_interval_)
    np.testing.assert_array_equal(model.transduction_, single.transduction_)
    new = points + 0.1
    np.testing.assert_array_equal(model.predict(new), single.predict(new))
    np.testing.assert_allclose(model.predict_proba(new), single.predict_proba(new))


@pytest.mark.parametrize(
    ("y", "unlabeled", "classes"),
    [
        (NAMES[Y].tolist(), -1, [-1, "ant", "bee", "wasp"]),
        (pd.Series(NAMES[Y], dtype="category"), "cow", ["ant", "bee", "cow", "wasp"]),
        (pd.Series(NAMES[Y], dtype="string"), None, [None, "ant", "bee", "wasp"]),
        (np.array(["ant", "bee", "wasp", -1])[Y], -1, ["-1", "ant", "bee", "wasp"]),
        (np.where(Y < 0, np.nan, Y), -1, [-1, 0, 1, 2]),
        (pd.Series(Y, dtype="Int64").mask(Y < 0), -1, [-1, 0, 1, 2]),
        (np.where(Y < 0, 9, Y).astype(np.uint8), 9, [0, 1, 2, 9]),
    ],
)
def test_labels_in_any_spelling_find_the_same_rows(fitted, y, unlabeled, classes):
    model = MultiPartialWPU(unlabeled=unlabeled).fit(X, y)
    assert model.classes_.tolist() == classes
    kinds = list(model.priors_)
    spelled = [*kinds, *(name for name in classes if name not in kinds)]
    assert model.transduction_.tolist() == [spelled[i] for i in fitted.transduction_]
    places = [classes.index(spelled[i]) for i in fitted.classes_]
    np.testing.assert_allclose(
        model.predict_proba(X)[:, places], fitted.predict_proba(X)
    )
    assert model.score(X, y) == fitted.score(X, Y)


def test_the_order_of_rows_and_sparse_input_change_nothing(fitted):
    rows = np.random.default_rng(0).permutation(len(Y))
    found = MultiPartialWPU().fit_predict(X[rows], Y[rows])
    np.testing.assert_array_equal(found, fitted.transduction_[rows])
    model = MultiPartialWPU(SHARES).fit(sparse.csr_array(X), Y)
    assert np.mean(model.transduction_ == TRUTH) > 0.98
    assert np.mean(model.predict(sparse.csr_array(X)) == TRUTH) > 0.95


def test_a_search_behind_the_encoder_picks_the_true_shares():
    frame = pd.DataFrame(X).add_prefix("x").assign(town=list("ab") * 160)
    y, names = pd.Series(NAMES[Y]).fillna("none"), NAMES[:3]
    grid = [
        {name: factor * SHARES[kind] for kind, name in enumerate(names)}
        for factor in (0.2, 1, 2.5)
    ]
    pipeline = make_pipeline(TableEncoder(), MultiPartialWPU(unlabeled="none"))
    search = GridSearchCV(pipeline, {"multipartialwpu__priors": grid}, cv=2)
    assert search.fit(frame, y).best_index_ == 1


def test_the_score_is_one_for_perfect_labels_and_zero_for_none(fitted):
    assert fitted.score(X, fitted.predict(X)) == pytest.approx(1, abs=0.01)
    assert fitted.score(np.tile(X[TRUTH < 0][0], (len(Y), 1)), Y) == 0


@pytest.mark.parametrize("priors", ["auto", {"ant": 0.5, "bee": 0.3, "wasp": 0.2}])
def test_a_row_with_no_value_is_none_of_the_kinds(priors):
    frame, y = (
        pd.DataFrame(X).reindex(range(325)),
        pd.Series(NAMES[Y]).reindex(range(325)),
    )
    pipeline = make_pipeline(TableEncoder(), MultiPartialWPU(priors)).fit(frame, y)
    assert set(pipeline[-1].transduction_[320:]) == {-1}
    assert set(pipeline.predict(frame)[320:]) == {-1}


@pytest.mark.parametrize("is_marked", [Y >= 0, Y == 1], ids=["all kinds", "one kind"])
def test_a_column_that_gives_the_label_away_is_refused(is_marked):
    frame = pd.DataFrame(X).add_prefix("x").assign(checked=is_marked.astype(float))
    with pytest.raises(ValueError, match=r"drop\(columns=\['checked'\]\)"):
        MultiPartialWPU().fit(frame, Y)


def test_a_column_that_only_an_absent_kind_has_is_no_leak():
    points, y, _ = make_kinds((60, 0, 30))
    assert MultiPartialWPU().fit(np.c_[points, y == 1], y).priors_[1] < 0.01


def test_labels_in_another_order_than_the_rows_are_refused(fitted):
    frame, shuffled = pd.DataFrame(X), pd.Series(Y).sample(frac=1, random_state=0)
    for method in MultiPartialWPU().fit, fitted.score:
        with pytest.raises(ValueError, match="y has the index of X in another order"):
            method(frame, shuffled)


@pytest.mark.parametrize(
    ("params", "y", "message"),
    [
        ({"priors": {0: 0.5, 1: 0.4, 2: 0.3}}, Y, "sum to 1.2, above 1"),
        ({"priors": SHARES | {"moth": 0.1}}, Y, r"share for \['moth'\].*\[0, 1, 2\]"),
        ({"priors": {0: 0.1}}, Y, r"no share for \[1, 2\]"),
        ({"priors": SHARES | {1: 30}}, Y, r"priors\[1\]"),
        ({"priors": 0.3}, Y, "a dict from each kind"),
        ({}, Y + 1, "no unlabeled row.*unlabeled=0"),
        ({}, np.full(320, -1), "no example of any kind"),
        ({}, np.where(Y < 0, -1, Y / 3), "continuous"),
        ({}, np.array(["ant", "Ant ", "bee", None])[Y], "two ways"),
        ({}, np.array(["ant", 1, "bee", None], dtype=object)[Y], "mixes text"),
        ({}, Y[1:], "inconsistent numbers"),
        ({"unlabeled": [0, -1]}, Y, "one label"),
    ],
)
def test_bad_input_is_named(params, y, message):
    with pytest.raises(ValueError, match=message):
        MultiPartialWPU(**params).fit(X, y)


def expected(estimator):
    return expected_failures(estimator) | {
        "check_classifiers_classes": "Its text labels leave no row unlabeled."
    }


@parametrize_with_checks(
    [MultiPartialWPU(unlabeled=1)], expected_failed_checks=expected
)
def test_estimator_checks(estimator, check):
    check(estimator)
