"""How much memory a step may use: block sizes, and refusal past the limit."""

import psutil
from sklearn import get_config

_MIB = 2**20


def working_bytes() -> int:
    """Return scikit-learn's `working_memory` in bytes."""
    return int(get_config()["working_memory"] * _MIB)


def row_blocks(
    n_rows: int, bytes_per_row: float, *, max_mib: float = 32
) -> list[slice]:
    """Split rows into blocks that fit `working_memory`.

    Blocks also stay under `max_mib`: past the processor's cache, larger is slower.
    """
    budget = min(working_bytes(), max_mib * _MIB)
    size = max(1, int(budget // max(bytes_per_row, 1)))
    return [slice(row, min(row + size, n_rows)) for row in range(0, n_rows, size)]


def check_memory(n_bytes: float, *, what: str, advice: str) -> None:
    """Refuse a step that needs more than the machine's memory, before it starts."""
    limit = psutil.virtual_memory().total
    if n_bytes > limit:
        raise MemoryError(
            f"{what} needs about {n_bytes / 1e9:,.1f} GB, and the limit is this "
            f"machine's {limit / 1e9:,.1f} GB of memory. {advice}"
        )
