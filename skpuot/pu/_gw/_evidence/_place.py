"""Place as evidence: which rows of U lie where a stacked P does, despite a shift.

Everything is computed from distances, so it holds for any metric and for sparse rows.
"""

import warnings

import numpy as np
from sklearn.kernel_ridge import KernelRidge

from skpuot._graph import diffuse, top_k
from skpuot._utils import FloatArray, IndexArray
from skpuot.pu._gw._calibration import calibrate_scores
from skpuot.pu._gw._mixture import LEADING_WEIGHT, Component
from skpuot.pu._gw._search import MultiStart, Start
from skpuot.pu._inference import positive_probability
from skpuot.solvers._gromov import LinearStep

_MAX_POSITIVES, _RIDGE, _SMOOTHING_STEPS = 500, 0.005, 5
# At this shift, held-out recall and isolation count alike.
_HALF_TRUST_SHIFT, _ISOLATION_STEPS = 0.06, 20


def place_component(search: MultiStart) -> Component:
    """Let each half of P vote for rows, and test the vote on the other half.

    As many rows are selected as are positive, so precision equals recall: the share of
    held-out positives whose nearest row is selected. That flatters a P from another
    domain, which lands on one part of its class or on the pool's near edge. So the
    further P has shifted, the more it is lowered to the selection's isolation.
    """
    assert search.direct is not None
    walk, size, n_positives = search.graph.walk, search.size, len(search.positives)
    everyone, n_hits, scores = np.arange(n_positives), 0.0, np.zeros(walk.shape[0])
    for held_out in everyone[::2], everyone[1::2]:
        rest = np.setdiff1d(everyone, held_out) if n_positives > 1 else everyone
        opinions = [voter(search, rest[:_MAX_POSITIVES]) for voter in _VOTERS]
        votes = np.mean([top_k(each.round(9), size) for each in opinions], axis=0)
        near = diffuse(walk, votes, _SMOOTHING_STEPS).round(9)
        n_hits += top_k(near, size)[search.direct[:, held_out].argmin(axis=0)].sum()
        scores += near
    rows, recall = top_k(scores, size), float(n_hits / (n_positives + 1))
    isolation = rows @ diffuse(walk, rows, _ISOLATION_STEPS) / size
    trust = 1 / (1 + (search.shift(rows) / _HALF_TRUST_SHIFT) ** 2)
    precision = trust * recall + (1 - trust) * min(recall, float(isolation))
    cut, curve = calibrate_scores(scores, size, precision)
    chances = positive_probability(scores - cut, curve)
    weight = LEADING_WEIGHT * search.proximity(rows)
    return Component(search.evaluate(Start("place", rows)), chances, weight)


def _transport(search: MultiStart, known: IndexArray) -> FloatArray:
    """Return the mass that partial Wasserstein transport takes from each row."""
    assert search.direct is not None
    a = np.full(len(search.unlabeled), 1 / search.size)
    b = np.full(len(known), 1 / len(known))
    return LinearStep(a, b, min(a.sum(), b.sum()))(search.direct[:, known]).sum(axis=1)


def _classify(search: MultiStart, known: IndexArray) -> FloatArray:
    """Score U by a least-squares classifier of P against U, in equal shares."""
    assert search.direct is not None
    direct, among_p = search.direct[:, known], search.positives[np.ix_(known, known)]
    sizes = direct.shape
    squares = np.block([[search.unlabeled, direct], [direct.T, among_p]]) ** 2
    width = np.quantile(direct, search.size / len(direct) / 2) ** 2 + 1e-9
    kernel = np.exp(-squares / width) + 1
    model = KernelRidge(alpha=_RIDGE, kernel="precomputed")
    # Some metrics give an indefinite kernel, which its second solver handles.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model.fit(kernel, np.repeat([-1, 1], sizes), 1 / np.repeat(sizes, sizes))
    return model.predict(kernel[: len(direct)])


_VOTERS = _transport, _classify
