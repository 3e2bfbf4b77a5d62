"""The starts as the components of a mixture, and their weights before any review."""

import numpy as np
from scipy.special import expit, softmax

from skpuot._utils import FloatArray
from skpuot.pu._gw._posterior import Mixture
from skpuot.pu._gw._search import MultiStart, Start, diffuse, top_k

# The rise of the criterion that makes a start e times less credible.
_TEMPERATURE = 0.08
# The best start's misfit past which U holds no copy of P, and how sharp that limit is.
_COPY_MISFIT, _COPY_WIDTH = 1.15, 0.08
# Factors of the criterion and of the log conductance in a start's log weight.
_IF_COPY, _IF_NO_COPY = np.array([10, 0]), np.array([2, 4.2])
# With no copy of P, even an isolated group may be another class of the same size.
_WEIGHT_IF_NO_COPY = 0.3
# A group's core is surer than its rim.
_SMOOTHING_STEPS = 5
_MAX_PLACE_WEIGHT = 0.9


def form_mixture(
    search: MultiStart, outcomes: list[Start], *, by_evidence: bool, by_place: bool
) -> tuple[list[Start], Mixture]:
    """Make each start a component, and add one for the rows near P if `by_place`."""
    selections = np.column_stack([outcome.selection for outcome in outcomes])
    means = diffuse(search.graph.walk, selections, _SMOOTHING_STEPS)
    weights = (_weigh_by_evidence if by_evidence else _weigh_by_rank)(search, outcomes)
    if by_place and search.shared_space is not None:
        near = diffuse(search.graph.walk, search.shared_space.votes(), _SMOOTHING_STEPS)
        start = search.start_in_place(top_k(near.round(9), search.size))
        weight = _MAX_PLACE_WEIGHT * search.shared_space.proximity(start.selection)
        outcomes, means = [*outcomes, start], np.column_stack([means, near])
        weights = np.append((1 - weight) * weights, weight)
    return outcomes, Mixture.on(search.graph, means, weights)


def agreement_of_starts(search: MultiStart, outcomes: list[Start]) -> float:
    """Return the credible starts' overlap with the best: 0 by chance, 1 if equal."""
    weights = _weigh_by_rank(search, outcomes)
    best = search.objectives(outcomes).argmin()
    return float(np.clip(weights @ _overlaps(outcomes)[best], 0, 1))


def _weigh_by_rank(search: MultiStart, outcomes: list[Start]) -> FloatArray:
    objectives = np.maximum(search.objectives(outcomes), np.log(1e-12))
    return softmax(-objectives / _TEMPERATURE)


def _weigh_by_evidence(search: MultiStart, outcomes: list[Start]) -> FloatArray:
    """Heed shape only as far as some start has P's. The sum falls short by the doubt.

    Between unrelated features a class is no more like P than other groups are, and what
    still marks it is that it stands apart from the rest at the size the prior gives.
    """
    criteria = np.array([outcome.criterion for outcome in outcomes])
    is_copy = expit((_COPY_MISFIT - outcomes[criteria.argmin()].misfit) / _COPY_WIDTH)
    cuts = [(1 - search.fuse) * search.log_conductance(o.selection) for o in outcomes]
    factors = is_copy * _IF_COPY + (1 - is_copy) * _IF_NO_COPY
    # A group gains nothing from being reached by many starts.
    n_alike = (_overlaps(outcomes) ** 4).sum(axis=1)
    weights = softmax(-factors @ [criteria, cuts] - np.log(n_alike))
    return weights * (is_copy + (1 - is_copy) * _WEIGHT_IF_NO_COPY)


def _overlaps(outcomes: list[Start]) -> FloatArray:
    """Return how far each two starts select the same rows: 0 by chance, 1 if equal."""
    selections = np.array([outcome.selection for outcome in outcomes])
    size, chance = selections[0].sum(), selections[0].mean()
    if chance == 1:
        return np.ones((len(outcomes), len(outcomes)))
    return (selections @ selections.T / size - chance) / (1 - chance)
