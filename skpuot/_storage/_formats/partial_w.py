"""The earlier formats of `PartialWPU`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpuot._storage._formats.guide import look_up
from skpuot._storage._migrations import dates, migrates
from skpuot._storage._records import Fields, record, stored
from skpuot._utils import FloatArray, IndexArray, Matrix


@dates("PartialWPU")
def _format(state: Fields) -> int:
    if "calibration_" in state and "_rule" not in state:
        return 2 if "population" in state else 1
    return 3 if "memory" in state else 1


@migrates("PartialWPU", from_format=1)
def _add_population(state: Fields) -> Fields:
    if "calibration_" in state:
        state = {"threshold_": 0.5} | state
    return {"population": "unlabeled"} | state


@migrates("PartialWPU", from_format=2)
def _gather_rule(state: Fields) -> Fields:
    state = {"memory": None} | state
    if "calibration_" not in state:
        return state
    rule = record(
        "Rule",
        metric=state["metric"],
        metric_params=state["effective_metric_params_"],
        positives=state["positives_"],
        positive_indices=state["positive_indices_"],
        potentials=state["potentials_"],
        capacities=state["capacities_"],
        counts=state["positive_counts_"],
        tie_threshold=state["tie_threshold_"],
        cut=state.pop("_cut", 0.0),
        reward=state["guide_"] and record("guide of format 2", fitted=state["guide_"]),
    )
    if known := state.pop("_known_positives", None):
        rule = record("rule of format 2", rule=rule, known=known)
    unknown = np.full(len(state["transduction_"]), np.nan)
    margins = state.pop("_held_out_margins", unknown)
    return state | {
        "_rule": rule,
        "_held_out": margins,
        "_independent_positives": np.flatnonzero(~np.isnan(margins)),
        "_own_fold": state.get("_fair_rewards"),
        "_extension": None,
        "_sketch": None,
    }


@stored("rule of format 2")
@dataclass(frozen=True)
class _LookingUp:
    """With population="all", release 0.2 gave the rows of P their held-out margins."""

    rule: Any
    known: Bunch

    def __call__(self, X: Matrix, n_jobs: int | None) -> FloatArray:
        held_out = look_up(self.known, X) - self.rule.cut
        return np.where(np.isnan(held_out), self.rule(X, n_jobs), held_out)

    def partners(self, X: Matrix, n_jobs: int | None) -> IndexArray:
        return self.rule.partners(X, n_jobs)
