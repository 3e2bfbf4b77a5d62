"""The user's model inside a search. It is a cache: the log says what to fit it on.

The steps before the estimator are fitted once, so that a round only fits the estimator.
"""

from copy import copy
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from skpuot._utils import BoolArray, FloatArray, IndexArray, last_step
from skpuot.metrics import pu_lift_score
from skpuot.pu import BasePU, TrainingScores
from skpuot.review._log import (
    NEGATIVE,
    NEVER,
    POSITIVE,
    Event,
    Log,
    Strata,
    new_event,
    strata_by_rank,
)
from skpuot.review._pool import Pool

# A new fit is due once the answers, or the positives, have grown by these shares.
_MORE_ANSWERS, _MORE_POSITIVES = 0.1, 0.5
_MIN_NEW_ANSWERS = 10


def check_model(model: BaseEstimator) -> BasePU:
    """Return the PU estimator that `model` is, or ends in."""
    estimator = last_step(model)
    if not isinstance(estimator, BasePU):
        raise TypeError(
            "model must be a PartialWPU, a PartialGWPU or a Pipeline that ends in one; "
            f"got {estimator!r}."
        )
    return estimator


@dataclass
class Ranker:
    """A model that has `seen` the first events of a log, and its `order` of U."""

    pool: Pool
    model: BaseEstimator
    encoded: Any
    seen: int = NEVER
    order: IndexArray = field(default_factory=lambda: np.empty(0, np.intp))

    @classmethod
    def start(cls, model: BaseEstimator, pool: Pool) -> Self:
        """Fit the steps before the estimator."""
        model = clone(model)
        if pool.classes.tolist() != [0, 1]:  # P may not stay the rarer label.
            last_step(model).set_params(pos_label=pool.pos_label)
        return cls(pool, *_fit_encoder(model, pool.X, pool.targets(pool.is_known)))

    @property
    def estimator(self) -> BasePU:
        """The model's last step."""
        return last_step(self.model)

    @property
    def strata(self) -> Strata:
        """The order, as the log keeps it."""
        strata = np.full(len(self.pool.names), -1, dtype=np.int8)
        strata[self.order] = strata_by_rank(np.arange(len(self.order)))
        return strata

    def scores(self) -> TrainingScores:
        """Score the rows of the pool."""
        return self.estimator._training_scores(self.encoded, self.pool.is_known)

    def catch_up(self, log: Log, *, on_any_news: bool = False) -> list[Event]:
        """Fit again if the answers warrant it. Return the events that `log` lacks.

        Otherwise the model is that of the last ranking, so that a resumed search goes
        on as it would have.
        """
        last = log.ranking_before(len(log.events))
        is_ranked = last > log.numbers["add"][-1]
        logged = log.events[last].details["seen"] if is_ranked else NEVER
        seen = max(self.seen, logged)
        before, now = _lessons(log.answers_before(max(seen, 0))), _lessons(log.answers)
        has_news = not np.array_equal(before, now)
        if seen == NEVER or (has_news and (on_any_news or _is_due(log, before, now))):
            seen, has_news = len(log.events), False
        events = self._fit(log, seen) if seen != self.seen else []
        # A model that asks for particular rows learns much from each answer.
        if has_news and len(self.estimator._informative_rows(before[0] | before[1], 1)):
            events += self._fit(log, len(log.events))
        if self.seen != logged or not np.array_equal(self.strata, log.strata(last)):
            events.append(self._ranking(log))
        return events

    def prepare_count(self, log: Log) -> list[Event]:
        """Return what counting needs and `log` lacks: a baseline, and all ranks."""
        events = []
        if not log.numbers["baseline"]:
            unreviewed = copy(self)
            events = unreviewed._fit(log, 0)
            if not log.numbers["ranking"]:
                vars(self).update(vars(unreviewed))
                return [*events, self._ranking(log)]
        if log.ranking_after(log.numbers["add"][-1]) == NEVER:
            events += self.catch_up(log)
        return events

    def _fit(self, log: Log, seen: int) -> list[Event]:
        """Fit on the answers before event `seen`. Return any new baseline."""
        is_refuted, is_found = _lessons(log.answers_before(seen))
        is_reviewed, params = is_refuted | is_found, self.pool.fit_params
        if is_reviewed.any():
            params = params | {"reviewed": is_reviewed}
        y = self.pool.targets(is_found)
        self.model = _fit_last_step(self.model, self.encoded, y, params)
        scores = self.scores()
        self.seen, self.order = seen, _rank(log, ~log.is_known, scores.margins)
        if is_reviewed.any() or log.numbers["baseline"]:
            return []
        return [self._baseline(log, scores.own_fold)]

    def _ranking(self, log: Log) -> Event:
        is_new = log.added_in > max(log.ranking_before(len(log.events)), 0)
        rows = self.order[is_new[self.order]]
        return new_event("ranking", rows, self.strata, seen=self.seen)

    def _baseline(self, log: Log, own_fold: FloatArray) -> Event:
        """Place P among U by scores that favour neither, before any review."""
        order = _rank(log, ~np.isnan(own_fold), own_fold)
        is_unlabeled = ~log.is_known[order]
        ranks = (is_unlabeled.cumsum() - is_unlabeled).clip(max=is_unlabeled.sum() - 1)
        strata = np.full(len(own_fold), -1)
        strata[order] = strata_by_rank(ranks)
        lift = None
        if not is_unlabeled.all():
            lift = pu_lift_score(~is_unlabeled, own_fold[order], top=0.05)
        return new_event(
            "baseline",
            values=strata,
            prior=float(self.estimator.prior_),
            is_estimated=isinstance(self.estimator.prior, str),
            lift=lift,
        )

    def matched_positives(self, rows: IndexArray) -> pd.Series:
        """Name the known positive that transport pairs each of `rows` with, if any."""
        is_known = self.pool.is_known
        partners = self.estimator._partners(self.encoded, rows, is_known)
        of_p = self.estimator._name_positives(self.pool.names, is_known)
        matched = pd.Series(of_p.to_flat_index()[partners])
        if (partners >= 0).all():
            return matched
        return matched.convert_dtypes().mask(partners < 0)


