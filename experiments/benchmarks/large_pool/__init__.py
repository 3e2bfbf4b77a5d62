"""``PartialWPU.fit`` on ten million rows, from a memory map and from Parquet on Dask.

It writes 5 GB into a temporary folder. Each fit runs in a new process.
"""

from experiments.benchmarks.large_pool._fits import run

__all__ = ["run"]
