"""How much memory a step may use: block sizes, and refusal past the limit."""

import os
from contextlib import suppress
from pathlib import Path

import psutil
from sklearn import get_config

_MIB = 2**20
# Where a container shows its memory quota, under cgroups version 2 and version 1.
_QUOTA_FILES = (
    "/sys/fs/cgroup/memory.max",
    "/sys/fs/cgroup/memory/memory.limit_in_bytes",
)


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
    """Refuse a step that needs more memory than there is, before it starts."""
    limit = _memory_limit()
    if n_bytes > limit:
        raise MemoryError(
            f"{what} needs about {n_bytes / 1e9:,.1f} GB, and the limit is "
            f"{limit / 1e9:,.1f} GB of memory (SKPUOT_MEMORY_GB sets it). {advice}"
        )


def _memory_limit() -> float:
    if given := os.environ.get("SKPUOT_MEMORY_GB"):
        with suppress(ValueError):
            if float(given) > 0:
                return float(given) * 1e9
        raise ValueError(f"SKPUOT_MEMORY_GB must be a positive number; got {given!r}.")
    limit = psutil.virtual_memory().total
    for name in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # Without a quota: no file, or "max".
            limit = min(limit, int(Path(name).read_bytes()))
    if hasattr(psutil, "RLIMIT_AS"):  # `ulimit -v` also counts the loaded libraries.
        process = psutil.Process()
        allowed, _ = process.rlimit(psutil.RLIMIT_AS)
        if allowed != psutil.RLIM_INFINITY:
            limit = min(limit, allowed - process.memory_info().vms)
    return limit
