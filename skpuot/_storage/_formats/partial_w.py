"""The earlier formats of `PartialWPU`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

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


@migrates("Rule", from_format=3)
def _count_partners(rule: Fields) -> Fields:
    room = np.sort(rule["capacities"]).cumsum()
    needed = 1 + int(room.searchsorted(0.5 * (1 - 1e-9)))
    return rule | {"n_partners": (min(needed, 32), 8)}


@migrates("PartialWPU", from_format=3)
def _gather_held_out(state: Fields) -> Fields:
    if "calibration_" not in state:
        return state
    state["_reference"] = record("no reference")
    fields = {
        "margins": state["_held_out"],
        "independent_positives": state.pop("_independent_positives"),
        "own_fold": state.pop("_own_fold"),
    }
    if (sketch := state.pop("_sketch")) is None:
        return state | {"_held_out": record("held-out margins of format 2", **fields)}
    mixed = np.array([sketch.ravel() @ np.cos(np.arange(sketch.size)), sketch.std()])
    return state | {"_held_out": record("HeldOut", **fields, fingerprint=mixed)}


@stored("no reference")
@dataclass(frozen=True)
class _NoReference:
    """Formats 1 to 3 lack the summaries against which a batch is read."""

    @property
    def scores(self) -> NoReturn:
        raise ValueError(
            "An earlier release of skpuot fitted this model, and kept nothing to "
            "compare a batch with. Fit it again."
        )


@stored("held-out margins of format 2")
@dataclass(frozen=True)
class _SomeHeldOut:
    """Formats 1 and 2 have NaN for most rows, and cannot recognise their table."""

    margins: FloatArray
    independent_positives: IndexArray
    own_fold: FloatArray | None

    def all_margins(self, score_rows: Callable[[], FloatArray] | None) -> FloatArray:
        if not (is_open := np.isnan(self.margins)).any():
            return self.margins
        if score_rows is None:
            raise AttributeError("An earlier release fitted this model; fit it again.")
        return np.where(is_open, score_rows(), self.margins)

    def is_of(self, X: Matrix) -> bool:
        return False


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
