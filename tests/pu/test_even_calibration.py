import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import expit

from skpuot.pu._inference import fit_calibration, positive_probability
from skpuot.pu._inference._even_calibration import _loss


def gaussian_log_odds(n_p, n_u, prior, gap, seed=0):
    """The exact log-odds of P and U for two unit Gaussians `gap` apart."""
    rng = np.random.default_rng(seed)
    is_positive = np.arange(n_p + n_u) < n_p + round(prior * n_u)
    x = rng.normal(size=n_p + n_u) + gap * is_positive
    log_odds = gap * x - gap**2 / 2 + np.log(prior / (1 - prior))
    return log_odds[:n_p], log_odds[n_p:]


@pytest.mark.parametrize("prior", [0.1, 0.5, 0.8])
@pytest.mark.parametrize("gap", [1.0, 2.0, 5.0])
@pytest.mark.parametrize("distort", [np.positive, np.cbrt, np.sinh])
def test_recovers_the_true_chance_from_a_distorted_margin(prior, gap, distort):
    P, U = gaussian_log_odds(2000, 6000, prior, gap)
    curve = fit_calibration(distort(P), distort(U), prior)
    assert np.abs(positive_probability(distort(U), curve) - expit(U)).mean() < 0.06


@pytest.mark.parametrize(
    ("P", "U"),
    [
        ([1.0], [-1.0]),
        ([], [-1.0, 2.0]),
        ([-np.inf], [1.0, 1.0]),
        ([0.0], [0.0]),
        ([-3.0, -2.0], [1.0, 2.0, 3.0]),
        ([5.0] * 500, [-5.0] * 500 + [5.0] * 500),
    ],
)
def test_rises_strictly_through_one_half_whatever_the_sample(P, U):
    curve = fit_calibration(np.array(P), np.array(U), 0.5)
    margins = np.array([-1e16, -50, -5, -1, -1e-300, 0, 1e-300, 1, 5, 50, 1e16])
    chance = positive_probability(margins, curve)
    assert np.all(np.diff(chance) > 0)
    assert chance[5] == 0.5
    assert 0 < chance[0] < chance[-1] < 1


def test_the_unit_of_the_margin_does_not_matter():
    P, U = gaussian_log_odds(50, 200, 0.3, 2.0)
    small, large = (
        positive_probability(U * unit, fit_calibration(P * unit, U * unit, 0.3))
        for unit in (1e-12, 1e12)
    )
    assert_allclose(small, large, atol=1e-8)


def test_weights_act_as_repeats():
    P, U = gaussian_log_odds(30, 90, 0.3, 2.0)
    in_p, in_u = np.arange(30) % 3, np.arange(90) % 4
    assert_allclose(
        fit_calibration(P, U, 0.3, positive_weights=in_p, unlabeled_weights=in_u),
        fit_calibration(P.repeat(in_p), U.repeat(in_u), 0.3),
    )


def test_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    start, basis = rng.normal(size=4), rng.normal(size=(12, 4))
    args = basis, rng.random(5), rng.random(7), 0.3, np.zeros(4), np.eye(4)
    numeric = approx_fprime(start, lambda x: _loss(x, *args)[0])
    assert_allclose(_loss(start, *args)[1], numeric, rtol=1e-4, atol=1e-5)
