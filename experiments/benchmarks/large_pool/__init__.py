"""``PartialWPU(guide=None).fit`` on ten million rows, from a memory map and on Dask.

It writes 5 GB into a temporary folder. Each fit runs in a new process.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd

from experiments.benchmarks.large_pool._files import PRIOR, write_pool
from experiments.common import with_peak_memory
from skpuot import PartialWPU
from skpuot.datasets import make_pu_blobs

WORKER_MEMORY = "1.5GB"


def load_compiled_code() -> None:
    PartialWPU(PRIOR, guide=None).fit(
        *make_pu_blobs(100, 10_000, prior=PRIOR, random_state=0)[:2]
    )


def measure(X: object, y: object, cpu_seconds: Callable[[], float]) -> dict:
    start = cpu_seconds()
    model = PartialWPU(PRIOR, guide=None).fit(X, y)
    return {
        "cpu_seconds": cpu_seconds() - start,
        "objective": model.relaxed_cost_,
    }


def from_memory_map(folder: Path) -> dict:
    load_compiled_code()
    X, y = np.load(folder / "X.npy", mmap_mode="r"), np.load(folder / "y.npy")
    return measure(X, y, process_time) | {"mapped_gb": X.nbytes / 1e9}


def from_parquet(folder: Path) -> dict:
    import dask.dataframe as dd
    from distributed import Client

    load_compiled_code()
    with Client(
        host="127.0.0.1",
        dashboard_address=None,
        n_workers=2,
        threads_per_worker=1,
        memory_limit=WORKER_MEMORY,
    ) as client:
        client.run(load_compiled_code)
        table = dd.read_parquet(folder / "table")
        figures = measure(
            table.drop(columns="known"),
            table["known"],
            lambda: process_time() + sum(client.run(process_time).values()),
        )
        peaks = client.run(
            lambda dask_worker: max(dask_worker.monitor.quantities["memory"])
        )
    return figures | {"mapped_gb": 0, "worker_gb": max(peaks.values()) / 1e9}


def run(quick: bool = False) -> pd.DataFrame:
    n_positive, n_unlabeled = (50, 3000) if quick else (1000, 10_000_000)
    with TemporaryDirectory() as name:
        write_pool(folder := Path(name), n_positive, n_unlabeled)
        sources = {"memory map": from_memory_map, "Parquet": from_parquet}
        table = pd.DataFrame(
            {"source": source, "unlabeled": n_unlabeled} | with_peak_memory(fit, folder)
            for source, fit in sources.items()
        )
    table["caller_gb"] = table["peak_gb"] - table["mapped_gb"]
    table["gap"] = abs(table["objective"] / table["objective"][0] - 1)
    return table[
        ["source", "unlabeled", "cpu_seconds", "caller_gb", "worker_gb", "gap"]
    ]
