import os
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(scope="session")
def data_home():
    """The folder of real data sets."""
    folder = os.environ.get("SKPUOT_DATA")
    if not folder:
        pytest.skip("needs real data: set SKPUOT_DATA to a folder of .npz files")
    return Path(folder)


@pytest.fixture(scope="module")
def client():
    """A Dask cluster of two workers, which replaces one that a test has killed."""
    # These take a second to import, and few tests need them.
    import dask
    from distributed import Client, LocalCluster

    with (
        # Else it drops a lost worker after 15 seconds, even during its restart.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(
            host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
