import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose

from skpuot.solvers._exact._small_transport import exact_cost, exact_plan


def random_problem(rng):
    """Ties and equal weights make the simplex degenerate; tiny weights round to 0."""
    shape = rng.integers(1, 25, size=2)
    weights = [
        [np.ones(n), rng.random(n), rng.random(n) ** 40 + 1e-300][rng.integers(3)]
        for n in shape
    ]
    cost = rng.random(shape) if rng.random() < 0.5 else rng.integers(3, size=shape)
    return *(w / w.sum() for w in weights), cost.astype(float)


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_plans_are_feasible_and_optimal(scale):
    rng = np.random.default_rng(0)
    for _ in range(300):
        a, b, cost = random_problem(rng)
        plan, best = exact_plan(a, b, cost * scale), ot.emd2(a, b, cost)
        assert plan.min() >= 0
        assert_allclose(plan.sum(axis=1), a, atol=1e-12)
        assert_allclose(plan.sum(axis=0), b, atol=1e-12)
        assert_allclose(np.vdot(plan, cost), best, atol=1e-11)
        assert_allclose(exact_cost(a, b, cost * scale) / scale, best, atol=1e-11)


def test_partial_mass():
    rng = np.random.default_rng(1)
    for _ in range(200):
        a, b, cost = random_problem(rng)
        mass = rng.uniform(0.01, 0.99)
        best = ot.partial.partial_wasserstein2(a, b, cost + 1, m=mass) - mass
        assert_allclose(exact_cost(a, b, cost, mass), best, atol=1e-11)


def test_a_huge_unused_cost_does_not_hide_the_small_ones():
    a, cost = np.full(30, 1 / 30), np.random.default_rng(0).random((30, 30))
    cost[3, 4] = 100
    best = ot.emd2(a, a, cost)
    cost[3, 4] = 1e15
    assert_allclose(exact_cost(a, a, cost), best)


def test_large_problems_go_to_the_general_solver():
    a, b = np.full(2500, 1 / 2500), np.full(3, 1 / 3)
    cost = np.random.default_rng(0).random((2500, 3))
    assert_allclose(exact_cost(a, b, cost), ot.emd2(a, b, cost))
