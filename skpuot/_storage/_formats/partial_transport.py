"""The earlier formats of `PartialTransportFeatures`."""

import numpy as np

from skpuot._storage._migrations import dates, migrates
from skpuot._storage._records import Fields


@dates("PartialTransportFeatures")
def _format(state: Fields) -> int:
    return 1 if "potentials_" in state and "row_sketches_" not in state else 3


@migrates("PartialTransportFeatures", from_format=1)
def _add_sketches(state: Fields) -> Fields:
    return {"row_sketches_": None, "effective_metric_params_": {}} | state


@migrates("PartialTransportFeatures", from_format=3)
def _add_constants(state: Fields) -> Fields:
    if "potentials_" not in state:
        return state
    if state["row_sketches_"] is None:
        state["row_sketches_"] = np.full((len(state["row_digests_"]), 8), np.nan)
    return state | {"_nearness": (0.05, 0.1)}
