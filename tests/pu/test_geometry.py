"""The pool's graph: where it helps, where it stays out, and what it must not change."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import mannwhitneyu, norm
from sklearn.datasets import load_digits, make_moons
from sklearn.metrics import average_precision_score, f1_score

from skpuot import PartialWPU, StackedRanker, estimate_prior
from skpuot._utils import read_data
from skpuot.pu._geometry import learn_geometry
from skpuot.pu._geometry._clusters import _likeness
from skpuot.pu._geometry._diffusion import Diffusion
from skpuot.ranking import Effort, learn_stack

DIGITS, NAMES = load_digits(return_X_y=True)


def first(truth, n=5):
    return (truth & (truth.cumsum() <= n)).astype(int)


def five_of_a_digit(digit=4, n_rows=700):
    rows = np.random.default_rng(0).permutation(len(NAMES))
    truth = NAMES[rows] == digit
    X, new = DIGITS[rows[:n_rows]], (DIGITS[rows[n_rows:]], truth[n_rows:])
    return X, first(truth[:n_rows]), truth[:n_rows], new


def clusters(n_rows=800, n_clusters=8, n_columns=30):
    rng = np.random.default_rng(0)
    kinds = np.arange(n_rows) % n_clusters
    return rng.normal(size=(n_rows, n_columns)) + 8 * np.eye(n_columns)[kinds], kinds


def geometry_of(X, y, groups=None):
    data = read_data(StackedRanker(), X, y, None, None, groups)
    return learn_geometry([learn_stack(data, Effort(0))])


def test_five_examples_find_and_count_a_digit_in_the_pool_and_in_new_rows():
    X, y, truth, (X_new, is_new_positive) = five_of_a_digit()
    model, in_pool = PartialWPU().fit(X, y), y == 0
    assert f1_score(truth[in_pool], model.transduction_[in_pool]) > 0.9
    assert model.prior_interval_[0] < truth[in_pool].mean() < model.prior_interval_[1]
    assert f1_score(is_new_positive, model.predict(X_new)) > 0.85
    assert estimate_prior(X, y).prior == model.prior_


def test_the_ranking_follows_a_shape_that_five_examples_do_not_cover():
    X, truth = make_moons(900, noise=0.05, random_state=0)
    y = first((truth == 1) & (X[:, 0] > 1.2))
    X_new, of_new = make_moons(300, noise=0.05, random_state=1)
    plain, guided = (
        average_precision_score(of_new, model.fit(X, y).decision_function(X_new))
        for model in (StackedRanker(), PartialWPU(0.5))
    )
    assert guided > 0.98 > plain + 0.03


def test_examples_from_another_collection_count_the_cluster_beside_them():
    X, kinds = clusters()
    y = first(kinds == 0, 10)
    X[y == 1, 10:20] += 1.5
    model = PartialWPU().fit(X, y)
    assert f1_score(kinds[y == 0] == 0, model.transduction_[y == 0]) > 0.9
    assert model.prior_interval_[0] < 90 / 790 < model.prior_interval_[1]


def test_examples_of_an_absent_kind_claim_no_cluster():
    X, kinds = clusters()
    y = first(kinds == 0, 10)
    is_kept = (y == 1) | (kinds > 0)
    assert estimate_prior(X[is_kept], y[is_kept]).prior < 0.01


def test_positives_that_are_a_part_of_a_cluster_are_not_counted_as_all_of_it():
    X, kinds = clusters(2000, 4, 8)
    truth = (kinds == 0) & (np.arange(2000) < 600)
    X[truth, 6] += 3
    y = first(truth, 70)
    assert estimate_prior(X, y).prior < 2 * truth[y == 0].mean()


def test_the_interval_allows_for_positives_that_are_a_part_of_a_category():
    rng, category = np.random.default_rng(0), np.arange(2000) % 4
    numbers = rng.normal(size=(2000, 6))
    truth = (category == 0) & (numbers[:, 0] > 0.85)
    y = first(truth, 25)
    estimate = estimate_prior(np.column_stack([numbers, 10 * np.eye(4)[category]]), y)
    assert estimate.low < truth[y == 0].mean() < estimate.high


def test_a_cut_is_as_like_p_as_a_rank_test_says():
    rng = np.random.default_rng(0)
    of_nodes, of_known = rng.normal(size=200), rng.normal(0.6, size=20)
    diffusion = Diffusion(np.ones(20), *[of_nodes] * 3, of_known, of_known)
    test = mannwhitneyu(of_known, of_nodes[:150], False, "greater", method="asymptotic")
    found = _likeness(diffusion, np.arange(200))[149]
    assert np.sqrt(-2 * np.log(found)) == pytest.approx(norm.isf(test.pvalue), rel=0.01)


def test_the_graph_has_no_weight_where_one_column_among_many_tells():
    X = np.random.default_rng(0).uniform(size=(1200, 25))
    assert geometry_of(X, first(X[:, 0] > 0.92, 40)).weight == 0


def test_no_link_or_tie_stays_within_a_group():
    X, y, _, _ = five_of_a_digit(n_rows=200)
    X, groups = X.repeat(3, axis=0), np.arange(200).repeat(3)
    X = X + np.random.default_rng(0).normal(size=X.shape)
    data = read_data(StackedRanker(), X, y.repeat(3), None, None, groups)
    stack = learn_stack(data, Effort(0))
    pool, of_sample = learn_geometry([stack]).pool, groups[stack.training.sample.rows]
    for rows, links in (pool.nodes, pool.neighbors), (pool.known, pool.ties):
        start, end = links.nonzero()
        assert len(start) == 10 * len(rows)
        assert (of_sample[rows[start]] != of_sample[pool.nodes[end]]).all()


@pytest.mark.parametrize("change", ["rows", "columns", "unit", "sparse"])
def test_the_same_rows_are_found_however_they_are_given(change):
    X, y, _, _ = five_of_a_digit(n_rows=400)
    rng, rows = np.random.default_rng(0), np.arange(400)
    if change == "rows":
        rows = rng.permutation(400)
    other = {
        "rows": X[rows],
        "columns": X[:, rng.permutation(64)],
        "unit": X * 1e-9,
        "sparse": sparse.csr_array(X),
    }[change]
    expected, found = PartialWPU().fit(X, y), PartialWPU().fit(other, y[rows])
    exact = change in ("rows", "unit")
    assert found.prior_ == pytest.approx(expected.prior_, rel=1e-6 if exact else 0.1)
    # The trees draw columns by position, so only some changes leave every row alone.
    differ = np.mean(found.transduction_ != expected.transduction_[rows])
    assert differ <= (0 if exact else 0.02)


def test_a_new_row_is_scored_alone_and_by_a_stored_model():
    X, y, _, (X_new, _) = five_of_a_digit(n_rows=400)
    model = PartialWPU().fit(X, y)
    stored = pickle.loads(pickle.dumps(model))
    alone = [stored.decision_function(row[None])[0] for row in X_new[:5]]
    np.testing.assert_allclose(alone, model.decision_function(X_new)[:5], rtol=1e-5)


def test_a_cluster_too_rare_for_a_random_part_of_the_pool_is_still_counted():
    X, kinds = clusters(9000, 6, 10)
    X[(kinds == 0) & (np.arange(9000) >= 240)] += 8 * np.eye(10)[7]
    truth = (kinds == 0) & (np.arange(9000) < 240)
    geometry = geometry_of(X, first(truth))
    assert geometry.pool.shares.sum() < 0.25
    assert geometry.counts[0].median * 8995 == pytest.approx(35, rel=0.2)
