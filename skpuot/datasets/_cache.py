"""Find a data set on disk, or download it, check it and keep it as ``<name>.npz``."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import check_flag
from skpuot.datasets._catalog import CHECKSUMS, FINGERPRINTS, Dataset
from skpuot.datasets._parsers import Arrays

DataHome = str | os.PathLike[str] | None


def load(dataset: Dataset, data_home: DataHome, download_if_missing: bool) -> Arrays:
    """Return X and y in their stored dtypes."""
    check_flag(download_if_missing, "download_if_missing")
    folder = data_home or os.environ.get("SKPUOT_DATA") or "~/skpuot_data"
    path = Path(folder).expanduser() / f"{dataset.name}.npz"
    if path.exists():
        return _read(dataset, path)
    if dataset.parse is None:
        raise FileNotFoundError(
            f"{dataset.name} has no public copy. Derive it from the images with "
            "datasets/resnet50_features.py in skpuot's repository. "
            f"{_instructions(dataset, path)}"
        )
    if not download_if_missing:
        raise FileNotFoundError(
            f"{dataset.name} is not on disk and download_if_missing is False. "
            f"{_instructions(dataset, path)}"
        )
    try:
        with tempfile.TemporaryDirectory() as scratch:
            X, y = dataset.parse(_download(dataset.urls, scratch))
        _check_download(dataset, X, y)
    except Exception as error:  # Each file format fails on bad bytes in its own way.
        raise OSError(
            f"Could not get {dataset.name} from {', '.join(dataset.urls)} "
            f"({type(error).__name__}: {error}). {_instructions(dataset, path)} The "
            "same call on a machine that can download it writes that file."
        ) from error
    with suppress(OSError):  # The folder may be read-only.
        _write(path, X, y)
    return X, y


def fingerprint(X: NDArray[Any], y: NDArray[Any]) -> str:
    """A digest of the values, whatever their dtype, layout or source format."""
    digest = hashlib.sha256()
    for row in (*X, y):
        digest.update(row.astype("<f8").tobytes())
    return digest.hexdigest()[:16]


def _instructions(dataset: Dataset, path: Path) -> str:
    return (
        f"Put {path.name}, with arrays X of shape {dataset.shape} and y, in "
        f"{path.parent}, or name its folder in data_home or $SKPUOT_DATA."
    )


def _download(urls: tuple[str, ...], folder: str) -> list[Path]:
    import pooch  # It imports requests, which is slow, and only downloads need it.

    named = {url.rpartition("/")[2]: url for url in urls}
    files = pooch.create(
        folder, "", registry=dict.fromkeys(named), urls=named, retry_if_failed=2
    )
    files.load_registry(CHECKSUMS)
    return [Path(files.fetch(name, progressbar=True)) for name in named]


def _check_download(dataset: Dataset, X: NDArray[Any], y: NDArray[Any]) -> None:
    _check_outline(dataset, X, y)
    if dataset.name in FINGERPRINTS and fingerprint(X, y) != FINGERPRINTS[dataset.name]:
        raise ValueError("the values differ from those of the known data set")


def _check_arrays(X: NDArray[Any], y: NDArray[Any]) -> None:
    if X.ndim != 2 or y.shape != X.shape[:1]:
        raise ValueError(
            f"X must be a matrix and y a vector with one label a row, but their "
            f"shapes are {X.shape} and {y.shape}"
        )
    for name, values in (("X", X), ("y", y)):
        if values.dtype.kind not in "biuf":
            raise ValueError(f"{name} must hold numbers, not {values.dtype}")
        if not np.isfinite(values).all():
            raise ValueError(f"{name} holds NaN or infinity")
    if (y != y.astype(np.int64)).any():
        raise ValueError("y must hold whole numbers")


def _check_outline(dataset: Dataset, X: NDArray[Any], y: NDArray[Any]) -> None:
    """Check what every copy of a data set shares, whatever the order of its rows."""
    _check_arrays(X, y)
    if X.shape != dataset.shape:
        raise ValueError(f"X has shape {X.shape}, not {dataset.shape}")
    labels, sizes = np.unique(y.astype(np.int64), return_counts=True)
    counts = dict(zip(labels.tolist(), sizes.tolist(), strict=True))
    if counts != dataset.class_counts:
        raise ValueError(f"the class counts are {counts}, not {dataset.class_counts}")
    # No data set has such a row, and an array that was never filled has many.
    if n_blank := np.sum(X.min(axis=1) == X.max(axis=1)):
        raise ValueError(f"{n_blank:,} rows of X are all zeros, or all one value")


def _read(dataset: Dataset, path: Path) -> Arrays:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            X, y = archive["X"], archive["y"]
        _check_outline(dataset, X, y)
    except Exception as error:  # zipfile, zlib and NumPy share no narrower base.
        raise OSError(
            f"{path} is not a usable archive of {dataset.name}'s arrays X and y "
            f"({type(error).__name__}: {error}). Replace it, or delete it to "
            "download it again."
        ) from error
    return X, y


def _write(path: Path, X: NDArray[Any], y: NDArray[Any]) -> None:
    """Write beside the target and rename, so that no reader sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        np.savez_compressed(draft, X=X, y=y.astype(np.int64))
        draft.replace(path)
