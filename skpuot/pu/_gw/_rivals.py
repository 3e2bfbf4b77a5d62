"""How credible each start is, before any review."""

import numpy as np
from scipy.special import expit, softmax

from skpuot._utils import FloatArray
from skpuot.pu._gw._belief import Belief
from skpuot.pu._gw._search import MultiStart, Start, diffuse, top_k

# The rise of the criterion that makes a start e times less credible.
_TEMPERATURE = 0.08
# The best start's misfit past which U holds no copy of P, and how sharp that limit is.
_COPY_MISFIT, _COPY_WIDTH = 1.15, 0.08
# Factors of the criterion and of the log conductance in a start's log weight.
_IF_COPY, _IF_NO_COPY = np.array([10, 0.35]), np.array([2, 4.2])
_CONDUCTANCE_FLOOR = 0.005
# With no copy of P, even an isolated group may be another class of the same size. It is
# believed this far, which always warns, and by half as much at this conductance.
_MAX_BELIEF, _HALF_BELIEF_CONDUCTANCE = 0.4, 0.12
# A group's core is surer than its rim, and no row is certain.
_SOFTENING_STEPS, _PURITY = 8, 0.85
# Shared among all starts, so that a few answers can revive any of them.
_BENEFIT_OF_DOUBT = 0.05
_VOTE_STEPS = 12
_MAX_PLACE_WEIGHT = 0.9


def form_belief(
    search: MultiStart, outcomes: list[Start], *, by_evidence: bool, by_place: bool
) -> tuple[list[Start], Belief]:
    """Make each start a rival, and add one for the rows near P if `by_place`."""
    walk, chance = search.graph.walk, search.size / len(search.unlabeled)
    selections = np.column_stack([outcome.selection for outcome in outcomes])
    means = chance + _PURITY * (diffuse(walk, selections, _SOFTENING_STEPS) - chance)
    weigh = _weigh_by_evidence if by_evidence else _weigh_by_verdict
    weights = (1 - _BENEFIT_OF_DOUBT) * weigh(search, outcomes)
    weights += _BENEFIT_OF_DOUBT / len(weights)
    if by_place and search.place is not None:
        votes, near = search.place.votes(), np.zeros(len(means))
        for _ in range(_VOTE_STEPS):
            votes = walk @ votes
            near += votes / _VOTE_STEPS
        start = search.start_in_place(top_k(near.round(9), search.size))
        trust = _MAX_PLACE_WEIGHT * search.place.trust(start.selection)
        outcomes, means = [*outcomes, start], np.column_stack([means, near])
        weights = np.append((1 - trust) * weights, trust)
    return outcomes, Belief.on(search.graph, means, weights)


def agreement_of_starts(search: MultiStart, outcomes: list[Start]) -> float:
    """Return the credible starts' overlap with the best: 0 by chance, 1 if equal."""
    weights = _weigh_by_verdict(search, outcomes)
    best = search.verdicts(outcomes).argmin()
    return float(np.clip(weights @ _overlaps(outcomes)[best], 0, 1))


def _weigh_by_verdict(search: MultiStart, outcomes: list[Start]) -> FloatArray:
    verdicts = np.maximum(search.verdicts(outcomes), np.log(1e-12))
    return softmax(-verdicts / _TEMPERATURE)


def _weigh_by_evidence(search: MultiStart, outcomes: list[Start]) -> FloatArray:
    """Heed shape only as far as some start has P's. The sum falls short by the doubt.

    Between unrelated features a class is no more like P than other groups are, and what
    still marks it is that it stands apart from the rest at the size the prior gives.
    """
    criteria = np.array([outcome.criterion for outcome in outcomes])
    is_copy = expit((_COPY_MISFIT - outcomes[criteria.argmin()].misfit) / _COPY_WIDTH)
    conductances = np.array([search.graph.conductance(o.selection) for o in outcomes])
    cuts = (1 - search.fuse) * np.log(conductances + _CONDUCTANCE_FLOOR)
    factors = is_copy * _IF_COPY + (1 - is_copy) * _IF_NO_COPY
    # A group gains nothing from being reached by many starts.
    n_alike = (_overlaps(outcomes) ** 4).sum(axis=1)
    weights = softmax(-factors @ [criteria, cuts] - np.log(n_alike))
    stands_apart = 1 / (1 + (weights @ conductances / _HALF_BELIEF_CONDUCTANCE) ** 2)
    return weights * (is_copy + (1 - is_copy) * _MAX_BELIEF * stands_apart)


def _overlaps(outcomes: list[Start]) -> FloatArray:
    """Return how far each two starts select the same rows: 0 by chance, 1 if equal."""
    selections = np.array([outcome.selection for outcome in outcomes])
    size, chance = selections[0].sum(), selections[0].mean()
    if chance == 1:
        return np.ones((len(outcomes), len(outcomes)))
    return (selections @ selections.T / size - chance) / (1 - chance)
