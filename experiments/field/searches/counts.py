"""Counts and shortlists. The hidden labels reach a search only as its answers."""

import numpy as np

from experiments.common import with_warnings
from experiments.field.searches.replay import FixedRanking, fixed_ranking
from experiments.field.suites import Task
from skpuot import Review

N_CHECKED, BIASED_DRAWS = 100, (0, 30, 50, 150)
RECALL = 0.9


def rows_to_recall(labels: np.ndarray, n_hidden: int, recall: float) -> int:
    return int(np.searchsorted(labels.cumsum(), recall * n_hidden - 1e-9)) + 1


def count_figures(review: Review, n_hidden: int, prefix: str = "count") -> dict:
    """The estimate as a multiple of the truth, and whether it came with a warning."""
    estimate, raised = with_warnings(review.estimate)
    return {
        f"{prefix}_ratio": max(estimate.count, 1) / max(n_hidden, 1),
        f"{prefix}_covered": estimate.low <= n_hidden <= estimate.high,
        f"{prefix}_warned": bool(raised),
    }


def list_figures(review: Review, fixed: FixedRanking, prefix: str = "count") -> dict:
    """A shortlist's recall, and its length over the shortest; none if it is refused."""
    try:
        length = len(review.labels_) + len(review.shortlist(recall=RECALL))
    except ValueError:
        return {}
    labels = np.append(review.labels_, fixed.y_true[review.suggest(fixed.n_rows)])
    return {
        f"{prefix}_recall": labels[:length].sum() / fixed.n_hidden,
        f"{prefix}_length": length / rows_to_recall(labels, fixed.n_hidden, RECALL),
    }


def _judge(
    task: Task, seed: int, prefix: str, n: int, aim: str = "count", **settings: bool
) -> dict:
    fixed = fixed_ranking(task, seed)
    review = fixed.start(seed, **settings)
    if n:
        fixed.check(review, review.suggest(n, aim=aim))
    figures = count_figures(review, fixed.n_hidden, prefix)
    return figures | list_figures(review, fixed, prefix)


def one_fit(task: Task, seed: int) -> dict:
    """Where P is a random sample: without saying so, and with `random_positives`."""
    return (
        _judge(task, seed, "none", 0)
        | _judge(task, seed, "find", N_CHECKED, "find")
        | _judge(task, seed, "count", N_CHECKED)
        | _judge(task, seed, "random_none", 0, random_positives=True)
        | _judge(task, seed, "random_count", N_CHECKED, random_positives=True)
    )


def biased(task: Task, seed: int) -> list[dict]:
    """Where P holds the obvious positives."""
    return [{"drawn": n} | _judge(task, seed, "count", n) for n in BIASED_DRAWS]
