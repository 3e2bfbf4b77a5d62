"""A batch as a fitted model sees it."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import (
    FloatArray,
    IndexArray,
    Matrix,
    encode,
    is_partitioned,
    last_step,
    load_rows,
    read_rows,
    row_blocks,
    row_bytes,
    stack_rows,
)
from skpuot._utils._row_notes import blank_rows, noted_sources
from skpuot.pu._batch import ShareEstimate
from skpuot.pu._inference import log_odds_of
from skpuot.pu._partial_w import PartialWPU


class ScoredBatch:
    """The `log_odds` of a batch's `filled` rows, and its `estimate` of the share.

    Columns that have moved but tell little are put back before the rows are scored.
    Those that tell more cannot be without knowing the share, and are listed as `moved`.
    """

    def __init__(self, model: BaseEstimator, X: Any, confidence: float = 0.9) -> None:
        self.model = getattr(model, "best_estimator_", model)
        self.estimator = last_step(self.model)
        if not isinstance(self.estimator, PartialWPU):
            raise TypeError(
                "model must be a fitted PartialWPU, or a Pipeline that ends in one; "
                f"got {self.estimator!r}."
            )
        check_is_fitted(self.estimator)
        reference = self.estimator._batch_reference()
        self._scores, self._columns = reference.scores, reference.columns
        self.n_rows, self.log_odds = 0, np.empty(0)
        self.filled = self.moved = np.empty(0, np.intp)
        self.estimate = ShareEstimate(0, 0, 0)
        X = encode(self.model, X)
        self._sources = noted_sources(X)
        if is_partitioned(X) or getattr(X, "shape", [1])[0]:
            rows = read_rows(self.estimator, X, reset=False)
            self.n_rows = rows.shape[0]
            self.filled = np.flatnonzero(~blank_rows(X, rows))
        if len(self.filled):
            self._read(rows, confidence)

    def _read(self, rows: Matrix, confidence: float) -> None:
        columns, prior = self._columns, self.estimator.prior_
        n_filled, rng = len(self.filled), np.random.default_rng(0)
        drawn = rng.choice(n_filled, min(n_filled, 8_000), replace=False)
        sample = load_rows(rows, self.filled[drawn])
        seen = columns.shares_in(sample)
        places = columns.moved(seen, len(drawn), prior)
        reliance = self._reliance(sample, places)
        if 0 < reliance <= columns.max_reliance:
            self.log_odds = self._restored_log_odds(rows, places)
        else:
            self.log_odds = self._log_odds(rows)[self.filled]
        self.estimate = self._scores.estimate(
            self.log_odds, prior, self.estimator.prior_interval_, confidence, reliance
        )
        if reliance <= columns.max_reliance:
            # If only the ties between columns change, they contradict the scores.
            shares = np.linspace(self.estimate.low, self.estimate.high, 5)
            others = columns.contradicting(seen, len(drawn), prior, shares)
            places = others[~np.isin(others, places)]
            reliance = self._reliance(sample, places)
        if reliance > columns.max_reliance:
            self.moved = columns.columns[places]

    def _reliance(self, sample: Matrix, places: IndexArray) -> float:
        """Return the part of a change in the share that these columns alone show."""
        if not len(places):
            return 0.0
        sample, weights = sample[: max(250, sample.shape[0] // 8)], (0, 0.3)
        versions = [self._columns.restored(sample, places, w) for w in weights]
        fewer, more = self._log_odds(stack_rows(versions)).reshape(2, -1)
        return max(abs(self._scores.weight_between(fewer, more)) / weights[1], 1e-9)

    def _restored_log_odds(self, rows: Matrix, places: IndexArray) -> FloatArray:
        blocks = row_blocks(len(self.filled), row_bytes(rows), max_mib=128)
        loaded = (load_rows(rows, self.filled[block]) for block in blocks)
        restored = (self._columns.restored(block, places, 0) for block in loaded)
        return np.concatenate(list(map(self._log_odds, restored)))

    def _log_odds(self, rows: Matrix) -> FloatArray:
        margins = self.estimator._rule(rows, self.estimator.n_jobs)
        return log_odds_of(margins, self.estimator.calibration_)

    def name_moved(self) -> list[str]:
        """Name the columns as the user's table or the steps do, or else by number."""
        names = self._sources or _feature_names(self.model, None)
        shown = (f"column {x}" if names is None else repr(names[x]) for x in self.moved)
        return list(dict.fromkeys(shown))

    def histograms(self, tops: FloatArray) -> FloatArray:
        """Count the rows, and the expected positives and negatives, in bins of rank."""
        scores, prior = self._scores, min(self.estimator.prior_, 1 - 1e-6)
        cuts = np.quantile(
            scores.of_u, 1 - tops, weights=scores.in_u, method="inverted_cdf"
        )
        observed, of_u, of_p = (
            np.bincount(cuts.searchsorted(log_odds), weights, len(cuts) + 1)
            for log_odds, weights in [
                (self.log_odds, None),
                (scores.of_u, scores.in_u / scores.in_u.sum()),
                (scores.of_p, scores.in_p / scores.in_p.sum()),
            ]
        )
        of_negatives = (of_u - prior * of_p).clip(min=1e-12)
        count = self.estimate.share * len(self.filled)
        negatives = (len(self.filled) - count) * of_negatives / of_negatives.sum()
        return np.array([observed, count * of_p, negatives])


def _feature_names(model: Any, given: Any) -> Any:
    if not isinstance(model, Pipeline):
        return getattr(model, "feature_names_in_", given)
    try:
        names = model[:-1].get_feature_names_out(given) if len(model) > 1 else given
    except AttributeError:  # A step need not name its outputs.
        names = None
    return _feature_names(model[-1], names)
