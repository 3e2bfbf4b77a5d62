"""Counts and probabilities on made-up data, where the right answer is known."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.field.measures import NOISE, REPEATS
from skpuot import UncertainPriorWarning, make_pu_pipeline
from skpuot.datasets import make_pu_blobs

N_SEEDS = 10
blobs = partial(make_pu_blobs, n_features=10)


def highest_on_noise(n_positive: int, seed: int) -> float:
    """The highest probability in U when P is like any other rows."""
    X, y, _ = blobs(n_positive, 5000, prior=0.02, separation=0, random_state=seed)
    model = make_pu_pipeline(0.02, random_state=seed).fit(X, y)
    return model.predict_proba(X)[y == 0, 1].max()


def warns_when_separated(n_positive: int, seed: int) -> float:
    """One if the prior is called uncertain although the classes hardly overlap."""
    X, y, _ = blobs(n_positive, 5000, prior=0.02, random_state=seed)
    with warnings.catch_warnings(record=True, action="always") as raised:
        make_pu_pipeline(random_state=seed).fit(X, y)
    return float(any(w.category is UncertainPriorWarning for w in raised))


def move_by_repeats(n_positive: int, seed: int) -> float:
    """How far near copies of P move the estimate of a prior of 0.25."""
    X, y, _ = blobs(n_positive, 800, prior=0.25, random_state=seed)
    rows = np.repeat(np.arange(len(y)), np.where(y, REPEATS, 1))
    noise = np.random.default_rng(seed).normal(0, NOISE, X[rows].shape)
    once, repeated = (
        make_pu_pipeline(random_state=seed).fit(*data)["pu"].prior_
        for data in [(X, y), (X[rows] + y[rows, None] * noise, y[rows])]
    )
    return abs(repeated - once)


CASES = {
    "Highest probability on noise": (highest_on_noise, (30, 300)),
    "Warning on separated classes (1 or 0)": (warns_when_separated, (30, 300)),
    "Move of the prior by near copies": (move_by_repeats, (15, 100)),
}


def run(folder: Path, *, quick: bool) -> None:
    """Measure each case with few known positives and with many."""
    with warnings.catch_warnings(action="ignore"):
        table = pd.DataFrame(
            {"case": case, "positives": n, "seed": seed, "value": measure(n, seed)}
            for case, (measure, sizes) in CASES.items()
            for n in sizes[: 1 if quick else None]
            for seed in range(1 if quick else N_SEEDS)
        )
    if quick:
        print(table.to_string(index=False))
    else:
        folder.mkdir(parents=True, exist_ok=True)
        table.to_csv(folder / "field_made_up.csv", index=False, float_format="%.4g")
