"""What a `PartialGWPU` that was fitted by release 0.1 or 0.2 needs."""

from functools import partial
from typing import Any

import numpy as np

from skpuot._utils import BoolArray, FloatArray

_N_NEAREST = 5


def migrate(state: dict[str, Any]) -> dict[str, Any]:
    """Return a pickle's attributes as this release reads them."""
    if "anchors_" in state and "_rule" not in state and "_anchor_margins" not in state:
        # In release 0.1, threshold_ was a cut on the scores.
        kept = state["anchor_is_positive_"], state["reach_"], state["threshold_"]
        state = state | {"_rule": partial(_nearer_class, *kept), "threshold_": 0.5}
    if "_belief" in state:
        state = state | {"_rule": None}
        mixture = state["_mixture"] = dict(state.pop("_belief"))
        mixture["diagonal"] = np.mean(mixture.pop("norms") ** 2)
    return state


def _nearer_class(
    is_positive: BoolArray, reach: float, cut: float, distances: FloatArray
) -> FloatArray:
    """Score rows by whether positive anchors or the others are nearer."""
    distances = np.where(distances < 1e-6 * reach, 0, distances)
    to_positive = _mean_of_nearest(distances[:, is_positive], fallback=0)
    to_negative = _mean_of_nearest(distances[:, ~is_positive], fallback=reach)
    to_negative = np.minimum(to_negative, reach)
    total = to_negative + to_positive
    return (to_negative - to_positive) / np.where(total > 0, total, 1) - cut


def _mean_of_nearest(distances: FloatArray, fallback: float) -> FloatArray:
    if not distances.size:
        return np.full(len(distances), fallback)
    return np.sort(distances, axis=1)[:, :_N_NEAREST].mean(axis=1)
