"""Counts and probabilities on made-up data, where the right answer is known."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from experiments.common import Case, Options, Record, over
from experiments.field.measures import NOISE, REPEATS
from skpuot import make_pu_pipeline
from skpuot.datasets import make_pu_blobs

blobs = partial(make_pu_blobs, n_features=10)


def highest_on_noise(n_positive: int, seed: int) -> float:
    """The highest probability in U when P is like any other rows."""
    X, y, _ = blobs(n_positive, 5000, prior=0.02, separation=0, random_state=seed)
    model = make_pu_pipeline(0.02, random_state=seed).fit(X, y)
    return model.predict_proba(X)[y == 0, 1].max()


def spread_when_separated(n_positive: int, seed: int) -> float:
    """The ratio of the ends of the prior's interval, where the classes lie apart."""
    X, y, _ = blobs(n_positive, 5000, prior=0.02, random_state=seed)
    low, high = make_pu_pipeline(random_state=seed).fit(X, y)["pu"].prior_interval_
    return high / low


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
    "Upper over lower end, classes apart": (spread_when_separated, (30, 300)),
    "Move of the prior by near copies": (move_by_repeats, (15, 100)),
}


def measure(case: str, n_positive: int, seed: int) -> Record:
    return {"value": CASES[case][0](n_positive, seed)}


def cases(options: Options) -> Iterator[Case]:
    for name, (_, sizes) in CASES.items():
        yield from over(case=[name], positives=sizes)(options)
