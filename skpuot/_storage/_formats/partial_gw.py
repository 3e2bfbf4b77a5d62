"""The earlier formats of `PartialGWPU`."""

from dataclasses import dataclass

import numpy as np

from skpuot._storage._migrations import dates, migrates
from skpuot._storage._records import Fields, record, stored
from skpuot._utils import BoolArray, FloatArray

_ONLY_IN_3 = "_anchor_margins", "_bridge", "_bridge_weight", "_first_rng", "_outcomes"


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


@migrates("PartialGWPU", from_format=3)
def _gather_rule(state: Fields) -> Fields:
    """Format 3 spread the rule over attributes, and kept the search for `Review`."""
    is_bridged = state["source"] is not None or (
        state["shared"] is not None and np.size(state["shared"]) > 0
    )
    if is_bridged and state["fuse"] == 0:
        state = state | {"fuse": "auto"}
    if "anchors_" not in state:
        return state
    new = {name: value for name, value in state.items() if name not in _ONLY_IN_3}
    new["_rescale"] = state["rescale"] or is_bridged
    if state["_columns"]:
        pool = {"of_own": None, **state["_columns"]["pool"]}
        pool["of_shared"] = pool["of_shared"] if pool["shared"] else None
        new["_columns"] = record("ColumnSplit", **pool)
    if state["_rule"] is None:
        new["_rule"] = record(
            "AnchorRule",
            margins=state["_anchor_margins"],
            reach=state["reach_"],
            term=_shared_term(state),
            n_blended=10,
            rounding=1e-6,
        )
    if "_mixture" in state:
        constants = {"n_steps": 20, "variance": 0.04, "noise": 0.015}
        new["_mixture"] = record("Mixture", **state["_mixture"], **constants)
        new["_answers"] = record("SampleAnswers", **state["_answers"])
    return new


def _shared_term(state: Fields) -> Fields | None:
    bridge = state["_bridge"]
    if bridge is None or bridge["model"] is None:
        return None
    return record(
        "SharedTerm",
        ranker=bridge["model"],
        own=bridge["own_evidence"],
        curve=bridge["curve"],
        weight=state["_bridge_weight"],
    )


@stored("nearer class of format 1")
@dataclass(frozen=True)
class _NearerClass:
    """Scores rows by whether positive anchors or the others are nearer."""

    is_positive: BoolArray
    reach: float
    cut: float

    def __call__(self, distances: FloatArray, shared: None) -> FloatArray:
        distances = np.where(distances < 1e-6 * self.reach, 0, distances)
        to_positive = _mean_of_nearest(distances[:, self.is_positive], 0)
        to_negative = _mean_of_nearest(distances[:, ~self.is_positive], self.reach)
        to_negative = np.minimum(to_negative, self.reach)
        total = to_negative + to_positive
        return (to_negative - to_positive) / np.where(total > 0, total, 1) - self.cut


def _mean_of_nearest(distances: FloatArray, fallback: float) -> FloatArray:
    if not distances.size:
        return np.full(len(distances), fallback)
    return np.sort(distances, axis=1)[:, :5].mean(axis=1)
