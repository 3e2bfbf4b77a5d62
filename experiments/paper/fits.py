"""The columns of the tables, and what one fit of one of them yields."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import f1_score

import skpuot
from experiments.common import Record, timed
from experiments.paper.baselines import UnbiasedRiskPU
from experiments.tasks import OFFICE_CALTECH, UCI_AND_MNIST, Draw, Labels, Task

BASELINES = {"PU": {"top_k": False}, "PUSB": {"top_k": True}}
PARTIAL_W = {"W 0": {"alpha": 0.0}, "W 0.025": {"alpha": 0.025}}
PARTIAL_GW = {"GW 0": {"alpha": 0.0}, "GW 0.025": {"alpha": 0.025}}
METHODS = (*BASELINES, *PARTIAL_W, *PARTIAL_GW)

SWEPT_METHODS = ("W 0", "GW 0")
PRIOR_FACTORS = (0.8, 0.9, 1.0, 1.1, 1.2)
PAPER_TASKS = (*UCI_AND_MNIST, *OFFICE_CALTECH)


@dataclass(frozen=True)
class Fit:
    """One method on one draw, told ``prior_factor`` times the true prior."""

    task: Task
    method: str
    prior_factor: float
    seed: int


def cells(task: Task) -> Iterator[tuple[str, float]]:
    """The methods and prior factors that apply to a task."""
    in_paper = task.name in {known.name for known in PAPER_TASKS}
    for method in METHODS if task.shares_features else PARTIAL_GW:
        swept = in_paper and method in SWEPT_METHODS
        for factor in PRIOR_FACTORS if swept else (1.0,):
            if factor * task.prior <= 1:
                yield method, factor


def run(fit: Fit) -> Record:
    """Fit without the hidden labels, and then score against them."""
    draw = fit.task.draw(fit.seed)
    model, X, y = _set_up(fit, draw)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        labels, seconds = timed(lambda: model.fit_predict(X, y))
    found = labels[-len(draw.unlabeled) :]
    record = _scores(found, draw.y_true)
    record["seconds"] = seconds
    record["warnings"] = sorted({warning.category.__name__ for warning in caught})
    if fit.method in PARTIAL_GW:
        # As in the authors' code. A user cannot do this, so it is never the result.
        candidates = [found, *model.starts_["selection"]]
        best = max(candidates, key=lambda rows: np.sum(rows == draw.y_true))
        record |= _scores(best, draw.y_true, prefix="hindsight_")
    return record


def _set_up(fit: Fit, draw: Draw) -> tuple[Any, ArrayLike, Labels | None]:
    prior, seed = fit.prior_factor * draw.prior, fit.seed
    if fit.method in BASELINES:
        model = UnbiasedRiskPU(prior, random_state=seed, **BASELINES[fit.method])
    elif fit.method in PARTIAL_W:
        options = PARTIAL_W[fit.method]
        model = skpuot.PartialWPU(prior, guide=None, random_state=seed, **options)
    else:
        options = PARTIAL_GW[fit.method] | {"selection": "criterion", "fuse": 0}
        model = skpuot.PartialGWPU(prior, random_state=seed, **options)
    if fit.task.shares_features:
        return model, draw.X, draw.y
    return model.set_params(positives=draw.positives), draw.unlabeled, None


def _scores(found: Labels, y_true: Labels, prefix: str = "") -> dict[str, float]:
    return {
        f"{prefix}accuracy": float(np.mean(found == y_true)),
        f"{prefix}f1": float(f1_score(y_true, found.astype(int))),
    }
