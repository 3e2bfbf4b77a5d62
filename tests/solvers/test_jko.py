import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm
from scipy.special import softmax, xlogy
from sklearn.exceptions import ConvergenceWarning

from skpuot.solvers import jko_step

LINE = np.arange(60.0)


def normal(mean, variance, x=LINE):
    return softmax(-((x - mean) ** 2) / (2 * variance))


def flow(a, n_steps, **settings):
    for _ in range(n_steps):
        a = jko_step(a, **settings).histogram
    return a


def test_entropy_flow_converges_to_the_heat_equation_at_first_order():
    start, exact = normal(30, 9), normal(30, 9 + 2 * 0.5 * 16)
    errors = [
        abs(flow(start, n, support=(60,), step=16 / n, diffusion=0.5) - exact).sum()
        for n in (8, 16)
    ]
    assert errors[1] < 0.01
    assert errors[0] / errors[1] == pytest.approx(2, abs=0.2)


def test_heat_reflects_at_the_walls():
    laplacian = np.eye(60, k=1) + np.eye(60, k=-1)
    laplacian -= np.diag(laplacian.sum(axis=1))
    start = normal(4, 9) + 2 * normal(40, 16)
    exact = expm(20 * laplacian) @ start / 3
    assert abs(flow(start, 40, support=(60,), step=0.5) - exact).sum() < 0.02


def test_heat_spreads_on_a_grid():
    def blob(variance):
        return np.outer(
            normal(15, variance, LINE[:30]), normal(12, variance, LINE[:25])
        )

    result = flow(blob(4).ravel(), 10, support=(30, 25), step=0.2)
    assert abs(result - blob(8).ravel()).sum() < 0.02


@pytest.mark.parametrize("unit", [1, 1e-6, 1e6])
@pytest.mark.parametrize("diffusion", [0, 3])
def test_one_step_in_a_quadratic_well_has_a_closed_form(diffusion, unit):
    result = jko_step(
        normal(40, 16),
        support=LINE * unit,
        step=0.5 * unit**2,
        diffusion=diffusion,
        potential=(LINE - 25) ** 2 / 2,
    )
    deviation = np.roots([1.5, -4, -0.5 * diffusion]).max()
    assert abs(result.histogram - normal(35, deviation**2)).sum() < 5e-3


def test_the_gibbs_distribution_stays():
    potential = np.random.default_rng(0).normal(size=20)
    gibbs = softmax(-potential / 2)
    result = jko_step(gibbs, support=(20,), step=3, diffusion=2, potential=potential)
    assert_allclose(result.histogram, gibbs, atol=1e-5)


def test_the_objective_has_no_slope_at_the_result():
    rng = np.random.default_rng(0)
    points, a, potential = rng.random((7, 2)), rng.dirichlet(np.ones(7)), rng.random(7)
    cost = ot.dist(points)

    def transport(a, b):
        plan = ot.sinkhorn(a, b, cost, 0.2, stopThr=1e-14)
        return np.sum(plan * cost + 0.2 * xlogy(plan, plan))

    def objective(b):
        divergence = transport(b, a) - transport(b, b) / 2
        return divergence / (2 * 0.4) + 0.3 * b @ np.log(b) + potential @ b

    settings = {"step": 0.4, "diffusion": 0.3, "potential": potential, "reg": 0.2}
    b = jko_step(a, support=points, tol=1e-12, **settings).histogram
    for change in 1e-6 * (np.eye(7) - b):
        assert abs(objective(b + change) - objective(b - change)) / 2e-6 < 1e-6


def test_a_single_full_bin_spreads():
    result = jko_step(np.eye(60, dtype=bool)[30], support=(60,), step=9)
    assert result.converged
    assert abs(result.histogram - normal(30, 9)).sum() < 0.05


def test_running_out_of_iterations_is_reported():
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert not jko_step(normal(30, 9), support=(60,), step=1, max_iter=2).converged


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": [1, -1, 1]}, "negative weight at index 1"),
        ({"a": [0, 0, 0]}, "is zero"),
        ({"support": (4,)}, "grid of 4 bins"),
        ({"step": 0}, "step must be"),
        ({"diffusion": -1}, "diffusion must be"),
        ({"potential": [0, 1]}, r"potential must have shape \(3,\)"),
        ({"potential": [0, np.inf, 0]}, "potential contains infinity"),
        ({"reg": 0}, "reg must be"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        jko_step(**{"a": [1, 2, 1], "support": (3,), "step": 1} | change)
