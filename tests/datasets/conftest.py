import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from skpuot.datasets._catalog import CATALOG


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """A folder on a loopback server, to which every download address now points."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # Between tries.
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        for name, dataset in CATALOG.items():
            urls = tuple(f"{address}/{url.split('/')[-1]}" for url in dataset.urls)
            monkeypatch.setitem(CATALOG, name, replace(dataset, urls=urls))
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield folder
        server.shutdown()


@pytest.fixture
def cache(tmp_path):
    """A data folder that does not exist yet."""
    return tmp_path / "new" / "cache"
