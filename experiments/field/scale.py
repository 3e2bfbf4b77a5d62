"""Time, memory and the size of the pickle, from a raw frame of 30 columns to scores."""

import pickle

import numpy as np
import pandas as pd

from experiments.common import Case, Options, Record, grid, timed, with_peak_memory
from skpuot import make_pu_pipeline

SIZES, QUICK_SIZES = (20_000, 100_000, 1_000_000), (1_000,)
N_POSITIVE, PRIOR = 300, 0.02
LEVELS = (3, 5, 8, 12, 50)


def make_frame(n_rows: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """24 numbers with gaps, five categories and a date; P's mask; the hidden labels."""
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) < N_POSITIVE
    y_true = y | (rng.random(n_rows) < PRIOR)
    X = pd.DataFrame(index=range(n_rows))
    for k in range(24):
        values = rng.normal(y_true * float(k < 6))
        X[f"number {k}"] = np.where(rng.random(n_rows) < 0.05 * (k < 4), np.nan, values)
    for n_levels in LEVELS:
        levels = np.array([f"level_{k}" for k in range(n_levels)], object)
        X[f"one of {n_levels}"] = rng.choice(levels, n_rows)
    X["date"] = rng.choice(pd.date_range("2020", "2025"), n_rows)
    return X, y, y_true


def fit_and_score(n_rows: int) -> dict[str, float]:
    make_pu_pipeline(PRIOR).fit(*make_frame(1_000)[:2])  # Loads the compiled code.
    X, y, y_true = make_frame(n_rows)
    model, fit_seconds = timed(lambda: make_pu_pipeline(random_state=0).fit(X, y))
    chances, predict_seconds = timed(lambda: model.predict_proba(X)[~y, 1])
    return {
        "fit_seconds": fit_seconds,
        "predict_seconds": predict_seconds,
        "pickle_mb": len(pickle.dumps(model)) / 1e6,
        "top_100_positives": y_true[~y][np.argsort(-chances)[:100]].sum(),
    }


def measure(n_rows: int) -> Record:
    """In a new process, whose peak includes Python and the frame."""
    return with_peak_memory(fit_and_score, n_rows)


def cases(options: Options) -> list[Case]:
    return grid(rows=QUICK_SIZES if options.quick else SIZES)
