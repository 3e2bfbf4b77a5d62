"""The second round: where positives are common, the likely ones in U teach too.

The first round's scores and the prior give each row of U a soft label. The kernel
learns those labels, and guesses again, a few times over.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from skpuot._utils import FloatArray
from skpuot.pu._learning._kernel import KernelLearner
from skpuot.pu._learning._rows import Sample
from skpuot.pu._learning._stack import Stack

# The first round keeps the rest, which stops the guesses from drifting.
MAX_SHARE = 0.75
# Between these priors the round's share rises from nothing to the most.
_COMMON_PRIORS = 0.06, 0.16
_N_REFINEMENTS = 5
# Log-odds of a guessed label for each standard deviation of the score.
_SHARPNESS = 3.0


def second_share(stack: Stack, prior: float) -> float:
    """Return this round's share in the score: none if most guesses would be wrong."""
    is_common = np.interp(prior, _COMMON_PRIORS, (0, 1))
    return float(MAX_SHARE * is_common * stack.kernel_merit)


def self_train(
    first: FloatArray,
    share: float,
    kernel: KernelLearner,
    sample: Sample,
    prior: float,
    noise_rate: float,
) -> tuple[FloatArray, FloatArray]:
    """Return the kernel's coefficients and its held-out scores of the sample.

    Each guess rests on the kernel by `share`, and for the rest on the `first` scores.
    """
    rows = kernel.rows
    ridge = kernel.ridge((sample.positive + sample.negative)[rows])
    scores = first[rows]
    for _ in range(_N_REFINEMENTS):
        labels = _with_mean(scores, prior, sample.pool[rows])
        of_p = (
            _with_mean(scores, 1 - noise_rate, sample.in_p[rows]) if noise_rate else 1
        )
        labels = np.where(sample.in_p[rows] > 0, of_p, labels)
        labels[sample.refuted[rows] > 0], labels[sample.confirmed[rows] > 0] = 0, 1
        scores = combine(first[rows], kernel.held_out(ridge, 2 * labels - 1), share)[0]
    return kernel.fit(ridge, 2 * labels - 1)


def combine(
    first: FloatArray, second: FloatArray, share: float, deviation: float = 1.0
) -> tuple[FloatArray, float, float, float]:
    """Return a centred blend of the rounds, its two weights and its intercept."""
    of_first = (1 - share) * inverse_deviation(first)
    of_second = share * inverse_deviation(second)
    blend = of_first * first + of_second * second
    scale = deviation * inverse_deviation(blend)
    intercept = -scale * float(blend.mean())
    return scale * blend + intercept, scale * of_first, scale * of_second, intercept


def inverse_deviation(scores: FloatArray) -> float:
    """Return the factor that gives the scores deviation one; zero if they are equal."""
    deviation = float(scores.std())
    # Scores are of order one, so anything this small is rounding error.
    return 1 / deviation if deviation > 1e-7 else 0.0


def _with_mean(scores: FloatArray, mean: float, weights: FloatArray) -> FloatArray:
    """Return soft labels that rise with the scores and have this weighted mean."""
    log_odds = _SHARPNESS * inverse_deviation(scores) * (scores - scores.mean())
    mean, reach = np.clip(mean, 1e-6, 1 - 1e-6), np.abs(log_odds).max() + 20
    shift = brentq(
        lambda b: expit(log_odds + b) @ weights / weights.sum() - mean, -reach, reach
    )
    return expit(log_odds + shift)
