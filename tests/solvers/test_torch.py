"""The entropic solvers on PyTorch: true gradients."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose

from skpuot.solvers import legendre_transform, sinkhorn, sinkhorn_divergence

torch = pytest.importorskip("torch", reason="PyTorch is not installed")
gradcheck = torch.autograd.gradcheck
# Along random directions, which takes two solves and not two for each entry.
quick_gradcheck = partial(gradcheck, fast_mode=True)
pytestmark = pytest.mark.filterwarnings("error")
TIGHT = {"tol": 1e-13}


def leaves(*arrays, dtype=torch.float64):
    return [torch.tensor(x, dtype=dtype, requires_grad=True) for x in arrays]


def problem(n=3, m=4, n_items=None):
    rng = np.random.default_rng(0)
    a, b = rng.dirichlet(np.full(n, 5), n_items), rng.dirichlet(np.full(m, 5))
    return 2 * a, 2 * b, 1 + 3 * rng.random((n, m))


def squares(x, y):
    return ((x[:, None] - y) ** 2).sum(axis=-1)


@pytest.mark.parametrize("mass", [None, 1.3])
@pytest.mark.parametrize("shape", [(3, 4), (4, 3, 2)])
def test_gradcheck_of_the_objective_the_cost_and_the_plan(shape, mass):
    def solve(a, b, cost):
        result = sinkhorn(a, b, cost, reg=1.0, mass=mass, **TIGHT)
        return result.objective, result.cost, result.plan

    check = gradcheck if len(shape) == 2 else quick_gradcheck
    assert check(solve, leaves(*problem(*shape)), atol=1e-7, rtol=1e-5)


def test_gradcheck_of_the_duals():
    def solve(a, b, cost):
        result = sinkhorn(a, b, cost, reg=1.0, mass=1.3, **TIGHT)
        f, g = sinkhorn(a, b, cost, reg=1.0, **TIGHT).duals
        return *result.duals, result.mass_dual, f[:, None] + g

    assert quick_gradcheck(solve, leaves(*problem()), atol=1e-7)


def test_gradcheck_of_the_divergence():
    a, b, cost = problem()
    own = problem(3, 3)[2], problem(4, 4)[2]

    def solve(a, b, cost, *own):
        return sinkhorn_divergence(
            a, b, cost, reg=2.0, self_costs=own, **TIGHT
        ).divergence

    assert quick_gradcheck(solve, leaves(a, b, cost, *own), atol=1e-7)


def test_gradcheck_of_the_divergence_on_a_grid():
    a, b, _ = problem(6, 6)
    factors = [(np.arange(n)[:, None] - np.arange(n)) ** 2.0 for n in (2, 3)]

    def solve(a, b, *factors):
        return sinkhorn_divergence(a, b, factors, reg=3.0, **TIGHT).divergence

    assert quick_gradcheck(solve, leaves(a, b, *factors), atol=1e-7)


@pytest.mark.parametrize("reg", [1.0, 1e-3])
def test_gradcheck_of_the_legendre_transform(reg):
    def solve(g, b, cost):
        return legendre_transform(g, b, cost, reg=reg)

    assert gradcheck(solve, leaves(*problem()), atol=1e-6)


@pytest.mark.parametrize(
    ("dtype", "atol"), [(torch.float64, 1e-5), (torch.float32, 2e-3)]
)
def test_at_a_tiny_reg_the_gradient_is_the_exact_plan(dtype, atol):
    a, b, cost = problem(5, 6)
    (tensor,) = leaves(cost, dtype=dtype)
    sinkhorn(a, b, tensor, reg=2e-3, tol=atol / 10).objective.backward()
    assert_allclose(tensor.grad, ot.emd(a, b, cost), atol=atol)


def test_empty_bins_give_finite_gradients():
    a, b = np.array([0.5, 0, 0.5, 0]), np.array([0, 0, 0.3, 0.7])
    cost = squares(*2 * [np.arange(4.0)[:, None]])
    towards = np.array([-1.0, 1, 0, 0])
    for value in (
        lambda *x: sinkhorn_divergence(*x, reg=2.0, **TIGHT).divergence,
        lambda *x: sinkhorn(*x, reg=2.0, **TIGHT).cost,
    ):
        inputs = leaves(a, b, cost)
        gradients = torch.autograd.grad(value(*inputs), inputs)
        assert all(x.isfinite().all() for x in gradients)
        rise = value(a + 1e-7 * towards, b, cost) - value(a, b, cost)
        assert_allclose(gradients[0].numpy() @ towards, rise / 1e-7, rtol=1e-4)
    for mass in None, 0.5:
        objective = sinkhorn(*inputs, reg=2.0, mass=mass).objective
        assert all(x.isfinite().all() for x in torch.autograd.grad(objective, inputs))


def test_the_weights_of_a_large_grid_need_no_plan():
    a, b = leaves(*np.random.default_rng(0).dirichlet(np.ones(300**2), size=2))
    factor = squares(*2 * [torch.linspace(0, 1, 300, dtype=torch.float64)[:, None]])
    result = sinkhorn(a, b, (factor, factor), reg=1.0)
    result.objective.backward()
    assert (a.grad - result.duals[0]).std() < 1e-12


def test_the_callers_tensors_are_never_changed(monkeypatch):
    asarray = torch.asarray
    # This is the default of PyTorch 2.10, which writes it to the tensor that it gets.
    monkeypatch.setattr(
        torch, "asarray", lambda x, **kw: asarray(x, **kw | {"requires_grad": False})
    )
    a, b, _ = problem(4, 4)
    arrays = a, b, 1 - np.eye(4)
    inputs = [torch.nn.Parameter(torch.tensor(x)) for x in arrays]
    result = sinkhorn(*inputs, reg=1.0)
    assert result.plan.requires_grad
    result.location_gradient(inputs[2], inputs[2])
    sinkhorn(*inputs, reg=1.0, init=result.duals)
    sinkhorn_divergence(*inputs, reg=1.0)
    legendre_transform(*inputs, reg=1.0)
    for tensor, array in zip(inputs, arrays, strict=True):
        assert tensor.requires_grad
        assert np.array_equal(tensor.detach(), array)


def test_a_second_derivative_is_refused():
    a, b, cost = leaves(*problem())
    objective = sinkhorn(a, b, cost, reg=1.0).objective
    (plan,) = torch.autograd.grad(objective, cost, create_graph=True)
    with pytest.raises(NotImplementedError, match="first derivatives only"):
        plan.square().sum().backward()


def test_the_guides_optimiser_brings_points_to_their_target():
    guide = Path(__file__).parents[2] / "docs" / "guide" / "distances.md"
    (code,) = re.findall(
        r"```python\n(import torch.*?)```", guide.read_text("utf-8"), re.S
    )
    exec(code, names := {})
    points, target = names["points"].detach().numpy(), names["target"].numpy()
    assert ot.emd2([], [], ot.dist(points, target, "euclidean")) < 0.05
