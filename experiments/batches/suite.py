"""The Batches suite: a small fit on each field table, and batches of other rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.field import files

N_KNOWN, N_POOL, PRIOR, MAX_BATCH = 100, 2000, 0.05, 1500
SHARES = 0.0, 0.02, 0.1, 0.2
DRIFTS = "none", "scaled", "shifted"
# What the fit takes, and enough for a batch of 250 rows at the largest share.
MIN_POSITIVES = N_KNOWN + round(PRIOR * N_POOL) + 50


@dataclass(frozen=True)
class Batch:
    """Some rows, how many of them are positive, and the columns that were moved."""

    X: pd.DataFrame
    share: float
    count: int
    drift: str
    moved: list[str]


def draw_batches(path: Path, seed: int) -> tuple[pd.DataFrame, np.ndarray, list[Batch]]:
    """The training rows, their PU labels, and batches that share no row with them."""
    X, truth = files.read_table(path)
    rng = np.random.default_rng(seed)
    positives, negatives = (rng.permutation(np.flatnonzero(truth == c)) for c in (1, 0))
    n_hidden = round(PRIOR * N_POOL)
    known, hidden, positives = np.split(positives, [N_KNOWN, N_KNOWN + n_hidden])
    rest, negatives = np.split(negatives, [N_POOL - n_hidden])
    rows, batches = rng.permutation(np.r_[known, hidden, rest]), []
    for share in SHARES:
        size = min(MAX_BATCH, len(negatives), len(positives) / max(share, 1e-9))
        count = round(share * size)
        drawn = np.r_[
            rng.choice(positives, count, replace=False),
            rng.choice(negatives, int(size) - count, replace=False),
        ]
        batches += _with_drift(
            X.iloc[rng.permutation(drawn)], share, count, X.iloc[rows]
        )
    return X.iloc[rows], np.isin(rows, known).astype(int), batches


def _with_drift(
    X: pd.DataFrame, share: float, count: int, fitted: pd.DataFrame
) -> Iterator[Batch]:
    """Every number moves by 10%, or by half its deviation. Flags are no numbers."""
    numbers = fitted.select_dtypes("number")
    moved = list(numbers.columns[numbers.nunique() > 2])
    yield Batch(X, share, count, "none", [])
    if moved:
        changes = X[moved] * 1.1, X[moved] + fitted[moved].std() / 2
        for drift, changed in zip(DRIFTS[1:], changes, strict=True):
            yield Batch(X.assign(**changed), share, count, drift, moved)
