"""What a `PartialWPU` that was fitted by release 0.1 or 0.2 needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpuot._legacy.guide import Guide, look_up
from skpuot._utils import FloatArray, IndexArray, Matrix

# The attributes that make a rule, in the order of its fields.
_RULE = (
    "metric",
    "effective_metric_params_",
    "positives_",
    "positive_indices_",
    "potentials_",
    "capacities_",
    "positive_counts_",
    "tie_threshold_",
)


def migrate(state: dict[str, Any], make_rule: Callable[..., Any]) -> dict[str, Any]:
    """Return a pickle's attributes as this release reads them."""
    state = {"population": "unlabeled", "memory": None} | state
    if "calibration_" not in state or "_rule" in state:
        return state
    guide = state["guide_"] and Guide(state["guide_"])
    rule = make_rule(*(state[name] for name in _RULE), state.pop("_cut", 0.0), guide)
    if known := state.pop("_known_positives", None):
        rule = _LookingUp(rule, known)
    unknown = np.full(len(state["transduction_"]), np.nan)
    margins = state.pop("_held_out_margins", unknown)
    return {"threshold_": 0.5, **state} | {
        "_rule": rule,
        "_held_out": margins,
        "_independent_positives": np.flatnonzero(~np.isnan(margins)),
        "_own_fold": state.get("_fair_rewards"),
        "_extension": None,
        "_sketch": None,
    }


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
