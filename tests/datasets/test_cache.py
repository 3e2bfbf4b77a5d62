"""The cache and its errors, on made-up files."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skpuot import datasets
from skpuot.datasets import fetch_colored_mnist, fetch_connect4, fetch_office_caltech
from skpuot.datasets._catalog import CATALOG

X = np.eye(3, 126, dtype=np.uint8)
y = np.array([1, 0, -1], dtype=np.int8)


@pytest.fixture
def tiny(served, monkeypatch):
    """Serve a connect-4 of three rows."""
    small = replace(CATALOG["connect4"], class_counts={-1: 1, 0: 1, 1: 1})
    monkeypatch.setitem(CATALOG, "connect4", small)
    (served / "connect-4").write_text("1 1:1\n0 2:1\n-1 3:1\n")
    return served / "connect-4"


@pytest.mark.filterwarnings("error")
def test_a_second_call_needs_no_server(tiny, cache):
    fetch_connect4(data_home=cache)
    tiny.unlink()
    data, target = fetch_connect4(data_home=str(cache), return_X_y=True)
    assert_array_equal(data, X)
    assert_array_equal(target, y)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_any_npz_with_x_and_y_is_read_as_floats(save, tiny, tmp_path):
    save(tmp_path / "connect4.npz", X=np.asfortranarray(2 * X), y=y, notes=[0])
    data = fetch_connect4(data_home=tmp_path)
    assert (data.data.dtype, data.target.dtype) == (np.float64, np.int64)
    assert (data.data[0] - data.data[1]).min() == -2


def test_data_home_then_the_variable_then_the_home_folder(tiny, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("SKPUOT_DATA", str(tmp_path / "variable"))
    for data_home, folder in [("~/given", "given"), (None, "variable")]:
        fetch_connect4(data_home=data_home)
        assert (tmp_path / folder / "connect4.npz").exists()
    monkeypatch.setenv("SKPUOT_DATA", "")
    fetch_connect4()
    assert (tmp_path / "skpuot_data" / "connect4.npz").exists()


@pytest.mark.parametrize("download", [True, False])
@pytest.mark.parametrize(
    ("fetcher", "file"),
    [
        ("fetch_usps", "usps.npz"),
        ("fetch_colored_mnist", "mnist.npz"),
        ("fetch_office_caltech", "office_caltech_surf_caltech.npz"),
    ],
)
def test_without_data_the_error_says_what_to_put_where(fetcher, file, download, cache):
    with pytest.raises(OSError, match=f"Put {file}.* in {re.escape(str(cache))}"):
        getattr(datasets, fetcher)(data_home=cache, download_if_missing=download)
    assert not cache.exists()


def test_download_if_missing_false_is_obeyed(tiny, cache):
    with pytest.raises(FileNotFoundError, match="download_if_missing is False"):
        fetch_connect4(data_home=cache, download_if_missing=False)


def test_resnet_features_point_to_their_script(cache):
    with pytest.raises(FileNotFoundError, match=r"resnet50_features\.py"):
        fetch_office_caltech("dslr", features="resnet50", data_home=cache)


@pytest.mark.parametrize("content", ["", "<html>Sign in</html>", "1 1:nan\n0 2:1\n-1"])
def test_a_bad_download_is_not_kept(content, tiny, cache):
    good = tiny.read_text()
    tiny.write_text(content)
    with pytest.raises(OSError, match="Could not get connect4"):
        fetch_connect4(data_home=cache)
    tiny.write_text(good)
    assert_array_equal(fetch_connect4(data_home=cache).data, X)


def test_an_interrupted_write_leaves_nothing(tiny, cache, monkeypatch):
    def write_half(path, **arrays):
        path.write_bytes(b"PK")
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "savez_compressed", write_half)
    with pytest.raises(KeyboardInterrupt):
        fetch_connect4(data_home=cache)
    assert os.listdir(cache) == []


def test_simultaneous_first_calls_agree(tiny, cache):
    with ThreadPoolExecutor(4) as pool:
        for data in pool.map(lambda _: fetch_connect4(data_home=cache), range(8)):
            assert_array_equal(data.data, X)
    assert os.listdir(cache) == ["connect4.npz"]


@pytest.mark.filterwarnings("error")
def test_an_unwritable_folder_still_gives_the_data(tiny, tmp_path):
    (tmp_path / "file").touch()  # Unlike a mode, this stops root too.
    assert_array_equal(fetch_connect4(data_home=tmp_path / "file" / "sub").data, X)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"data": X, "y": y}, "X is not a file in the archive"),
        ({"X": X, "y": y[:2]}, "one label a row"),
        ({"X": X * np.nan, "y": y}, "NaN"),
        ({"X": X, "y": y / 2}, "whole numbers"),
        ({"X": X, "y": y.astype(str)}, "must hold numbers"),
        ({"X": X.astype(object), "y": y}, "allow_pickle"),
        ({"X": X[:2], "y": y[:2]}, r"shape \(2, 126\), not \(3, 126\)"),
        ({"X": X[:, :9], "y": y}, r"shape \(3, 9\), not \(3, 126\)"),
        ({"X": X, "y": 0 * y}, "class counts"),
        ({"X": 0 * X, "y": y}, "3 rows of X are all zeros"),
        ({"X": X * [[1], [0], [0]], "y": y}, "2 rows of X are all zeros"),
    ],
)
def test_a_wrong_archive_is_named(arrays, message, tiny, tmp_path):
    np.savez(tmp_path / "connect4.npz", **arrays)
    with pytest.raises(OSError, match=rf"connect4\.npz is not a usable.*{message}"):
        fetch_connect4(data_home=tmp_path)


@pytest.mark.parametrize("kept", [0, 10, -10])
def test_a_truncated_archive_is_named(kept, tmp_path):
    path = tmp_path / "connect4.npz"
    np.savez_compressed(path, X=X, y=y)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(OSError, match="delete it"):
        fetch_connect4(data_home=tmp_path)


def test_the_rows_may_come_in_another_order(tiny, tmp_path):
    np.savez(tmp_path / "connect4.npz", X=X[::-1], y=y[::-1])
    assert_array_equal(fetch_connect4(data_home=tmp_path).data, X[::-1])


def test_colored_mnist_puts_each_image_in_one_channel(tmp_path, monkeypatch):
    small = replace(CATALOG["mnist"], class_counts=dict.fromkeys(range(10), 5))
    monkeypatch.setitem(CATALOG, "mnist", small)
    images = np.random.default_rng(0).integers(1, 256, (50, 28, 28), dtype=np.uint8)
    np.savez(tmp_path / "mnist.npz", X=images.reshape(50, -1), y=np.arange(50) % 10)
    data = fetch_colored_mnist(green_share=0.2, random_state=0, data_home=tmp_path)
    red, green = np.split(data.data, 2, axis=1)
    assert data.is_green.sum() == 10
    assert_array_equal(green.any(axis=1), data.is_green)
    assert_array_equal(red.any(axis=1), ~data.is_green)
    assert_array_equal((red + green).reshape(50, 14, 14), images[:, ::2, ::2])


@pytest.mark.parametrize(
    ("fetch", "argument", "value"),
    [
        (fetch_office_caltech, "domain", "Amazon"),
        (fetch_office_caltech, "features", "decaf6"),
        (fetch_colored_mnist, "green_share", 10),
        (fetch_connect4, "download_if_missing", "False"),
    ],
)
def test_bad_arguments_are_named(fetch, argument, value, cache):
    with pytest.raises(ValueError, match=f"{argument} must be"):
        fetch(data_home=cache, **{argument: value})


def test_a_spreadsheet_error_in_a_table_is_not_skipped_as_a_comment(tmp_path):
    (tmp_path / "table").write_text("1,2,0\n#N/A,4,1\n")
    with pytest.raises(ValueError, match="#N/A"):
        CATALOG["spambase"].parse([tmp_path / "table"])


@pytest.mark.parametrize("fault", ["cut short", "no answer", "server error"])
@pytest.mark.parametrize("n_faults", [1, 2, 3])
def test_a_download_is_tried_three_times(fault, n_faults, tiny, cache, monkeypatch):
    requests, answer = [], SimpleHTTPRequestHandler.do_GET

    def do_GET(handler):
        requests.append(handler.path)
        if len(requests) > n_faults:
            answer(handler)
        elif fault == "server error":
            handler.send_error(503)
        elif fault == "cut short":
            with handler.send_head() as file:
                handler.wfile.write(file.read(6))

    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", do_GET)
    if n_faults < 3:
        assert_array_equal(fetch_connect4(data_home=cache).data, X)
    else:
        with pytest.raises(OSError, match="Could not get connect4"):
            fetch_connect4(data_home=cache)
    assert len(requests) == min(n_faults + 1, 3)
