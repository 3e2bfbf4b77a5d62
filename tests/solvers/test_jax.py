"""The entropic solvers on JAX, whose arrays cannot be written in place."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skpuot.solvers import legendre_transform, sinkhorn, sinkhorn_divergence

jax = pytest.importorskip("jax", reason="JAX is not installed")
pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
A, B = RNG.dirichlet(np.full(4, 5), size=2)
COST = (np.arange(4.0)[:, None] - np.arange(4)) ** 2 / 4


def on_jax():
    return [jax.numpy.asarray(x) for x in (A, B, COST)]


@pytest.mark.parametrize("reg", [0.5, 0.001])
def test_agrees_with_numpy(reg):
    found = sinkhorn(*on_jax(), reg=reg, tol=1e-3).plan
    assert_allclose(found, sinkhorn(A, B, COST, reg=reg).plan, atol=1e-3)
    found = legendre_transform(*on_jax(), reg=reg)[1]
    assert_allclose(found, legendre_transform(A, B, COST, reg=reg)[1], atol=1e-3)


@pytest.mark.parametrize(
    "value",
    [
        lambda *x: sinkhorn(*x, reg=0.5, tol=1e-13).objective,
        lambda *x: sinkhorn(*x, reg=0.5, tol=1e-13).cost,
        lambda *x: sinkhorn_divergence(*x, reg=0.5, tol=1e-13).divergence,
        lambda *x: legendre_transform(*x, reg=0.5)[0],
    ],
    ids=["objective", "cost", "divergence", "legendre"],
)
def test_gradients_equal_finite_differences(value):
    rng = np.random.default_rng(1)
    steps = [1e-7 * rng.normal(size=x.shape) for x in (A, B, COST)]
    ends = [
        value(*(x + sign * step for x, step in zip((A, B, COST), steps, strict=True)))
        for sign in (-1, 1)
    ]
    with jax.enable_x64():
        gradients = jax.grad(value, argnums=(0, 1, 2))(*on_jax())
    rise = sum(map(np.vdot, gradients, steps))
    assert_allclose(rise, (ends[1] - ends[0]) / 2, rtol=1e-5)
