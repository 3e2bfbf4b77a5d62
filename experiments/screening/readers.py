"""Each reader offers papers in batches, and is told their labels.

A reader returns the order in which it would have all the papers read, without those
known at the start. Once none that is relevant is left, it no longer learns.
"""

from collections.abc import Callable

import numpy as np
from sklearn.svm import LinearSVC

from experiments.screening.reviews import Papers
from skpuot import Review, make_pu_pipeline

# ASReview's settings. The positives together weigh this many times the negatives.
_SVM_C, _SVM_BALANCE = 0.11, 9.8


def batch_size(n_read: int) -> int:
    """Five papers, and an eighth of those that have been read."""
    return 5 + n_read // 8


def _read(
    papers: Papers, known: np.ndarray, offer: Callable[[np.ndarray, int], np.ndarray]
) -> np.ndarray:
    """Call ``offer(rows_just_answered, n)`` until every paper has been offered."""
    read, answered = known, known
    while len(read) < len(papers.truth):
        is_done = papers.truth[read].sum() == papers.truth.sum()
        size = len(papers.truth) if is_done else batch_size(len(read) - len(known))
        answered = offer(answered, size)
        read = np.append(read, answered)
    return read[len(known) :]


def skpuot(papers: Papers, known: np.ndarray, seed: int) -> np.ndarray:
    """`Review` on the raw frame, with no setting."""
    y = np.isin(np.arange(len(papers.truth)), known) * papers.truth
    model = make_pu_pipeline(random_state=seed)
    review = Review(model, papers.frame, y, random_state=seed)

    def offer(answered: np.ndarray, n: int) -> np.ndarray:
        review.record({row: papers.truth[row] for row in answered if not y[row]})
        return review.suggest(n).to_numpy()

    return _read(papers, known, offer)


def svm(papers: Papers, known: np.ndarray, seed: int) -> np.ndarray:
    """ASReview's default learner, which sees only the answers, on skpuot's terms."""
    is_read = np.zeros(len(papers.truth), bool)

    def offer(answered: np.ndarray, n: int) -> np.ndarray:
        is_read[answered] = True
        labels = papers.truth[is_read]
        weights = np.where(labels, _SVM_BALANCE * np.sum(1 - labels) / labels.sum(), 1)
        weights *= _SVM_C / weights.mean()
        model = LinearSVC(random_state=seed).fit(papers.terms[is_read], labels, weights)
        order = np.argsort(-model.decision_function(papers.terms), kind="stable")
        return order[~is_read[order]][:n]

    return _read(papers, known, offer)


def asreview(papers: Papers, known: np.ndarray, seed: int) -> np.ndarray:
    """ASReview's default model, on the raw frame, fitted after every batch."""
    from asreview import ActiveLearningCycle
    from asreview.models.models import get_ai_config

    cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
    X, is_read = cycle.transform(papers.frame), np.zeros(len(papers.truth), bool)

    def offer(answered: np.ndarray, n: int) -> np.ndarray:
        is_read[answered] = True
        cycle.fit(X[is_read], papers.truth[is_read])
        return np.flatnonzero(~is_read)[cycle.rank(X[~is_read])[:n]]

    return _read(papers, known, offer)


READERS = {reader.__name__: reader for reader in (skpuot, svm, asreview)}
