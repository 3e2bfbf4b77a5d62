"""The earlier formats of `PartialGWPU`."""

from dataclasses import dataclass

import numpy as np

from skpuot._storage._migrations import dates, migrates
from skpuot._storage._records import Fields, record, stored
from skpuot._utils import BoolArray, FloatArray

_N_NEAREST = 5


@dates("PartialGWPU")
def _format(state: Fields) -> int:
    return 3 if "source" in state else 2 if "_belief" in state else 1


@migrates("PartialGWPU", from_format=1)
def _keep_rule(state: Fields) -> Fields:
    """In format 1, `threshold_` was a cut on the scores."""
    if "anchors_" not in state:
        return state
    rule = record(
        "nearer class of format 1",
        is_positive=state["anchor_is_positive_"],
        reach=state["reach_"],
        cut=state["threshold_"],
    )
    return state | {"_rule": rule, "threshold_": 0.5}


@migrates("PartialGWPU", from_format=2)
def _add_bridge(state: Fields) -> Fields:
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
    return state


@stored("nearer class of format 1")
@dataclass(frozen=True)
class _NearerClass:
    """Scores rows by whether positive anchors or the others are nearer."""

    is_positive: BoolArray
    reach: float
    cut: float

    def __call__(self, distances: FloatArray) -> FloatArray:
        distances = np.where(distances < 1e-6 * self.reach, 0, distances)
        to_positive = _mean_of_nearest(distances[:, self.is_positive], 0)
        to_negative = _mean_of_nearest(distances[:, ~self.is_positive], self.reach)
        to_negative = np.minimum(to_negative, self.reach)
        total = to_negative + to_positive
        return (to_negative - to_positive) / np.where(total > 0, total, 1) - self.cut


def _mean_of_nearest(distances: FloatArray, fallback: float) -> FloatArray:
    if not distances.size:
        return np.full(len(distances), fallback)
    return np.sort(distances, axis=1)[:, :_N_NEAREST].mean(axis=1)
