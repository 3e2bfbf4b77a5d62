"""One pool as a NumPy file and as a folder of Parquet files, written part by part."""

from pathlib import Path

import numpy as np
import pandas as pd

PRIOR, N_FEATURES = 0.01, 32
ROWS_PER_FILE = 250_000


def write_pool(folder: Path, n_positive: int, n_unlabeled: int) -> None:
    """Ten overlapping Gaussian clusters, of which one is positive; P is scattered."""
    rng = np.random.default_rng(0)
    centres, n_rows = 0.5 * rng.normal(size=(10, N_FEATURES)), n_positive + n_unlabeled
    y = np.zeros(n_rows, np.int64)
    y[rng.choice(n_rows, n_positive, replace=False)] = 1
    np.save(folder / "y.npy", y)
    X = np.lib.format.open_memmap(folder / "X.npy", "w+", float, (n_rows, N_FEATURES))
    (folder / "table").mkdir()
    for start in range(0, n_rows, ROWS_PER_FILE):
        known = y[start : start + ROWS_PER_FILE]
        is_negative = (known == 0) & (rng.random(len(known)) > PRIOR)
        rows = centres[rng.integers(1, 10, len(known)) * is_negative]
        rows += rng.normal(size=rows.shape)
        X[start : start + len(rows)] = rows
        table = pd.DataFrame(rows).add_prefix("x").assign(known=known)
        table.to_parquet(folder / "table" / f"{start:09}.parquet", use_dictionary=False)
    X.flush()
