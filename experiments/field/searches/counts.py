"""The simulated searches. The hidden labels reach a method only as its answers."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from experiments.common import with_warnings
from experiments.field.searches import peers
from experiments.field.searches.replay import FixedRanking
from experiments.field.suites import TABLE_POSITIVES, Draw, Task
from skpuot import PartialWPU, Review, make_pu_pipeline

RECALL = CONFIDENCE = 0.95
SHORTLIST_RECALL, KNOWN_PAPERS, N_ROUNDS = 0.9, 10, 50
RULES = "can_stop", "estimate", "peer"
N_COUNTED = {"tables": 100, "biased": 200, "screening": 100}


def draw_of(task: Task, seed: int) -> Draw:
    """The task's draw; a screening keeps only the first of its known papers."""
    draw = task.draw(seed)
    if task.suite != "screening":
        return draw
    return replace(draw, y=draw.y * (draw.y.cumsum() <= KNOWN_PAPERS))


def has_smallest_p(task: Task) -> bool:
    """Whether a task is its table's first, or a screening."""
    return task.name in (task.source, f"{task.source} {min(TABLE_POSITIVES)}")


def part_of(draw: Draw, is_kept: np.ndarray, n_rows: int) -> Draw:
    """Some rows of a draw, with `n_rows` of U at most."""
    is_kept = is_kept & ((draw.y == 1) | (np.cumsum(draw.y == 0) <= n_rows))
    X = draw.X[is_kept]
    X = X.reset_index(drop=True) if isinstance(X, pd.DataFrame) else X
    return Draw(X, draw.y[is_kept], draw.y_true[is_kept])


@cache
def fixed_ranking(task: Task, seed: int) -> FixedRanking:
    """One fit, which all parts that need no learning share."""
    return FixedRanking.of(draw_of(task, seed))


def batch_size(draw: Draw) -> int:
    return math.ceil(np.sum(draw.y == 0) / N_ROUNDS)


def start(draw: Draw, seed: int) -> Review:
    return Review(make_pu_pipeline(), draw.X, draw.y, random_state=seed)


def check(review: Review, draw: Draw, rows: pd.Index) -> None:
    review.record(pd.Series(draw.y_true[rows], rows))


def rows_to_recall(labels: np.ndarray, n_hidden: int, recall: float) -> int:
    return int(np.searchsorted(labels.cumsum(), recall * n_hidden - 1e-9)) + 1


def count_figures(review: Review, n_hidden: int, prefix: str) -> dict:
    """The estimate as a multiple of the truth, and what it warned of."""
    estimate, raised = with_warnings(review.estimate)
    is_biased = [name == "BiasedPositivesWarning" for name in raised]
    return {
        f"{prefix}_ratio": max(estimate.count, 1) / max(n_hidden, 1),
        f"{prefix}_covered": estimate.low <= n_hidden <= estimate.high,
        f"{prefix}_biased": any(is_biased),
        f"{prefix}_warned": not all(is_biased),
    }


def n_hidden_in(draw: Draw | FixedRanking) -> int:
    return int(draw.y_true[draw.y == 0].sum())


def shortlist_figures(review: Review, draw: Draw, prefix: str) -> dict:
    """The shortlist's recall, and its length over the shortest that would do."""
    n_hidden, n_checked = n_hidden_in(draw), len(review.labels_)
    length = n_checked + len(review.shortlist(recall=SHORTLIST_RECALL))
    labels = np.append(review.labels_, draw.y_true[review.suggest(len(draw.y))])
    shortest = rows_to_recall(labels, n_hidden, SHORTLIST_RECALL)
    return {
        f"{prefix}_recall": labels[:length].sum() / n_hidden,
        f"{prefix}_length": length / shortest,
    }


