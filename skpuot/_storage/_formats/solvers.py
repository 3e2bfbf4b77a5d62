"""The solvers' results."""

from skpuot._storage._migrations import migrates
from skpuot._storage._records import Fields


@migrates("TransportResult", from_format=3)
def _add_gap(old: Fields) -> Fields:
    """The gap cannot be worked out afterwards, since a result holds no weights."""
    return old | {"gap": float("nan")}
