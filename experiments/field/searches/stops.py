"""Read down a ranking until each stopping rule says stop."""

import math

import numpy as np

from experiments.field.searches.counts import rows_to_recall
from experiments.field.searches.peers import hypergeometric_rule
from experiments.field.searches.replay import FixedRanking, fixed_ranking
from experiments.field.suites import Task

RECALL = CONFIDENCE = 0.95
N_ROUNDS = 50
RULES = "can_stop", "estimate", "peer"


def read_to_the_stop(fixed: FixedRanking, seed: int, rules: tuple = RULES) -> dict:
    """The share of U that each rule reads and its recall, and the share needed."""
    review, n_rows, n_hidden = fixed.start(seed), fixed.n_rows, fixed.n_hidden
    asks = {
        "can_stop": lambda: review.can_stop(RECALL, CONFIDENCE),
        "estimate": lambda: (
            (n_rounds % 2 == 0 or len(labels) == n_rows)  # It is the slow one.
            and review.can_stop(RECALL, CONFIDENCE, method="estimate")
        ),
        "peer": lambda: hypergeometric_rule(labels, n_rows, RECALL, CONFIDENCE),
    }
    figures, labels, waiting = {}, np.empty(0), set(rules)
    n_rounds = 0
    while waiting or labels.sum() < RECALL * n_hidden:
        rows = review.suggest(math.ceil(n_rows / N_ROUNDS))
        fixed.check(review, rows)
        labels, n_rounds = np.append(labels, fixed.y_true[rows]), n_rounds + 1
        for rule in [rule for rule in rules if rule in waiting and asks[rule]()]:
            figures[f"{rule}_read"] = len(labels) / n_rows
            figures[f"{rule}_recall"] = labels.sum() / n_hidden
            waiting.remove(rule)
    return figures | {"needed": rows_to_recall(labels, n_hidden, RECALL) / n_rows}


def stopping(task: Task, seed: int) -> dict:
    return read_to_the_stop(fixed_ranking(task, seed), seed)


def useless(seed: int) -> dict:
    """A search whose ranking is mere chance: the worst case of a stopping rule."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(2000) < rng.integers(20, 300)
    return read_to_the_stop(FixedRanking.in_order(labels), seed, ("can_stop", "peer"))
