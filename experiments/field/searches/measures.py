"""The simulated searches. The hidden labels reach a method only as its answers."""

import math
import warnings
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import clone

from experiments.common import timed
from experiments.field.searches import peers
from experiments.field.suites import Draw, Task
from skpuot import BiasedPositivesWarning, PartialWPU, Review, make_pu_pipeline

RECALL = CONFIDENCE = 0.95
SHORTLIST_RECALL, KNOWN_PAPERS, N_ROUNDS = 0.9, 10, 50
N_COUNTED = {"tables": 100, "biased": 200, "screening": 100}


def draw_of(task: Task, seed: int) -> Draw:
    """The task's draw; a screening keeps only the first of its known papers."""
    draw = task.draw(seed)
    if task.suite != "screening":
        return draw
    return replace(draw, y=draw.y * (draw.y.cumsum() <= KNOWN_PAPERS))


def batch_size(draw: Draw) -> int:
    return math.ceil(np.sum(draw.y == 0) / N_ROUNDS)


def start(draw: Draw, seed: int) -> Review:
    return Review(make_pu_pipeline(), draw.X, draw.y, random_state=seed)


def check(review: Review, draw: Draw, rows: pd.Index) -> None:
    review.record(pd.Series(draw.y_true[rows], rows))


def rows_to_recall(labels: np.ndarray, n_hidden: int, recall: float) -> int:
    return int(np.searchsorted(labels.cumsum(), recall * n_hidden - 1e-9)) + 1


def count_figures(review: Review, draw: Draw, prefix: str) -> dict:
    """The estimate as multiples of the truth, and whether P was called biased."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        estimate = review.estimate()
    n_hidden = draw.y_true[draw.y == 0].sum()
    return {
        f"{prefix}_ratio": estimate.count / n_hidden,
        f"{prefix}_covered": estimate.low <= n_hidden <= estimate.high,
        f"{prefix}_biased": any(w.category is BiasedPositivesWarning for w in caught),
    }


def shortlist_figures(review: Review, draw: Draw, prefix: str) -> dict:
    """The shortlist's recall, and its length over the shortest that would do."""
    n_hidden, n_checked = draw.y_true[draw.y == 0].sum(), len(review.labels_)
    length = n_checked + len(review.shortlist(recall=SHORTLIST_RECALL))
    labels = np.append(review.labels_, draw.y_true[review.suggest(len(draw.y))])
    shortest = rows_to_recall(labels, n_hidden, SHORTLIST_RECALL)
    return {
        f"{prefix}_recall": labels[:length].sum() / n_hidden,
        f"{prefix}_length": length / shortest,
    }


def read_to_the_stop(review: Review, draw: Draw, *, learns: bool) -> dict:
    """Read in rounds, asking both rules after each, until both have said stop."""
    n_rows, n_hidden = int(np.sum(draw.y == 0)), draw.y_true[draw.y == 0].sum()
    batch, ranking, figures = batch_size(draw), review.suggest(n_rows), {}
    for begin in range(0, n_rows, batch):
        rows = review.suggest(batch) if learns else ranking[begin : begin + batch]
        check(review, draw, rows)
        labels = review.labels_.to_numpy()
        if "can_stop_read" not in figures and review.can_stop(RECALL, CONFIDENCE):
            figures["can_stop_read"] = len(labels) / n_rows
            figures["can_stop_recall"] = labels.sum() / n_hidden
        if "peer_read" not in figures and peers.hypergeometric_rule(
            labels, n_rows, RECALL, CONFIDENCE
        ):
            figures["peer_read"] = len(labels) / n_rows
            figures["peer_recall"] = labels.sum() / n_hidden
        if len(figures) == 4 and labels.sum() >= RECALL * n_hidden:
            break
    return figures | {"needed": rows_to_recall(labels, n_hidden, RECALL) / n_rows}


def one_fit(task: Task, seed: int) -> dict:
    """All that one ranking allows: a shortlist, counts, and reading to the stop."""
    draw = draw_of(task, seed)
    review, n = start(draw, seed), N_COUNTED[task.suite]
    figures = shortlist_figures(review, draw, "shortlist")
    figures |= count_figures(review, draw, "none")
    for aim in ("find", "count"):
        branch = deepcopy(review)
        check(branch, draw, branch.suggest(n, aim=aim))
        figures |= count_figures(branch, draw, aim)
    if task.suite == "biased":
        figures |= shortlist_figures(branch, draw, "mended")
    return figures | read_to_the_stop(review, draw, learns=False)


def mixed(task: Task, seed: int) -> dict:
    """Rounds that find and rounds that count, with the model learning from both."""
    draw = draw_of(task, seed)
    review, n = start(draw, seed), N_COUNTED[task.suite] // 2
    for aim in ("count", "find", "count", "find"):
        check(review, draw, review.suggest(n, aim=aim))
    return count_figures(review, draw, "mixed")


def learning(task: Task, seed: int) -> dict:
    """A whole search, which learns from the answers of every round."""
    draw = draw_of(task, seed)
    review = start(draw, seed)
    return read_to_the_stop(review, draw, learns=True) | count_figures(
        review, draw, "end"
    )


def _needed(draw: Draw, order: np.ndarray) -> dict:
    hidden = draw.y_true[draw.y == 0]
    n_read = rows_to_recall(draw.y_true[order], hidden.sum(), RECALL)
    return {"needed": n_read / len(hidden)}


def linear(task: Task, seed: int) -> dict:
    draw = draw_of(task, seed)
    return _needed(draw, peers.refitted_linear(draw, batch_size(draw), RECALL))


def asreview(task: Task, seed: int) -> dict:
    draw = draw_of(task, seed)
    return _needed(draw, peers.asreview(draw, RECALL))


def useless(seed: int) -> dict:
    """A search whose ranking is mere chance: the worst case of a stopping rule."""
    rng = np.random.default_rng(seed)
    y = (np.arange(2005) < 5).astype(int)
    y_true = (np.arange(2005) < 5 + rng.integers(20, 300)).astype(int)
    draw = Draw(rng.random((len(y), 1)), y, y_true)
    return read_to_the_stop(Review(PartialWPU(0.01), draw.X, y), draw, learns=False)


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


def cost(task: Task, seed: int) -> dict:
    """CPU seconds of a round and of reasons, beside a plain fit on the same answers."""
    draw = draw_of(task, seed)
    review = start(draw, seed)
    rows = review.suggest(100)
    review.shortlist(1, reasons=1)  # Compiled code loads at its first call.
    _, one_round = timed(lambda: (check(review, draw, rows), review.suggest(100)))
    reviewed = np.isin(np.arange(len(draw.y)), rows)
    y, model = np.where(reviewed, draw.y_true, draw.y), clone(review.model_)
    return {
        "fit": timed(lambda: model.fit(draw.X, y, pu__reviewed=reviewed))[1],
        "round": one_round,
        "reasons": timed(lambda: review.shortlist(100, reasons=3))[1],
        "estimate": timed(review.estimate)[1],
    }
