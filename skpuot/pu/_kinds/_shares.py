"""The kinds' shares of one pool, which cannot sum to more than all of it."""

from typing import Any

import numpy as np

from skpuot._utils import FloatArray
from skpuot.pu._geometry import PriorPosterior

_N_CELLS = 500


def joint_posteriors(
    counts: list[PriorPosterior],
) -> list[tuple[FloatArray, FloatArray]]:
    """Weigh each share of a kind by the chance that the others leave room for it."""
    cells = [(count.priors * _N_CELLS).astype(np.intp) for count in counts]
    masses: list[Any] = [
        np.bincount(cell, count.chances, _N_CELLS + 1)
        for cell, count in zip(cells, counts, strict=True)
    ]
    posteriors = []
    nothing: FloatArray = np.eye(1, _N_CELLS + 1)[0]
    for kind, (cell, count) in enumerate(zip(cells, counts, strict=True)):
        of_others = nothing
        for mass in masses[:kind] + masses[kind + 1 :]:
            of_others = _add(of_others, mass)
        chances = count.chances * (of_others.cumsum()[_N_CELLS - cell] + 1e-12)
        posteriors.append((count.priors, chances / chances.sum()))
    return posteriors


def _add(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return the distribution of two shares' sum, given that it is at most one."""
    both = np.convolve(first, second)[: _N_CELLS + 1]
    return both / max(both.sum(), 1e-300)
