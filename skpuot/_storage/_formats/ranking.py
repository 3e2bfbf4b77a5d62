"""The earlier formats of the learned ranking. Format 3 left its constants out."""

from skpuot._storage._migrations import migrates
from skpuot._storage._records import Fields


@migrates("Scaling", from_format=3)
def _add_far(scaling: Fields) -> Fields:
    return scaling | {"far": 1e3}


@migrates("Space", from_format=3)
def _add_rounding(space: Fields) -> Fields:
    return space | {"rounding": 1e-10}


@migrates("KernelModel", from_format=3)
def _add_kernel_gamma(model: Fields) -> Fields:
    return model | {"gamma": 2.0}


@migrates("FocusedModel", from_format=3)
def _add_focused_gamma(model: Fields) -> Fields:
    return model | {"gamma": 0.7}
