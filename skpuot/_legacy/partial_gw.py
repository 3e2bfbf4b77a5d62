"""What a `PartialGWPU` that was fitted by release 0.1 or 0.2 needs."""

from functools import partial
from typing import Any

import numpy as np

from skpuot._utils import BoolArray, FloatArray

_N_NEAREST = 5


def migrate(state: dict[str, Any]) -> dict[str, Any]:
    """Return a pickle's attributes as this release reads them."""
    if "source" in state:
        return state
    added = "source", "shared", "encoder", "_columns", "_bridge", "_rule"
    state = dict.fromkeys(added) | state
    if "_belief" in state:
        mixture = state["_mixture"] = dict(state.pop("_belief"))
        mixture["diagonal"] = np.mean(mixture.pop("norms") ** 2)
        # Release 0.2 counted the answers for each sampled row.
        counts, positives = state["_answers"]
        by_label = np.append(counts - positives, positives).astype(np.intp)
        labels, rows = np.divmod(np.arange(len(by_label)).repeat(by_label), len(counts))
        state["_answers"] = {"rows": rows, "labels": labels == 1, "shifts": 0.0 * rows}
    elif "anchors_" in state:
        # In release 0.1, threshold_ was a cut on the scores.
        kept = state["anchor_is_positive_"], state["reach_"], state["threshold_"]
        state |= {"_rule": partial(_nearer_class, *kept), "threshold_": 0.5}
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
