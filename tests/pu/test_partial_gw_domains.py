"""Shared columns under a shift, doubt, and reviews."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.datasets import load_digits, make_circles
from sklearn.model_selection import cross_validate

from skpuot import PartialGWPU, Review
from skpuot._graph import NeighborGraph
from skpuot.datasets import make_pu_blobs, make_pu_two_spaces
from skpuot.pu._gw._mixture import Component, LabelPosterior, Mixture, SampleAnswers
from skpuot.pu._gw._search import MultiStart

pytestmark = pytest.mark.filterwarnings("error")


def like_clouds(size=30):
    """Four copies of a cloud, of which shape cannot choose, and a fifth as P."""
    rng = np.random.default_rng(0)
    cloud = rng.normal(size=(size, 3))
    group = np.repeat(np.arange(4), size)
    return cloud[:, ::-1], np.tile(cloud, (4, 1)) + 12 * np.eye(4, 3)[group], group


P, U, GROUP = like_clouds()


def across(prior=0.25, **parameters):
    return PartialGWPU(prior, **({"positives": P, "n_init": 8} | parameters))


def stack(positives, pool):
    X = np.vstack([positives, pool])
    return X, 1 * (np.arange(len(X)) < len(positives))


def mask(n_rows, rows):
    return np.isin(np.arange(n_rows), rows)


def test_place_finds_a_class_that_has_moved_and_changed_shape():
    images, digits = load_digits(return_X_y=True)
    positives = images[400:][digits[400:] == 5][:50]
    # Fainter, and so a tighter cloud, on a grey ground.
    X, y = stack(0.6 * positives + 3, images[:400])
    truth = digits[:400] == 5
    model = PartialGWPU(truth.mean(), n_init=8).fit(X, y)
    assert model.transduction_[50:][truth].mean() > 0.9
    assert model.starts_["name"][model.best_start_] == "place"
    by_criterion = model.set_params(selection="criterion").fit(X, y)
    assert by_criterion.transduction_[50:][truth].mean() < 0.5
    assert by_criterion.best_start_ == by_criterion.starts_["criterion"].argmin()


def test_place_finds_a_class_in_the_middle_of_the_pool():
    rows, is_inner = make_circles((200, 100), noise=0.08, factor=0.4, random_state=0)
    known = np.flatnonzero(is_inner)[:40]
    y = 1 * mask(300, known)
    assert (
        PartialGWPU(60 / 260, n_init=4).fit_predict(rows, y) == is_inner
    ).mean() > 0.98


def test_shape_decides_when_stacked_positives_lie_far_from_everything():
    rng = np.random.default_rng(0)
    tight, wide = rng.normal(0, 1, (40, 2)), rng.normal(30, 3, (40, 2))
    X, y = stack(rng.normal(200, 1, (40, 2)), np.vstack([tight, wide]))
    model = PartialGWPU(0.5, n_init=4).fit(X, y)
    assert_array_equal(model.transduction_, np.arange(120) < 80)
    assert_array_equal(model.predict_proba(X).argmax(axis=1), model.transduction_)


def test_like_groups_share_the_probability():
    model = across().fit(U)
    chances = model.predict_proba(U)[:, 1]
    assert chances.mean() == pytest.approx(0.25, abs=0.02)
    assert chances.max() < 0.5
    assert model.threshold_ < 0.5
    assert_array_equal(chances > model.threshold_, model.predict(U))
    assert_array_equal(model.predict(U), model.transduction_)


def test_a_clear_match_is_sure():
    positives, pool, truth = make_pu_two_spaces(60, 240, prior=0.3, random_state=0)
    model = across(0.3, positives=positives).fit(pool)
    chances = model.predict_proba(pool)[:, 1]
    assert model.threshold_ == 0.5
    assert chances[truth == 1].mean() > 0.9 > 0.05 > chances[truth == 0].mean()


def test_an_isolated_group_of_the_right_size_is_in_doubt_if_it_is_not_shaped_like_p():
    rng = np.random.default_rng(0)
    pool = rng.normal(size=(240, 20))
    pool[:60] += 10
    model = across(positives=rng.exponential(size=(60, 1))).fit(pool)
    assert model.transduction_[:60].all()
    assert model.predict_proba(pool[:60])[:, 1].mean() < 0.7


def test_a_pool_with_no_groups_stays_near_the_prior():
    pool = np.random.default_rng(0).normal(size=(200, 20))
    model = across(0.1).fit(pool)
    assert model.predict_proba(pool)[model.transduction_ == 1, 1].mean() < 0.3


@pytest.mark.parametrize("selection", ["auto", "criterion", "loss"])
@pytest.mark.parametrize("group", range(4))
def test_one_confirmed_row_chooses_among_like_groups(group, selection):
    truth = 1 * (group == GROUP)
    central = truth.argmax() + np.linalg.norm(P, axis=1).argmin()
    model = across(selection=selection).fit(U, truth, reviewed=mask(120, central))
    assert_array_equal(model.transduction_, truth)
    assert_allclose(model.plan_.sum(axis=1), truth / 120, atol=1e-12)
    assert_array_equal(model.starts_["selection"][model.best_start_], truth)


def test_refuted_rows_leave_the_last_group():
    reviewed = mask(120, [0, 1, 30, 31, 90, 91])
    found = across().fit_predict(U, np.zeros(120), reviewed=reviewed)
    assert_array_equal(found, GROUP == 2)


def test_reviews_teach_a_group_that_no_start_has():
    # The positives are two half-sized clouds, far from each other.
    pool = np.random.default_rng(0).normal(size=(160, 2))
    cloud = np.arange(160) % 8
    pool[:, 0] += 10 * cloud
    truth = np.isin(cloud, (1, 6))
    model = across(init="barycenter", n_init=4)
    assert (model.fit(pool).starts_["selection"] @ (1 * truth)).max() <= 25
    assert_array_equal(
        model.fit_predict(pool, truth, reviewed=np.arange(160) < 16), truth
    )


@pytest.mark.parametrize("max_samples", [2000, 40])
@pytest.mark.parametrize("is_stacked", [False, True])
@pytest.mark.parametrize(
    ("n_confirmed", "n_refuted", "n_found"),
    [(5, 5, 30), (30, 0, 30), (45, 5, 45), (2, 100, 20), (0, 120, 0), (20, 100, 20)],
)
def test_reviews_always_hold_and_count_towards_k(
    n_confirmed, n_refuted, n_found, is_stacked, max_samples
):
    order = np.random.default_rng(0).permutation(120)
    labels = mask(120, order[:n_confirmed])
    reviewed = mask(120, order[: n_confirmed + n_refuted])
    model = across(max_samples=max_samples, n_init=2)
    if is_stacked:
        y, marks = np.append(np.ones(30), labels), np.append(np.zeros(30), reviewed)
        model.set_params(positives=None).fit(np.vstack([P, U]), y, reviewed=marks)
    else:
        model.fit(U, labels, reviewed=reviewed)
    found = model.transduction_[-120:]
    assert_array_equal(found[reviewed], labels[reviewed])
    assert found.sum() == n_found
    assert_allclose(model.plan_.sum(axis=1), found / 120, atol=1e-12)
    assert np.isfinite(model.predict_proba(U)).all()
    assert model.prior_ == 0.25


def test_a_review_outside_the_sample_counts():
    positives, pool, group = like_clouds(500)
    model = across(positives=positives, max_samples=100).fit(pool)
    wanted = (group[model.transduction_ == 1][0] + 1) % 4
    unseen = ~np.isin(np.arange(2000), model._sample)
    rows = np.flatnonzero(unseen & (group == wanted))[:3]
    found = model.fit_predict(pool, np.ones(2000), reviewed=mask(2000, rows))
    assert found[group == wanted].mean() > 0.98


def test_a_confirmed_row_very_far_away_teaches_nothing():
    positives, pool, truth = make_pu_two_spaces(40, 100, prior=0.3, random_state=0)
    pool = np.vstack([pool, [1e16, 0]])
    model = across(31 / 101, positives=positives)
    model.fit(pool, np.ones(101), reviewed=mask(101, 100))
    assert_array_equal(model.transduction_, np.append(truth, 1))
    assert_allclose(model.plan_.sum(axis=1), model.transduction_ / 101, atol=1e-12)


@pytest.mark.parametrize(
    "y",
    [
        np.where(np.arange(120) < 62, GROUP == 2, np.nan),
        pd.Series(GROUP == 2, dtype="boolean").where(np.arange(120) < 62),
        [*np.where(GROUP[:62] == 2, 1, -1), *[None] * 58],
    ],
    ids=["nan", "nullable", "signs"],
)
def test_y_is_read_only_where_reviewed(y):
    found = across().fit_predict(U, y, reviewed=mask(120, [0, 60, 61]))
    assert_array_equal(found, GROUP == 2)


@pytest.mark.parametrize(
    ("y", "reviewed", "message"),
    [
        (None, mask(120, 0), "y needs a value for each"),
        ([1], mask(120, 0), "y needs a value for each"),
        (np.full(120, np.nan), mask(120, 0), r"1 or 0 in every reviewed row.*nan"),
        (GROUP, mask(120, 119), r"1 or 0 in every reviewed row.*\[3\]"),
        (GROUP == 0, [0, 5], "not a list of rows"),
    ],
)
def test_bad_reviews(y, reviewed, message):
    with pytest.raises(ValueError, match=message):
        across().fit(U, y, reviewed=reviewed)


def test_stacked_reviews_need_some_p():
    X, y = stack(P, U)
    with pytest.raises(ValueError, match="leaves no labeled positives"):
        PartialGWPU().fit(X, y, reviewed=y == 1)


def test_cross_validation_slices_the_mask():
    X, y, truth = make_pu_blobs(30, 120, prior=0.3, random_state=0)
    reviewed = mask(150, np.flatnonzero(y == 0)[::10])
    y = np.where(reviewed, truth, y)
    results = cross_validate(
        PartialGWPU(0.3, n_init=2),
        X,
        y,
        params={"reviewed": reviewed},
        cv=2,
        scoring="accuracy",
        return_estimator=True,
        return_indices=True,
    )
    for model, rows in zip(
        results["estimator"], results["indices"]["train"], strict=True
    ):
        assert model.plan_.shape[1] == np.sum((y == 1)[rows] & ~reviewed[rows])


@pytest.mark.parametrize("max_samples", [2000, 60])
def test_refit_equals_fit_and_solves_no_start(max_samples, monkeypatch):
    y, reviewed = GROUP == 1, mask(120, [3, 33, 34, 70])
    model = across(max_samples=max_samples, random_state=np.random.RandomState(1))
    expected = clone(model).fit(U, y, reviewed=reviewed)
    first = clone(model)._refit(U, np.zeros(120))
    before = first.predict_proba(U)
    reloaded = pickle.loads(pickle.dumps(model.fit(U))).set_params(
        random_state=np.random.RandomState(1)
    )
    refits = [reloaded._refit(U, y, reviewed=reviewed)]
    monkeypatch.delattr(MultiStart, "run")
    refits.append(first._refit(U, y, reviewed=reviewed))
    for refitted in refits:
        assert_allclose(refitted.predict_proba(U), expected.predict_proba(U))
        assert_allclose(refitted.plan_.toarray(), expected.plan_.toarray())
    assert_array_equal(first.predict_proba(U), before)


@pytest.mark.parametrize("group", range(4))
def test_a_batch_of_suggestions_visits_every_group(group):
    review = Review(across(), U)
    rows = review.suggest(4)
    assert sorted(GROUP[rows]) == [0, 1, 2, 3]
    review.record({row: GROUP[row] == group for row in rows})
    assert_array_equal(review.model_.transduction_, group == GROUP)


def test_later_suggestions_read_down_the_list():
    X, y, truth = make_pu_blobs(30, 200, prior=0.3, random_state=0)
    review = Review(PartialGWPU(0.3, n_init=2), X, y)
    rows = review.suggest(500)
    assert sorted(rows) == np.flatnonzero(y == 0).tolist()
    review.record({row: truth[row] for row in rows[:30]})
    assert_array_equal(review.suggest(10), review.shortlist(10).index)


def test_posterior_is_that_of_a_mixture_of_gaussian_processes():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40, 2))
    graph = NeighborGraph(cdist(points, points), 10)
    mixture = Mixture.on(
        graph, [Component(None, rng.random(40), w) for w in (0.3, 0.7)]
    )
    kernel = np.linalg.matrix_power(graph.walk.toarray(), 20) / graph.degrees
    kernel *= mixture.variance / np.diag(kernel).mean()

    # Row 7 is answered twice.
    rows, labels = [2, 7, 7, 30], np.array([1.0, 0, 1, 0])
    seen = kernel[np.ix_(rows, rows)] + mixture.noise * np.eye(4)
    weights = mixture.weights * [
        multivariate_normal(mean[rows], seen).pdf(labels) for mean in mixture.means.T
    ]
    errors = labels[:, None] - mixture.means[rows]
    means = mixture.means + kernel[:, rows] @ np.linalg.solve(seen, errors)
    answers = SampleAnswers(np.array(rows), labels == 1, np.zeros(4))
    posterior = LabelPosterior(mixture, answers)
    assert_allclose(posterior.scores, means @ weights / weights.sum(), atol=1e-4)
    for i, row in enumerate(rows):
        others = SampleAnswers(*(field[answers.rows != row] for field in answers))
        held_out = LabelPosterior(mixture, others).scores[row]
        assert posterior.held_out_scores()[i] == pytest.approx(held_out)


def test_reviews_that_contradict_the_groups_lower_the_probabilities():
    # The labels have nothing to do with the clouds.
    labels = np.random.default_rng(0).permutation(120) < 30
    model = across().fit(U, labels, reviewed=np.arange(120) % 4 == 0)
    is_flagged = (model.transduction_ == 1) & (np.arange(120) % 4 != 0)
    assert model.predict_proba(U)[is_flagged, 1].mean() < 0.45


def overlapping(shift):
    """Return the flagged rows' mean probability and their precision."""
    rows, truth = np.random.default_rng(0).normal(size=(700, 5)), np.arange(700) < 250
    rows[truth, 0] += 1
    rows[:100, 1] += shift
    model = PartialGWPU(0.25, n_init=2).fit(rows, np.arange(700) < 100)
    is_flagged = (model.transduction_ == 1) & (np.arange(700) >= 100)
    return model.predict_proba(rows[is_flagged])[:, 1].mean(), truth[is_flagged].mean()


def test_held_out_positives_give_the_precision_where_classes_overlap():
    probability, precision = overlapping(shift=0)
    assert probability == pytest.approx(precision, abs=0.1)


def test_positives_beyond_the_pools_edge_do_not_make_it_sure():
    assert overlapping(shift=2)[0] < 0.6


def test_the_prior_of_a_stacked_p_is_estimated_unless_p_has_shifted():
    X, y, truth = make_pu_blobs(100, 1000, prior=0.05, separation=6, random_state=0)
    model = PartialGWPU(n_init=2).fit(X, y)
    assert model.prior_ == pytest.approx(0.05, abs=0.015)
    assert (model.transduction_ == truth).mean() > 0.98
    with pytest.raises(ValueError, match="prior cannot be estimated"):
        model.fit(X + 1.5 * y[:, None], y)
    with pytest.raises(ValueError, match=r"prior cannot be estimated.*precomputed"):
        model.set_params(metric="precomputed").fit(cdist(X, X), y)