def read_to_the_stop(review: Review, draw: Draw, rules: tuple = RULES) -> dict:
    """Read in rounds, until all rules have said stop."""
    n_rows, n_hidden = int(np.sum(draw.y == 0)), n_hidden_in(draw)
    asks = {
        "can_stop": lambda: review.can_stop(RECALL, CONFIDENCE),
        "estimate": lambda: (
            (n_rounds % 2 == 0 or len(labels) == n_rows)  # It is the slow one.
            and review.can_stop(RECALL, CONFIDENCE, method="estimate")
        ),
        "peer": lambda: peers.hypergeometric_rule(labels, n_rows, RECALL, CONFIDENCE),
    }
    figures, labels, waiting = {}, np.empty(0), set(rules)
    n_rounds = 0
    while waiting or labels.sum() < RECALL * n_hidden:
        check(review, draw, review.suggest(batch_size(draw)))
        labels, n_rounds = review.labels_.to_numpy(), n_rounds + 1
        for rule in [rule for rule in rules if rule in waiting and asks[rule]()]:
            figures[f"{rule}_read"] = len(labels) / n_rows
            figures[f"{rule}_recall"] = labels.sum() / n_hidden
            waiting.remove(rule)
    return figures | {"needed": rows_to_recall(labels, n_hidden, RECALL) / n_rows}


def one_fit(task: Task, seed: int) -> dict:
    """All that one ranking allows: a shortlist, counts, and reading to the stop."""
    fixed, n = fixed_ranking(task, seed), N_COUNTED[task.suite]
    figures = shortlist_figures(
        fixed.start(seed, random_positives=True), fixed, "shortlist"
    )
    figures |= count_figures(fixed.start(seed), n_hidden_in(fixed), "none")
    for aim in ("find", "count"):
        review = fixed.start(seed)
        check(review, fixed, review.suggest(n, aim=aim))
        figures |= count_figures(review, n_hidden_in(fixed), aim)
    if task.suite == "biased":
        figures |= shortlist_figures(review, fixed, "mended")
    return figures | read_to_the_stop(fixed.start(seed), fixed)


def mixed(task: Task, seed: int) -> dict:
    """Rounds that find and rounds that count, with the model learning from both."""
    draw = draw_of(task, seed)
    review, n = start(draw, seed), N_COUNTED[task.suite] // 2
    for aim in ("count", "find", "count", "find"):
        check(review, draw, review.suggest(n, aim=aim))
    return count_figures(review, n_hidden_in(draw), "mixed")


def learning(task: Task, seed: int) -> dict:
    """A whole search, which learns from its answers."""
    draw = draw_of(task, seed)
    return read_to_the_stop(start(draw, seed), draw)


def linear(task: Task, seed: int) -> dict:
    draw = draw_of(task, seed)
    order = peers.refitted_linear(draw, batch_size(draw), RECALL)
    n_read = rows_to_recall(draw.y_true[order], n_hidden_in(draw), RECALL)
    return {"needed": n_read / np.sum(draw.y == 0)}


def useless(seed: int) -> dict:
    """A search whose ranking is mere chance: the worst case of a stopping rule."""
    rng = np.random.default_rng(seed)
    y = (np.arange(2005) < 5).astype(int)
    y_true = (np.arange(2005) < 5 + rng.integers(20, 300)).astype(int)
    draw = Draw(rng.random((len(y), 1)), y, y_true)
    return read_to_the_stop(
        Review(PartialWPU(0.01, guide=None), draw.X, y), draw, ("can_stop", "peer")
    )


def reasons(seed: int) -> dict:
    """How often `reason_1` names the column that made a listed row positive.

    Each of three columns makes a row positive when it passes a bound. Three others are
    correlated with those, and the rest is noise.
    """
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(4000, 30))
    values[:, 3:6] = 0.7 * values[:, :3] + 0.7 * values[:, 3:6]
    is_cause = values[:, :3] > 2
    y = is_cause.any(axis=1) & (rng.random(len(values)) < 0.4)
    X = pd.DataFrame(np.exp(values / 2) * rng.lognormal(0, 2, 30)).add_prefix("c")
    listed = Review(make_pu_pipeline(), X, y).shortlist(100, reasons=1)
    named = listed["reason_1"].str.extract(r"^c(\d+) ")[0].fillna(-1).astype(int)
    is_named = is_cause[listed.index] & (named.to_numpy()[:, None] == np.arange(3))
    return {"named": is_named.any(axis=1).sum() / is_cause[listed.index].any(1).sum()}
