import numpy as np
import pytest
from numpy.testing import assert_allclose

from skpuot import BiasedPositivesWarning, PartialWPU, Review
from skpuot.datasets import make_pu_blobs
from skpuot.review._count._sampler import sample_posterior
from skpuot.review._log import strata_by_rank
from skpuot.review._suggestions import draw, inclusion_probabilities
from tests.review.conftest import FirstColumn

pytestmark = pytest.mark.filterwarnings("error")


def assert_close(estimates, truth, factor):
    counts = np.array([estimate.count for estimate in estimates])
    assert np.abs(np.log(counts / truth)).mean() < np.log(factor)
    assert np.mean([e.low <= truth <= e.high for e in estimates]) >= 0.75


def test_the_sampler_finds_a_normal_posterior():
    def log_likelihood(points):
        return -((points[:, 0] + points[:, 1] - 3) ** 2) / (2 * 0.01)

    points = sample_posterior(log_likelihood, (2000, 3), np.random.default_rng(0))
    direction = np.array([1.0, 1.0, 0.0])
    covariance = np.linalg.inv(np.eye(3) + np.outer(direction, direction) / 0.01)
    assert_allclose(points.mean(axis=0), covariance @ direction * 300, atol=0.1)
    assert_allclose(np.cov(points.T), covariance, atol=0.1)
    assert (points @ direction).std() == pytest.approx(0.1, rel=0.1)


@pytest.mark.parametrize(("n_rows", "n"), [(1, 1), (60, 5), (60, 50), (60, 60)])
def test_rows_are_drawn_with_their_stated_chances(n_rows, n):
    rng, strata = np.random.RandomState(0), strata_by_rank(np.arange(n_rows))
    chances = inclusion_probabilities(strata, n)
    draws = [draw(strata, n, rng) for _ in range(1000)]
    assert {len(set(ranks)) for ranks in draws} == {n}
    assert chances.sum() == pytest.approx(n)
    assert chances.min() > 0
    assert_allclose(np.bincount(np.ravel(draws)) / 1000, chances, atol=0.06)


@pytest.mark.parametrize(
    "rounds",
    [
        [("count", 100)],
        [("count", 25)] * 4,
        [("find", 100)],
        [("find", 60), ("count", 100)],
        [("count", 100), ("find", 60)],
        [("find", 20), ("count", 20)] * 4,
    ],
)
def test_any_mix_of_rounds_counts_well(search, rounds):
    estimates = []
    for seed in range(12):
        review, check = search(seed=seed, random_positives=True)
        for aim, n in rounds:
            check(review.suggest(n, aim=aim))
        estimates.append(review.estimate())
        assert estimates[-1].found == review.labels_.sum() <= estimates[-1].low
    assert_close(estimates, 100, 1.2)


def test_the_interval_closes_on_the_truth(search):
    review, check = search(gap=3)
    widths = []
    for n in (120, 500, 1380):
        estimate = review.estimate()
        widths.append(estimate.high - estimate.low)
        check(review.suggest(n))
    assert widths[0] > 1.3 * widths[1] > 3 * widths[2] > 0
    estimate = review.estimate()
    assert estimate.low == estimate.count == estimate.high == estimate.found == 100


def test_positives_of_the_users_choice_do_not_inflate_the_count(search):
    estimates = []
    for seed in range(8):
        review, check = search(seed=seed)
        check(review.suggest(100, aim="count"))
        check(np.arange(1900, 1950))
        estimates.append(review.estimate())
    assert_close(estimates, 100, 1.2)


def test_a_biased_p_is_set_aside(search):
    estimates, recalls = [], []
    for seed in range(8):
        review, check = search(300, 5000, 100, gap=1.8, lean=1.5, seed=seed)
        check(review.suggest(200, aim="count"))
        estimates.append(review.estimate())
        rows = review.shortlist(recall=0.9).index
        recalls.append((check.truth[rows].sum() + estimates[-1].found) / 300)
    assert_close(estimates, 300, 1.3)
    assert 0.85 < np.mean(recalls) < 0.97
    assert "The count rests on the reviews alone" in str(review.status())


def test_only_an_untrue_statement_about_p_is_warned_of(search):
    review, check = search(300, 5000, 100, gap=1.8, lean=1.5, random_positives=True)
    check(review.suggest(200, aim="count"))
    with pytest.warns(BiasedPositivesWarning, match="not a random sample"):
        assert_close([review.estimate()], 300, 1.3)
    with pytest.warns(BiasedPositivesWarning):
        rows = review.shortlist(recall=0.9).index
    assert check.truth[rows].sum() + review.labels_.sum() > 0.85 * 300


