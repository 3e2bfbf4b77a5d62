"""Minimise the Sinkhorn divergence between a family's member and a histogram."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize
from tqdm.auto import tqdm

from skpuot._utils import FloatArray
from skpuot.generative._families import Family, InvalidParameters
from skpuot.solvers._entropic import DivergenceResult, sinkhorn_divergence

_SINKHORN_TOL = 1e-5
# The L1 change of the model over which the loss's curvature is measured.
_PROBE = 0.1
# A parameter has no effect if a typical change of it moves less mass than this.
_NO_EFFECT = 1e-6
_RUN_TOL = 1e-6


@dataclass(frozen=True)
class FamilyLoss:
    """The divergence as a function of the parameters, with its gradient."""

    family: Family
    data: FloatArray
    cost: tuple[FloatArray, ...]
    reg: float

    def __call__(self, params: FloatArray) -> tuple[float, FloatArray]:
        model = self.family.histogram(params)
        result = self._divergence(model, self.data)
        slope = result.gradient_a - result.gradient_a @ model
        return float(result.divergence), self.family.jacobian(params) @ slope

    def units(self, params: FloatArray) -> FloatArray:
        """Return the change of each parameter that costs about one, or else zero."""
        model, jacobian = self.family.histogram(params), self.family.jacobian(params)
        speed = np.abs(jacobian).sum(axis=1)
        matters = speed * self.family.typical_size > _NO_EFFECT
        units = np.zeros(len(params))
        if matters.any():
            steps = _PROBE / speed[matters]
            probes = (model + steps[:, None] * jacobian[matters]).clip(min=0)
            probes /= probes.sum(axis=1, keepdims=True)
            costs = self._divergence(probes, model).divergence
            units[matters] = steps / np.sqrt(costs.clip(min=1e-9 * self.reg))
        return units

    def _divergence(self, a: FloatArray, b: FloatArray) -> DivergenceResult:
        return sinkhorn_divergence(a, b, self.cost, reg=self.reg, tol=_SINKHORN_TOL)


def minimise_loss(
    loss: FamilyLoss, max_iter: int, tol: float, progress: tqdm
) -> tuple[FloatArray, list[float], str | None]:
    """Return the parameters, the loss after each iteration, and why it failed, if so.

    L-BFGS can stall when the parameters' units suit the start but not the solution,
    so it is run again, in new units, until a run gains nothing.
    """
    params, losses = loss.family.start, []

    def record(value: float) -> None:
        losses.append(value)
        progress.set_postfix(loss=value, refresh=False)
        progress.update()

    value, gain, failure = loss(params)[0], np.inf, None
    # No run can gain more than the loss itself.
    while min(gain, value) > tol * (value + loss.reg):
        if len(losses) >= max_iter:
            failure = f"max_iter={max_iter} was reached. Raise max_iter or tol."
            break
        units = loss.units(params)
        if not units.any():
            failure = (
                f"the family does not respond to its parameters at {params}. Make it "
                "continuous in them, or change init and bounds."
            )
            break
        params, lower = _run_lbfgs(
            loss, params, value, units, max_iter - len(losses), record
        )
        value, gain = lower, value - lower
    return params, losses or [value], failure


def _run_lbfgs(
    loss: FamilyLoss,
    origin: FloatArray,
    first_loss: float,
    units: FloatArray,
    max_iter: int,
    record: Callable[[float], None],
) -> tuple[FloatArray, float]:
    """Scale the loss to start at one, and so that a gradient step is Newton's."""
    family = loss.family
    units = units * np.sqrt(first_loss / 2)
    room = np.array([family.low, family.high]) - origin

    def params_at(z: FloatArray) -> FloatArray:
        return (origin + z * units).clip(family.low, family.high)

    def scaled(z: FloatArray) -> tuple[float, FloatArray]:
        try:
            value, gradient = loss(params_at(z))
        except InvalidParameters:
            return 2.0, np.zeros_like(z)  # Worse than the start, so the step is cut.
        return value / first_loss, gradient * units / first_loss

    def callback(intermediate_result: optimize.OptimizeResult) -> None:
        record(float(intermediate_result.fun * first_loss))

    solution = optimize.minimize(
        scaled,
        np.zeros(len(origin)),
        jac=True,
        method="L-BFGS-B",
        bounds=(room / np.where(units > 0, units, 1)).T,
        callback=callback,
        options={"maxiter": max_iter, "ftol": _RUN_TOL, "gtol": 0},
    )
    params = params_at(solution.x)
    return params, loss(params)[0]
