"""The earlier formats of `PartialTransportFeatures`."""

from skpuot._storage._migrations import dates, migrates
from skpuot._storage._records import Fields


@dates("PartialTransportFeatures")
def _format(state: Fields) -> int:
    return 1 if "potentials_" in state and "row_sketches_" not in state else 3


@migrates("PartialTransportFeatures", from_format=1)
def _add_sketches(state: Fields) -> Fields:
    return {"row_sketches_": None, "effective_metric_params_": {}} | state
