"""Read the publishers' files. Each parser takes the paths and returns X and y."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat
from sklearn.datasets import load_svmlight_file
from unlzw3 import unlzw

Arrays = tuple[NDArray[Any], NDArray[Any]]


def parse_table(paths: list[Path], *, delimiter: str | None = None) -> Arrays:
    """UCI's tables of numbers with the class last, plain or packed by ``compress``."""
    tables = []
    for path in paths:
        content = unlzw(path) if path.suffix == ".Z" else path.read_bytes()
        lines = content.splitlines()
        tables.append(np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2))
    table = np.vstack(tables)
    return table[:, :-1], table[:, -1]


def parse_libsvm(paths: list[Path], *, n_features: int, shift: int = 0) -> Arrays:
    """LIBSVM's sparse text format, plain or bzip2. ``shift`` is added to the labels."""
    parts = [
        load_svmlight_file(str(path), n_features=n_features, zero_based=False)
        for path in paths
    ]
    X = np.vstack([X.toarray() for X, _ in parts])
    return X, np.concatenate([y for _, y in parts]) + shift


def parse_idx(paths: list[Path]) -> Arrays:
    """MNIST's gzipped idx files, given as images, labels, images, labels."""
    X = np.concatenate([_read_idx(path) for path in paths[0::2]])
    y = np.concatenate([_read_idx(path) for path in paths[1::2]])
    return X.reshape(len(X), -1), y


def parse_mat(paths: list[Path], *, key: str) -> Arrays:
    """A MATLAB file with the features under ``key`` and the classes under labels."""
    content = loadmat(str(paths[0]))
    return content[key], content["labels"].ravel()


def _read_idx(path: Path) -> NDArray[np.uint8]:
    content = gzip.decompress(path.read_bytes())
    ndim = content[3]
    shape = np.frombuffer(content, dtype=">u4", count=ndim, offset=4)
    return np.frombuffer(content, dtype=np.uint8, offset=4 + 4 * ndim).reshape(shape)
