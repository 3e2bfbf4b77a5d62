"""The columns of the tables, and the rows that their fits are stored as."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

import skpuot
from experiments.common import Record, timed
from experiments.paper.baselines import UnbiasedRiskPU
from experiments.tasks import OFFICE_CALTECH, UCI_AND_MNIST, Labels, Task

BASELINES = {"PU": {"top_k": False}, "PUSB": {"top_k": True}}
PARTIAL_W = {"W 0": {"alpha": 0.0}, "W 0.025": {"alpha": 0.025}}
PARTIAL_GW = {"GW 0": {"alpha": 0.0}, "GW 0.025": {"alpha": 0.025}}
METHODS = (*BASELINES, *PARTIAL_W, *PARTIAL_GW)

SWEPT_METHODS = ("W 0", "GW 0")
PRIOR_FACTORS = (0.8, 0.9, 1.0, 1.1, 1.2)
PAPER_TASKS = (*UCI_AND_MNIST, *OFFICE_CALTECH)
CELL = ["task", "method", "prior_factor"]
MAJORITY, RANDOM, HINDSIGHT = "Majority", "Random", "Hindsight*"


def cells(task: Task) -> Iterator[tuple[str, float]]:
    """The methods and prior factors that apply to a task."""
    in_paper = task.name in {known.name for known in PAPER_TASKS}
    for method in METHODS if task.shares_features else PARTIAL_GW:
        swept = in_paper and method in SWEPT_METHODS
        for factor in PRIOR_FACTORS if swept else (1.0,):
            if factor * task.prior <= 1:
                yield method, factor


def measure(task: Task, method: str, factor: float, n_draws: int) -> Iterator[Record]:
    """One method, told `factor` times the true prior."""
    fits = [run(task, method, factor, seed) for seed in range(n_draws)]
    return summarize(task, method, factor, fits)


def run(task: Task, method: str, factor: float, seed: int) -> Record:
    """Fit without the hidden labels, and then score against them."""
    draw = task.draw(seed)
    model = _model(method, factor * draw.prior, seed)
    if task.shares_features:
        X, y = draw.X, draw.y
    else:
        model, X, y = model.set_params(positives=draw.positives), draw.unlabeled, None
    labels, seconds = timed(lambda: model.fit_predict(X, y))
    found = labels[-len(draw.unlabeled) :]
    record = _scores(found, draw.y_true) | {"seconds": seconds}
    if method in PARTIAL_GW:
        # As in the authors' code. A user cannot do this, so it is never the result.
        candidates = [found, *model.starts_["selection"]]
        best = max(candidates, key=lambda rows: np.sum(rows == draw.y_true))
        record |= _scores(best, draw.y_true, prefix="hindsight_")
    return record


def _model(method: str, prior: float, seed: int) -> Any:
    if method in BASELINES:
        return UnbiasedRiskPU(prior, random_state=seed, **BASELINES[method])
    if method in PARTIAL_W:
        return skpuot.PartialWPU(
            prior, guide=None, random_state=seed, **PARTIAL_W[method]
        )
    return skpuot.PartialGWPU(
        prior, fuse=0, selection="criterion", random_state=seed, **PARTIAL_GW[method]
    )


def _scores(found: Labels, y_true: Labels, prefix: str = "") -> dict[str, float]:
    return {
        f"{prefix}accuracy": float(np.mean(found == y_true)),
        f"{prefix}f1": float(f1_score(y_true, found.astype(int))),
    }


def summarize(
    task: Task, method: str, factor: float, records: list[Record]
) -> Iterator[Record]:
    """A cell's means over the draws, and the cells that need no fit of their own."""
    fits = pd.DataFrame(records)
    cell = {"task": task.name, "method": method, "prior_factor": factor}
    yield from trivial_rows(task)
    # The median leaves out the first fit's imports and compilation.
    yield cell | _means(fits) | {"seconds": fits["seconds"].median()}
    if (method, factor) == ("GW 0", 1.0):
        yield cell | {"method": HINDSIGHT} | _means(fits, "hindsight_")


def _means(fits: pd.DataFrame, prefix: str = "") -> Record:
    return {
        "draws": len(fits),
        "accuracy": fits[f"{prefix}accuracy"].mean(),
        "deviation": fits[f"{prefix}accuracy"].std(ddof=0),
        "f1": fits[f"{prefix}f1"].mean(),
    }


def trivial_rows(task: Task) -> Iterator[Record]:
    """The expected scores of the two rules that never look at the data."""
    n = task.n_unlabeled
    share, picked = int(task.prior * n) / n, max(round(task.prior * n), 1) / n
    for method, flagged in [(MAJORITY, float(share > 0.5)), (RANDOM, picked)]:
        yield {
            "task": task.name,
            "method": method,
            "prior_factor": 1.0,
            "accuracy": share * flagged + (1 - share) * (1 - flagged),
            "f1": 2 * share * flagged / (share + flagged),
        }
