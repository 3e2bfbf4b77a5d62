"""The finished reviews, and the papers from which a search of one starts."""

import zlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from experiments.common import Options, data_folder
from experiments.field import files
from experiments.field.suites import SET_ASIDE_STEP
from skpuot import TableEncoder


@dataclass(frozen=True)
class Papers:
    """One review. `truth` is the hidden label; `stamp` is a digest of its file."""

    name: str
    set_aside: bool
    stamp: int
    frame: pd.DataFrame = field(repr=False)
    truth: np.ndarray = field(repr=False)

    def start(self, n_relevant: int, seed: int) -> np.ndarray:
        """The rows that are known at first: some relevant ones, then one other."""
        rng = np.random.default_rng(seed)
        relevant = rng.permutation(np.flatnonzero(self.truth))[:n_relevant]
        return np.append(relevant, rng.choice(np.flatnonzero(self.truth == 0)))

    @cached_property
    def terms(self) -> sparse.csr_matrix:
        """The papers as skpuot encodes them, scaled to a length of one."""
        return normalize(TableEncoder().fit_transform(self.frame))


def list_reviews(data: Path) -> list[Papers]:
    """Read the folder `abstracts`. Every third review by name is set aside."""
    reviews = []
    for position, (name, path) in enumerate(files.find_csv(data / "abstracts").items()):
        table, truth = files.read_table(path)
        files.require_columns(table, ["title", "abstract"], path)
        frame = table[["title", "abstract"]].fillna("").astype(str)
        set_aside = position % SET_ASIDE_STEP == 0
        stamp = zlib.crc32(files.checksum(path))
        reviews.append(Papers(name, set_aside, stamp, frame, truth))
    return reviews


def find_reviews(options: Options) -> list[Papers]:
    """The reviews in the command's ``--data``; the smallest, if it is quick."""
    if not (reviews := list_reviews(data_folder(options))):
        raise FileNotFoundError(f"{options.data} has no CSV files in abstracts/.")
    return [min(reviews, key=lambda x: len(x.truth))] if options.quick else reviews