def _lessons(answers: NDArray[np.int8]) -> BoolArray:
    """Return what a model learns from: the masks of "no" and of "yes"."""
    return np.array([answers == NEGATIVE, answers == POSITIVE])


def _is_due(log: Log, before: BoolArray, now: BoolArray) -> bool:
    if np.any(before & ~now):  # The model has learned something that was withdrawn.
        return True
    n_answers, n_positive = before.sum(), before[1].sum() + log.is_known.sum()
    return bool(
        now.sum() - n_answers >= max(_MORE_ANSWERS * n_answers, _MIN_NEW_ANSWERS)
        or now[1].sum() - before[1].sum() >= max(_MORE_POSITIVES * n_positive, 1)
    )


def _rank(log: Log, is_ranked: BoolArray, scores: FloatArray) -> IndexArray:
    rows = np.flatnonzero(is_ranked)
    return rows[np.lexsort([log.tie_breakers[rows], -scores[rows]])]


def _fit_encoder(model: BaseEstimator, X: Any, y: Any) -> tuple[BaseEstimator, Any]:
    """Fit the steps before the last. Return the model, and what they make of X."""
    if not isinstance(model, Pipeline):
        return model, X
    encoder = model[:-1]
    rows = encoder.fit_transform(X, y) if len(encoder) else X
    last, rows = _fit_encoder(model[-1], rows, y)
    return _with_steps(model, encoder.steps, last), rows


def _fit_last_step(
    model: BaseEstimator, rows: Any, y: Any, params: dict[str, Any]
) -> BaseEstimator:
    if not isinstance(model, Pipeline):
        return model._refit(rows, y, **params)
    last = _fit_last_step(model[-1], rows, y, params)
    return _with_steps(model, model.steps[:-1], last)


def _with_steps(
    pipeline: Pipeline, first: list[tuple[str, Any]], last: BaseEstimator
) -> Pipeline:
    pipeline = copy(pipeline)
    pipeline.steps = [*first, (pipeline.steps[-1][0], last)]
    return pipeline
