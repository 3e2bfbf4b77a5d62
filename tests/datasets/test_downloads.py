"""Real files through the whole path: download, parse, check, cache, read again."""

import bz2
import gzip
import shutil
import struct
from dataclasses import replace
from functools import partial

import numpy as np
import pooch
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file

from skpuot import datasets
from skpuot.datasets._catalog import CATALOG

OFFICE = {
    f"office_caltech_{features}_{domain}": partial(
        datasets.fetch_office_caltech, domain, features=features
    )
    for features, domains in [
        ("surf", ["caltech", "amazon", "webcam", "dslr"]),
        ("decaf", ["webcam", "dslr"]),
    ]
    for domain in domains
}


@pytest.fixture
def serve_raw(data_home, served):
    if not (data_home / "raw").is_dir():
        pytest.skip("needs the publishers' files in $SKPUOT_DATA/raw")

    def serve(name):
        for url in CATALOG[name].urls:
            (source,) = data_home.glob(f"raw/*/{url.split('/')[-1]}")
            shutil.copyfile(source, served / source.name)

    return serve


@pytest.fixture
def stored(data_home):
    def read(name):
        with np.load(data_home / f"{name}.npz") as archive:
            return archive["X"], archive["y"]

    return read


def assert_downloads(name, X, y, cache):
    fetch = OFFICE.get(name) or getattr(datasets, f"fetch_{name}")
    data = fetch(data_home=cache)
    assert np.array_equal(data.data, X)
    assert np.array_equal(data.target, y)
    assert [path.name for path in cache.iterdir()] == [f"{name}.npz"]
    with np.load(cache / f"{name}.npz", allow_pickle=False) as archive:
        assert archive.files == ["X", "y"]
        assert np.array_equal(archive["X"], X)
        assert np.array_equal(archive["y"], y)


def expect_only(name, y, monkeypatch):
    """Let a sample stand for a set that is slow to write in its publisher's format."""
    counts = dict(zip(*np.unique(y, return_counts=True), strict=True))
    monkeypatch.setitem(CATALOG, name, replace(CATALOG[name], class_counts=counts))


@pytest.mark.parametrize(
    "name", ["mushrooms", "shuttle", "pageblocks", "spambase", *OFFICE]
)
def test_publishers_files(name, serve_raw, stored, cache):
    serve_raw(name)
    assert_downloads(name, *stored(name), cache)


def test_mnist_in_idx_format(stored, served, cache):
    X, y = stored("mnist")
    for part, rows in [("train", slice(60_000)), ("t10k", slice(60_000, None))]:
        n = len(y[rows])
        for kind, header, values in [
            ("images-idx3", struct.pack(">4I", 2051, n, 28, 28), X[rows]),
            ("labels-idx1", struct.pack(">2I", 2049, n), y[rows]),
        ]:
            content = gzip.compress(header + values.astype(np.uint8).tobytes(), 0)
            (served / f"{part}-{kind}-ubyte.gz").write_bytes(content)
    assert_downloads("mnist", X, y, cache)


def test_usps_in_libsvm_format(stored, served, cache, monkeypatch):
    X, y = (array[:300] for array in stored("usps"))
    expect_only("usps", y, monkeypatch)
    for name, rows in [("usps.bz2", slice(200)), ("usps.t.bz2", slice(200, None))]:
        with bz2.open(served / name, "wb") as file:
            dump_svmlight_file(X[rows], y[rows] + 1, file, zero_based=False)
    with pytest.raises(OSError, match=r"MD5.*ec16c51db3855ca6c91edd34d0e9b197"):
        datasets.fetch_usps(data_home=cache)

    registry = served / "checksums.txt"
    lines = [f"{p.name} md5:{pooch.file_hash(p, 'md5')}" for p in served.iterdir()]
    registry.write_text("\n".join(lines))
    monkeypatch.setattr("skpuot.datasets._cache.CHECKSUMS", registry)
    assert_downloads("usps", X, y, cache)


def test_connect4_in_libsvm_format(stored, served, cache, monkeypatch):
    X, y = (array[:2000] for array in stored("connect4"))
    expect_only("connect4", y, monkeypatch)
    dump_svmlight_file(X.astype(int), y, str(served / "connect-4"), zero_based=False)
    assert_downloads("connect4", X, y, cache)


def test_line_ends_do_not_matter_where_the_values_are_checked(
    serve_raw, stored, served, cache
):
    serve_raw("mushrooms")
    path = served / "mushrooms"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert_array_equal(
        datasets.fetch_mushrooms(data_home=cache).data, stored("mushrooms")[0]
    )


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("mushrooms", lambda text: text.split(b"\n", 1)[1], r"shape \(8123, 112\)"),
        ("mushrooms", lambda text: b"2" + text[1:], "class counts"),
        ("mushrooms", lambda text: text.replace(b" 6:1", b" 5:1", 1), "values differ"),
        ("spambase", lambda text: b"1" + text[1:], "SHA256"),
        ("pageblocks", lambda text: text[:50_000], "Could not get pageblocks"),
    ],
)
def test_a_damaged_download_is_refused(name, damage, message, serve_raw, served, cache):
    serve_raw(name)
    (path,) = served.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(OSError, match=message):
        getattr(datasets, f"fetch_{name}")(data_home=cache)
    assert not cache.exists()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CATALOG)
def test_catalog_describes_the_real_files(name, data_home):
    if not (data_home / f"{name}.npz").exists():
        pytest.skip(f"{name}.npz is not in $SKPUOT_DATA")
    if name.startswith("office"):
        features, domain = name.split("_")[2:]
        data = datasets.fetch_office_caltech(domain, features=features)
    else:
        data = getattr(datasets, f"fetch_{name}")()
    assert data.data.shape == CATALOG[name].shape
    assert data.positive in data.target
