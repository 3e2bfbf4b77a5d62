"""A restricted Boltzmann machine: its conditionals, Gibbs sampler and gradients."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skpuot._utils import FloatArray
from skpuot.solvers._entropic import SinkhornResult, sinkhorn

_SINKHORN_TOL = 1e-3
_MOMENT_MEMORY = 0.99
_MOMENT_FLOOR = 0.01


class Machine(NamedTuple):
    """Parameters of ``p(v, h)``, proportional to ``exp(h W v + c h + b v)``."""

    weights: FloatArray
    hidden_bias: FloatArray
    visible_bias: FloatArray

    def hidden_field(self, visible: NDArray) -> FloatArray:
        return visible @ self.weights.T + self.hidden_bias

    def visible_field(self, hidden: NDArray) -> FloatArray:
        return hidden @ self.weights + self.visible_bias

    def pseudo_likelihood(self, visible: FloatArray) -> FloatArray:
        """Sum, over the bits, the log-probability of each given all the others."""
        signs, field = 1 - 2 * visible, self.hidden_field(visible)
        flipped = field[:, :, None] + signs[:, None, :] * self.weights
        gain = np.logaddexp(0, flipped) - np.logaddexp(0, field)[..., None]
        return -np.logaddexp(0, gain.sum(axis=1) + signs * self.visible_bias).sum(
            axis=1
        )

    def gibbs(
        self, visible: FloatArray, rng: np.random.Generator, n_steps: int = 1
    ) -> FloatArray:
        """Advance each row's chain; in float32, which is ample and much quicker."""
        single = Machine._make(array.astype(np.float32) for array in self)
        state = visible.astype(np.float32)
        for _ in range(n_steps):
            hidden = _draw(single.hidden_field(state), rng)
            state = _draw(single.visible_field(hidden), rng)
        return state.astype(np.float64)

    def posterior(
        self, evidence: FloatArray, rng: np.random.Generator, n_steps: int
    ) -> FloatArray:
        """Return each bit's chance of being one, given log-odds of `evidence` on it.

        All rows share their random numbers, so none depends on its neighbours.
        """
        chances = expit(self.visible_bias + evidence)
        total, n_discarded = np.zeros_like(evidence), n_steps // 5
        for step in range(n_steps):
            visible = rng.random(len(self.visible_bias)) < chances
            noise = rng.logistic(size=len(self.hidden_bias))
            hidden = noise < self.hidden_field(visible)
            chances = expit(self.visible_field(hidden) + evidence)
            if step >= n_discarded:
                total += chances
        return total / (n_steps - n_discarded)

    def score_sum(self, visible: FloatArray, weights: FloatArray) -> "Machine":
        """Return the gradient of ``weights @ log p(visible)``, less the normaliser."""
        hidden = weights[:, None] * expit(self.hidden_field(visible))
        return Machine(hidden.T @ visible, hidden.sum(axis=0), weights @ visible)


def _draw(field: NDArray[np.floating], rng: np.random.Generator) -> NDArray[np.float32]:
    """Draw bits whose log-odds are `field`."""
    noise = 2 * rng.random(field.shape, dtype=np.float32) - 1
    return (noise < np.tanh(field / 2)).astype(np.float32)


def hamming(x: FloatArray, y: FloatArray) -> FloatArray:
    """Count the bits that differ between each row of `x` and each row of `y`."""
    return x.sum(axis=1)[:, None] + y.sum(axis=1) - 2 * x @ y.T


def loss_gradient(
    machine: Machine,
    states: FloatArray,
    shares: FloatArray,
    data: FloatArray,
    *,
    reg: float,
    likelihood_weight: float,
    tol: float = _SINKHORN_TOL,
) -> tuple[Machine, SinkhornResult]:
    """Differentiate the transport objective plus the weighted negative log-likelihood.

    The model is represented by `states` with probabilities `shares`. The objective's
    gradient in them is Sinkhorn's dual, so the score function carries it to the
    parameters: states with a costly dual become less likely.
    """
    data_shares = np.full(len(data), 1 / len(data))
    result = sinkhorn(shares, data_shares, hamming(states, data), reg=reg, tol=tol)
    dual = result.duals[0] - shares @ result.duals[0]
    weights = np.append(
        shares * (dual + likelihood_weight), -likelihood_weight * data_shares
    )
    return machine.score_sum(np.vstack([states, data]), weights), result


def descend(
    machine: Machine,
    gradient: Machine,
    moments: Machine,
    centres: list[FloatArray],
    *,
    rate: float,
    n_updates: int,
) -> None:
    """Take a step of RMSProp in place, with hidden and visible units less `centres`.

    Centring (Montavon and Müller, 2012) keeps the weights from doing the biases' work.
    """
    hidden, visible = centres
    centred = gradient.weights - np.outer(gradient.hidden_bias, visible)
    centred -= np.outer(hidden, gradient.visible_bias)
    steps = []
    for moment, slope in zip(moments, (centred, *gradient[1:]), strict=True):
        moment += (1 - _MOMENT_MEMORY) * (slope**2 - moment)
        # Without a floor, the weights of bits that are never on would wander freely.
        floored = moment + _MOMENT_FLOOR * moment.mean()
        size = np.sqrt(floored / (1 - _MOMENT_MEMORY**n_updates))
        steps.append(rate * slope / (size + 1e-8))
    steps[1] -= steps[0] @ visible
    steps[2] -= hidden @ steps[0]
    for parameter, step in zip(machine, steps, strict=True):
        parameter -= step
