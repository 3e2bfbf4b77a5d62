"""The starts as the components of a mixture, and their weights before any review."""

import numpy as np
from scipy.special import expit, softmax

from skpuot._graph import diffuse, top_k
from skpuot._utils import FloatArray
from skpuot.pu._gw._calibration import calibrate_scores
from skpuot.pu._gw._posterior import Mixture
from skpuot.pu._gw._search import MultiStart, SharedSpace, Start
from skpuot.pu._inference import positive_probability

# The rise of the criterion that makes a start e times less credible.
_TEMPERATURE = 0.08
# The best start's misfit past which U holds no copy of P, and how sharp that limit is.
_COPY_MISFIT, _COPY_WIDTH = 1.15, 0.08
# Factors of the criterion and of the log conductance in a start's log weight.
_IF_COPY, _IF_NO_COPY = np.array([10, 0]), np.array([2, 4.2])
# With no copy of P, even an isolated group may be another class of the same size.
_WEIGHT_IF_NO_COPY = 0.1
# A group's core is surer than its rim.
_SMOOTHING_STEPS = 5
# Held-out recall has this weight against isolation, and half of it at this shift.
_RECALL_WEIGHT, _HALF_WEIGHT_SHIFT, _ISOLATION_STEPS = 0.6, 0.1, 20
# What these leave to the starts lets a few answers overrule them.
_MAX_PLACE_WEIGHT, _BRIDGE_WEIGHT = 0.95, 0.99


def form_mixture(
    search: MultiStart,
    outcomes: list[Start],
    bridged: FloatArray | None,
    *,
    by_evidence: bool,
    by_place: bool,
) -> tuple[list[Start], Mixture]:
    """Make each start a component, and add one for a bridge or for the rows near P.

    `bridged` holds the probabilities that a bridge gives to the sampled rows.
    """
    selections = np.column_stack([outcome.selection for outcome in outcomes])
    means = diffuse(search.graph.walk, selections, _SMOOTHING_STEPS)
    weights = (_weigh_by_evidence if by_evidence else _weigh_by_rank)(search, outcomes)
    if bridged is not None:
        start = search.start_nearest("bridge", top_k(bridged.round(9), search.size))
        mean, weight = bridged, _BRIDGE_WEIGHT
        weights = np.full(len(weights), 1 / len(weights))
    elif by_place and search.shared_space is not None:
        mean = _near_p(search, search.shared_space)
        start = search.start_nearest("place", top_k(mean.round(9), search.size))
        weight = _MAX_PLACE_WEIGHT * search.shared_space.proximity(start.selection)
    else:
        return outcomes, Mixture.on(search.graph, means, weights)
    means = np.column_stack([means, mean])
    weights = np.append((1 - weight) * weights, weight)
    return [*outcomes, start], Mixture.on(search.graph, means, weights)


def _near_p(search: MultiStart, space: SharedSpace) -> FloatArray:
    """Return probabilities from the votes of each half of P, which the other tests.

    As many rows are selected as are positive, so precision equals recall: the share of
    held-out positives whose nearest row is selected. That flatters a P from another
    domain, which lands on one part of its class or on the pool's near edge. So it is
    lowered towards the selection's isolation from the other rows.
    """
    walk, size, n_positives = search.graph.walk, search.size, len(search.positives)
    everyone, n_hits, scores = np.arange(n_positives), 0.0, np.zeros(walk.shape[0])
    for held_out in everyone[::2], everyone[1::2]:
        rest = np.setdiff1d(everyone, held_out) if n_positives > 1 else everyone
        near = diffuse(walk, space.votes(rest), _SMOOTHING_STEPS).round(9)
        n_hits += top_k(near, size)[space.direct[:, held_out].argmin(axis=0)].sum()
        scores += near
    selection, recall = top_k(scores, size), float(n_hits / (n_positives + 1))
    isolation = selection @ diffuse(walk, selection, _ISOLATION_STEPS) / size
    weight = _RECALL_WEIGHT / (1 + space.shift(selection) / _HALF_WEIGHT_SHIFT)
    precision = weight * recall + (1 - weight) * min(recall, float(isolation))
    cut, curve = calibrate_scores(scores, size, precision)
    return positive_probability(scores - cut, curve)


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