@pytest.mark.parametrize(("n_drawn", "lean"), [(0, 1.0), (30, 1.5)])
def test_obvious_known_positives_promise_no_recall_and_no_narrow_count(
    search, n_drawn, lean
):
    estimates = []
    for seed in range(6):
        settings = {"gap": 1.8, "lean": lean, "seed": seed, "prior": 0.02}
        review, check = search(300, 5000, 100, **settings)
        if n_drawn:
            check(review.suggest(n_drawn, aim="count"))
        estimates.append(review.estimate())
        advice = rf'suggest\({50 - n_drawn}, aim="count"\).*random_positives=True'
        with pytest.raises(ValueError, match=advice):
            review.shortlist(recall=0.9)
    assert sum(e.low <= 300 <= e.high for e in estimates) >= 5


def test_answers_imported_for_a_random_part_count_for_the_rest():
    estimates = []
    for seed in range(6):
        X, y, truth = make_pu_blobs(
            40, 1000, prior=0.1, separation=4, random_state=seed
        )
        rows = np.random.default_rng(seed).choice(np.flatnonzero(y == 0), 600, False)
        review = Review(PartialWPU(0.1, guide=None), X, y)
        review.record({row: truth[row] for row in rows})
        estimates.append(review.estimate())
    assert_close(estimates, 100, 1.08)


def test_imported_answers_that_favour_positives_are_no_random_part(search):
    estimates = []
    for seed in range(6):
        review, check = search(seed=seed)
        check(np.r_[:100, 1900:1960])
        check(review.suggest(100, aim="count"))
        estimates.append(review.estimate())
    assert_close(estimates, 100, 1.2)


def test_a_subset_may_be_richer_than_its_ranks(search):
    rich, poor = [], []
    for seed in range(8):
        review, check = search(200, gap=1, seed=seed)
        check(review.suggest(200, aim="count"))
        # A third of the negatives, and nine in ten of the positives.
        is_rich = np.isin(np.arange(2050), np.r_[:600, 1820:2000])
        rich.append(review.estimate(is_rich))
        poor.append(review.estimate(np.r_[600:1820]))
    assert_close(rich, 180, 1.35)
    assert_close(poor, 20, 2)


def test_drawn_rows_wait_for_their_answer(search):
    review, check = search()
    rows = review.suggest(40, aim="count")
    check(rows[:25])
    more = review.suggest(30, aim="count")
    assert list(more[:15]) == list(rows[25:])
    assert len({*rows, *more}) == 55
    check(more.drop(more[3]))
    assert list(review.suggest(1, aim="count")) == [more[3]]


def test_asking_changes_no_answer(search):
    (first, check_first), (second, check_second) = search(), search()
    check_first(first.suggest(50))
    check_second(second.suggest(50))
    estimate = first.estimate()
    first.shortlist(10), first.can_stop(), first.model_
    assert first.estimate() == estimate == second.estimate()
    assert first.suggest(9, aim="count").equals(second.suggest(9, aim="count"))


def test_answers_may_come_before_any_fit(search):
    review, check = search()
    check(np.arange(1880, 1920))
    assert_close([review.estimate()], 100, 2)


@pytest.mark.parametrize("n_known", [9, 30, 200])
def test_the_shortlist_reaches_its_recall_on_average(search, n_known):
    recalls = []
    for seed in range(150):
        review, check = search(100, 500, n_known, seed=seed, random_positives=True)
        recalls.append(check.truth[review.shortlist(recall=0.9).index].sum() / 100)
    assert np.mean(recalls) == pytest.approx(0.9, abs=0.015)


def test_too_few_known_positives_promise_no_recall(search):
    review, _ = search(100, 2000, 8, random_positives=True)
    with pytest.raises(ValueError, match=r"8 independent .* above 0\.889"):
        review.shortlist(recall=0.9)
    assert len(review.shortlist(recall=0.8)) < 1000


def test_p_is_placed_by_the_scores_that_are_fair_to_it():
    """Hidden positives get a lift that P's held-out margins lack, as from a guide."""

    class Lifted(FirstColumn):
        def _margin(self, X):
            return X.sum(axis=1)

    truth, estimates = np.repeat([False, True], [1850, 450]), []
    y = (np.arange(len(truth)) >= 2000).astype(int)
    for seed in range(4):
        X = np.c_[np.random.default_rng(seed).normal(3 * truth), truth & (y == 0)]
        review = Review(Lifted(0.1), X, y)
        review.record({row: truth[row] for row in review.suggest(100, aim="count")})
        estimates.append(review.estimate())
    assert_close(estimates, 150, 1.15)
