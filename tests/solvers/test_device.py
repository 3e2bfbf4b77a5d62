"""The entropic solvers on a GPU against NumPy; without a GPU, on CPU tensors."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

from experiments.benchmarks.tensors import count_reads, make_problem
from skpuot.solvers import legendre_transform, sinkhorn, sinkhorn_divergence

torch = pytest.importorskip("torch", reason="PyTorch is not installed")
pytestmark = pytest.mark.filterwarnings("error")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
ON_DEVICE = pytest.mark.parametrize(
    ("dtype", "atol"),
    [(torch.float64, 1e-9), (torch.float32, 3e-3)],
    ids=[f"{DEVICE}-float64", f"{DEVICE}-float32"],
)


def tensors(*arrays, dtype=torch.float64):
    return [torch.tensor(x, dtype=dtype, device=DEVICE) for x in arrays]


def assert_same(tensor, array, dtype, atol):
    assert (tensor.device.type, tensor.dtype) == (DEVICE, dtype)
    assert_allclose(tensor.detach().cpu(), array, atol=atol)


@ON_DEVICE
@pytest.mark.parametrize(("reg", "mass"), [(0.05, None), (0.05, 0.6), (1e-3, None)])
def test_sinkhorn_and_its_gradient(reg, mass, dtype, atol):
    arrays = make_problem(12, 3)
    solve = partial(sinkhorn, reg=reg, mass=mass, tol=1e-3)
    expected = solve(*arrays)
    a, b, cost = tensors(*arrays, dtype=dtype)
    result = solve(a, b, cost.requires_grad_())
    for name in "cost", "objective", "plan":
        assert_same(getattr(result, name), getattr(expected, name), dtype, atol)
    result.objective.sum().backward()
    assert_same(cost.grad, expected.plan.sum(axis=0), dtype, atol)


@ON_DEVICE
def test_the_divergence_and_the_transform_on_a_grid(dtype, atol):
    a, b, _ = make_problem(12, 3)
    b[0, :2] = 0, b[0, :2].sum()
    grid = tuple((np.arange(n)[:, None] - np.arange(n)) ** 2.0 for n in (3, 4))
    there = *tensors(a, b, dtype=dtype), tuple(tensors(*grid, dtype=dtype))
    for value in (
        lambda *x: sinkhorn_divergence(*x, reg=2.0).divergence,
        lambda *x: legendre_transform(*x, reg=2.0)[1],
    ):
        assert_same(value(*there), value(a, b, grid), dtype, atol)


def test_items_stop_where_they_do_in_numpy():
    arrays, reg = make_problem(9, 5), 0.005
    expected = sinkhorn(*arrays, reg=reg).n_iter
    assert len(set(expected)) > 1
    assert sinkhorn(*tensors(*arrays), reg=reg).n_iter.tolist() == expected.tolist()


def test_reads_are_counted():
    (x,) = tensors([1.0, 2.0])
    assert count_reads(lambda: (x + 1, float(x[0]), x[x > 1], bool(x.all()))) == 3


def test_more_sweeps_read_the_device_ever_more_rarely():
    solve = partial(sinkhorn, *tensors(*make_problem(30, 1)), reg=2e-3, tol=0)
    with pytest.warns(ConvergenceWarning):
        few, many = (count_reads(partial(solve, max_iter=n)) for n in (100, 800))
    assert few < many < few + 20
