import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skpuot import PartialWPU, estimate_prior
from skpuot.datasets import make_pu_blobs
from skpuot.metrics import make_pu_scorer


def check(y, truth, rows):
    """Return the labels and the mask after these rows have been reviewed."""
    reviewed = np.isin(np.arange(len(y)), rows) & (y == 0)
    return np.where(reviewed, truth, y), reviewed


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("guide", [None, "auto"])
def test_the_plan_is_the_cheapest_that_agrees_with_the_reviews(guide, seed):
    X, y, truth = make_pu_blobs(8, 40, prior=0.3, separation=1, random_state=seed)
    labels, reviewed = check(y, truth, np.arange(0, 48, 3))
    model = PartialWPU(0.3, guide=guide).fit(X, labels, reviewed=reviewed)
    assert_array_equal(model.transduction_[reviewed], truth[reviewed])
    assert model.transduction_[y == 0].sum() == 12

    cost = cdist(X[y == 0], X[y == 1])
    cost -= 0 if guide is None else model.reward_[y == 0, None]
    rows, columns = np.kron(np.eye(40), np.ones(8)), np.tile(np.eye(8), 40)
    is_checked = reviewed[y == 0]
    oracle = linprog(
        cost.ravel(),
        rows,
        np.ones(40),
        np.vstack([columns, rows[is_checked]]),
        np.append(np.full(8, 12 / 8), truth[reviewed]),
    )
    assert_allclose(model.relaxed_cost_, oracle.fun / 40)
    assert_allclose(model.cost_, (model.plan_.toarray() * cost).sum())
    assert_allclose(40 * model.plan_.sum(axis=1)[is_checked], truth[reviewed])


def test_a_far_confirmed_row_is_positive_and_new_rows_keep_their_cut():
    X, y = [[0], [0.1], [0.2], [1], [1e6]], np.array([1, 0, 0, 0, 0])
    model = PartialWPU(0.5, guide=None).fit(
        X, [1, 0, 0, 0, 1], reviewed=[0, 1, 0, 0, 1]
    )
    assert_array_equal(model.transduction_, [1, 0, 1, 0, 1])
    assert_allclose(
        model.potentials_, PartialWPU(0.5, guide=None).fit(X, y).potentials_
    )


@pytest.mark.parametrize(("prior", "answer", "k"), [(0.1, 1, 6), (0.9, 0, 4)])
def test_reviews_overrule_a_prior_and_say_so(prior, answer, k):
    X, y = np.arange(12.0)[:, None], np.repeat([1, answer, 0], [2, 6, 4])
    model = PartialWPU(prior, guide=None)
    found = model.fit_predict(X, y, reviewed=np.repeat([0, 1, 0], [2, 6, 4]))
    assert found[2:].sum() == k
    assert model.prior_ == k / 10


@pytest.mark.parametrize("guide", [None, "auto"])
@pytest.mark.parametrize("n_hidden", [0, 12])
def test_a_pool_that_is_reviewed_whole_is_known(guide, n_hidden):
    X, y, truth = make_pu_blobs(20, 60, prior=0.2, separation=2, random_state=0)
    truth = truth if n_hidden else y
    model = PartialWPU(guide=guide).fit(X, truth, reviewed=y == 0)
    assert_array_equal(model.transduction_, truth)
    assert_allclose(model.prior_interval_, n_hidden / 60, atol=1e-6)


def test_top_rows_narrow_the_prior_without_passing_for_a_random_sample():
    X, y, truth = make_pu_blobs(40, 2000, prior=0.05, separation=2, random_state=0)
    scores = PartialWPU(0.05, guide="auto").fit(X, y).decision_function(X)
    labels, reviewed = check(y, truth, np.argsort(-scores)[:140])
    before, after = estimate_prior(X, y), estimate_prior(X, labels, reviewed=reviewed)
    assert truth[reviewed].mean() > 0.3
    assert after.low < 0.05 < after.high < 3 * after.low
    assert after.high / after.low < before.high / before.low / 2


def test_confirmed_rows_teach_the_guide_a_kind_that_p_lacks():
    rng = np.random.default_rng(0)
    kind = np.repeat([1, 1, 2, 0], [20, 30, 40, 400])
    X = rng.normal(size=(490, 3)) + 5 * np.eye(3)[kind] * (kind > 0)[:, None]
    y = (np.arange(490) < 20) * 1
    labels, reviewed = check(y, kind > 0, np.arange(50, 65))
    model = PartialWPU(70 / 470, guide="auto")
    assert model.fit_predict(X, y)[65:90].mean() < 0.5
    assert model.fit_predict(X, labels, reviewed=reviewed)[65:90].mean() > 0.8


@pytest.mark.parametrize("is_routed", [False, True])
def test_cross_validation_slices_the_mask_and_the_groups(is_routed):
    X, y, truth = make_pu_blobs(30, 120, separation=1, random_state=0)
    labels, reviewed = check(y, truth, np.arange(0, 150, 4))
    params = {"reviewed": pd.Series(reviewed), "groups": np.arange(150) // 2}
    with config_context(enable_metadata_routing=is_routed):
        model = PartialWPU(0.3, guide=None)
        if is_routed:
            model.set_fit_request(reviewed=True, groups=True)
        else:
            params = {f"partialwpu__{name}": value for name, value in params.items()}
        result = cross_validate(
            make_pipeline(StandardScaler(), model),
            X,
            labels,
            cv=2,
            scoring=make_pu_scorer() if is_routed else "accuracy",
            params=params,
            return_estimator=True,
            return_indices=True,
        )
    for fit, train in zip(result["estimator"], result["indices"]["train"], strict=True):
        checked = reviewed[train]
        assert_array_equal(fit[-1].transduction_[checked], truth[train][checked])
        assert fit[-1].plan_.shape[0] == (y[train] == 0).sum()


@pytest.mark.parametrize(
    ("reviewed", "message"),
    [([2], "mask with one value"), ([1, 0, 0], "no labeled"), ([0, 0, 2], "True or")],
)
def test_a_bad_mask_is_named(reviewed, message):
    with pytest.raises(ValueError, match=message):
        PartialWPU(0.5, guide=None).fit([[0], [1], [2]], [1, 0, 0], reviewed=reviewed)
