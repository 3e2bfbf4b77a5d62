"""Score any rows by a fitted guide."""

import numpy as np
from sklearn import config_context
from sklearn.utils import Bunch
from tqdm.auto import tqdm

from skpuot._utils import (
    FloatArray,
    IndexArray,
    Matrix,
    Workers,
    load_rows,
    recall,
    row_blocks,
    row_bytes,
)
from skpuot.pu._learning._classifier import classifier_scores
from skpuot.pu._learning._kernel import MAX_LANDMARKS, kernel
from skpuot.pu._learning._rows import Views
from skpuot.pu._learning._stack import stack_scores


def guide_scores(
    guide: Bunch, X: Matrix, rows: IndexArray, n_jobs: int | None, verbose: int = 0
) -> FloatArray:
    """Score some rows of X, in blocks."""
    blocks = row_blocks(len(rows), 4 * row_bytes(X) + 16 * MAX_LANDMARKS, max_mib=256)
    workers = Workers(_score_block, n_jobs if len(blocks) > 1 else 1, guide=guide)
    scores = workers.map((load_rows(X, rows[block]),) for block in blocks)
    if verbose and blocks:
        scores = tqdm(scores, "Scoring", len(blocks))
    return np.concatenate([np.empty(0), *scores])


def _score_block(X: Matrix, guide: Bunch) -> FloatArray:
    # A model scores the rows of U that it learned from too low, and the hidden
    # positives most of all. So those keep the scores that they got when held out.
    is_remembered = "memory" in guide  # Not in release 0.1.
    scores = recall(guide.memory, X) if is_remembered else np.full(X.shape[0], np.nan)
    new = np.flatnonzero(np.isnan(scores))
    if len(new):
        scores[new] = _score_new(X[new] if len(new) < len(scores) else X, guide)
    return scores


def _score_new(X: Matrix, guide: Bunch) -> FloatArray:
    scores = np.full(X.shape[0], guide.intercept)
    if "rounds" in guide:
        for weight, classifiers in guide.rounds:
            scores += weight * classifier_scores(classifiers, X)
        return scores
    views = Views(guide.views, X)
    if "learners" in guide:
        with config_context(assume_finite=True):
            scores += stack_scores(guide.learners, views)
    if "coefficients" in guide:
        scores += (
            kernel((views.given, views.ranked), guide.landmarks) @ guide.coefficients
        )
    # Release 0.1 has these in place of the stack.
    for weight, trees in guide.get("forests", []):
        ranked = views.ranked.astype(np.float32)
        scores += weight * np.mean([tree.predict(ranked) for tree in trees], axis=0)
    return scores
