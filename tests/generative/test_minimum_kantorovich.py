import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.utils.estimator_checks import parametrize_with_checks

from skpuot.generative import MinimumKantorovich
from skpuot.generative._families import check_family
from skpuot.generative._family_fit import FamilyLoss
from skpuot.solvers._measures._support import check_support

LINE = np.arange(40.0)[:, None]


def triangle(params, points):
    return np.maximum(params[1] - abs(points[:, 0] - params[0]), 0)


def poisson(params, points):
    return stats.poisson.pmf(points[:, 0], params[0])


def normal(mean, deviation):
    return stats.norm.pdf(LINE.T, mean, deviation)


# The checks' data has rows of zeros.
@parametrize_with_checks([MinimumKantorovich(on_empty="uniform", tol=1e-2)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("bounds", [None, [(0, 39), (1, None)]])
def test_a_start_whose_support_misses_the_data(bounds):
    data, start = triangle([30.3, 6.5], LINE), [5, 3]
    assert data @ triangle(start, LINE) == 0
    model = MinimumKantorovich(family=triangle, init=start, bounds=bounds).fit([data])
    assert model.converged_
    assert_allclose(model.params_, [30.3, 6.5], atol=0.01)
    assert_allclose(model.histogram_, data / data.sum(), atol=1e-3)
    assert np.all(np.diff(model.loss_curve_) <= 1e-9)


@pytest.mark.parametrize("init", [None, [3, 1], [-50, 1], [20, 40]])
def test_a_gaussian_cut_off_by_the_edge(init):
    model = MinimumKantorovich(init=init).fit(normal(35, 4))
    assert_allclose(model.params_, [35, 4], atol=0.02)


@pytest.mark.parametrize(("unit", "origin"), [(1e-12, 0), (1e12, 0), (1, 1e6)])
def test_units_and_origin_do_not_matter(unit, origin):
    model = MinimumKantorovich(LINE * unit + origin, init=[10 * unit + origin, unit])
    params = model.fit(normal(25, 3)).params_
    assert_allclose((params - [origin, 0]) / unit, [25, 3], atol=0.01)


def test_a_gaussian_on_a_grid():
    image = np.outer(normal(11, 1.5)[0, :16], normal(8, 2)[0, :14])
    model = MinimumKantorovich((16, 14), init=[2, 2, 1, 1]).fit([image.ravel()])
    assert_allclose(model.params_, [11, 8, 1.5, 2], atol=0.01)
    assert model.sample(3).shape == (3, 2)


def test_observations_counts_and_weights_agree():
    draws = np.random.default_rng(0).poisson(12, 2000)
    counts = np.bincount(draws, minlength=40)
    model = MinimumKantorovich(family=poisson, init=9, bounds=[(0.1, None)])
    rate = model.fit([counts]).params_
    assert rate == pytest.approx(12, abs=0.2)
    one_hot = sparse.eye_array(40, format="csr")
    assert_allclose(model.fit(one_hot[draws]).params_, rate)
    assert_allclose(model.fit(one_hot, sample_weight=counts).params_, rate)
    assert_allclose(model.fit(pd.DataFrame([counts], dtype="Int64")).params_, rate)


def test_p_of_one_resists_outliers():
    data = 0.9 * normal(10, 2) + 0.1 * normal(36, 1)
    widths = [MinimumKantorovich(p=p).fit(data).params_[1] for p in (1, 2)]
    assert widths[0] < 3 < 6 < widths[1]


def test_bounds_hold():
    model = MinimumKantorovich(bounds=[(None, 20), (2, 2)]).fit(normal(25, 3))
    assert_allclose(model.params_, [20, 2])


@pytest.mark.parametrize(
    ("family", "params"), [("gaussian", [15, 5]), (triangle, [12.3, 6.1])]
)
@pytest.mark.parametrize("p", [1, 2])
def test_gradient_matches_finite_differences(family, params, p, monkeypatch):
    monkeypatch.setattr("skpuot.generative._family_fit._SINKHORN_TOL", 1e-10)
    support, data = check_support(None, 40), triangle([25, 8], LINE) / 64
    family = check_family(family, params, None, support, data)
    loss = FamilyLoss(family, data, support.cost_factors(p), reg=3.0**p)
    slopes = [
        (loss(params + h)[0] - loss(params - h)[0]) / 2e-4 for h in np.eye(2) / 1e4
    ]
    assert_allclose(loss(family.start)[1], slopes, rtol=1e-4)


def test_score_picks_the_right_family_in_a_search():
    X = np.random.default_rng(0).multinomial(5000, triangle([20, 10], LINE) / 100, 2)
    model = MinimumKantorovich(init=[18, 6.5])
    search = GridSearchCV(model, {"family": ["gaussian", triangle]}, cv=KFold(2))
    assert search.fit(X).best_params_ == {"family": triangle}


def test_samples_follow_the_model():
    model = MinimumKantorovich(LINE / 2, random_state=0).fit(normal(20, 4))
    assert_allclose(stats.norm.fit(model.sample(5000)), [10, 2], atol=0.1)


def test_failures_are_reported(capsys):
    model = MinimumKantorovich(init=[5, 1], max_iter=1, verbose=1)
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        assert not model.fit(normal(25, 3)).converged_
    assert "loss=" in capsys.readouterr().err
    model.set_params(family=lambda params, x: x[:, 0] < params[0], init=[5.5])
    with pytest.warns(ConvergenceWarning, match="does not respond"):
        assert not model.fit(normal(25, 3)).converged_


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"family": "normal"}, 'family must be "gaussian"'),
        ({"family": triangle}, "needs init"),
        ({"family": triangle, "init": [5, -1]}, "Every weight in its result is zero"),
        ({"family": lambda t, x: t - x[:, 0], "init": 3}, "negative weight"),
        ({"family": lambda t, x: x, "init": 3}, r"must have shape \(40,\)"),
        ({"init": [5, 0]}, "positive standard deviation"),
        ({"init": [5, np.nan]}, "init contains NaN"),
        ({"bounds": [(0, 1)]}, "pair for each of the 2"),
        ({"bounds": [(1, 0), (0, 1)]}, "pair for each of the 2"),
        ({"init": [5, 1], "bounds": [(0, 1), (0, 2)]}, "outside bounds"),
        ({"reg": -1}, "reg"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        MinimumKantorovich(**settings).fit(normal(25, 3))
