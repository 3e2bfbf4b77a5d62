"""The user's model inside a search. It is a cache: the log says what to fit it on.

The steps before the estimator are fitted once, so that a round only fits the estimator.
"""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from skpuot._utils import BoolArray, FloatArray, IndexArray, last_step
from skpuot._utils._row_notes import blank_rows
from skpuot.metrics import pu_lift_score
from skpuot.preprocessing import as_table
from skpuot.pu import BasePU, TrainingScores
from skpuot.review._log import (
    NEGATIVE,
    NEVER,
    POSITIVE,
    Event,
    Log,
    Strata,
    grown,
    new_event,
    strata_by_rank,
)
from skpuot.review._rows import Pool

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
    """A model that has `seen` the first events of a log, and its `order` of U.

    It is fitted on all of X. `faces` gives each thing of the log the position in X of
    the row that stands for it, or -1, as of the roster's `last_change`.
    """

    pool: Pool
    model: BaseEstimator
    encoded: Any
    seen: int = NEVER
    last_change: int = NEVER
    order: IndexArray = field(default_factory=lambda: np.empty(0, np.intp))
    faces: IndexArray = field(default_factory=lambda: np.empty(0, np.intp))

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

    def blank_rows(self) -> BoolArray:
        """Mark the rows of X that have no value at all."""
        rows = self.encoded
        if not sparse.issparse(rows):
            is_empty = as_table(rows).isna().all(axis=1)
            rows = np.where(is_empty, np.nan, 0)[:, None]
        return blank_rows(self.encoded, rows)

    def in_x(self, rows: IndexArray) -> IndexArray:
        """Return the positions in X of those of some things that the model has."""
        places = self.faces[rows[rows < len(self.faces)]]
        return places[places >= 0]

    def _mask_over_x(self, is_chosen: BoolArray) -> BoolArray:
        mask = np.zeros(len(self.pool.names), dtype=bool)
        mask[self.in_x(np.flatnonzero(is_chosen))] = True
        return mask

    def strata(self, log: Log) -> Strata:
        """Return the order, as the log keeps it."""
        strata = np.full(log.n_rows, -1, dtype=np.int8)
        strata[self.order] = strata_by_rank(np.arange(len(self.order)))
        return strata

    def scores(self, log: Log) -> TrainingScores:
        """Score the log's things, with NaN for those that the model lacks."""
        of_x = self.estimator._training_scores(self.encoded, self.pool.is_known)
        faces = grown(self.faces, log.n_rows, -1)
        return TrainingScores(*(np.where(faces < 0, np.nan, x[faces]) for x in of_x))

    def informative_rows(self, is_answered: BoolArray, n: int) -> IndexArray:
        """Return up to `n` things that the model would like to have checked first."""
        places = self.estimator._informative_rows(self._mask_over_x(is_answered), n)
        things = np.full(len(self.pool.names), -1)
        things[self.faces[self.order]] = self.order
        return things[places][things[places] >= 0]

    def catch_up(
        self, log: Log, places: IndexArray, *, on_any_news: bool = False
    ) -> list[Event]:
        """Fit again if the answers warrant it. Return the events that `log` lacks.

        Otherwise the model is that of the last ranking, so that a resumed search goes
        on as it would have.
        """
        seen, now = self._seen_by_last_fit(log), _lessons(log.answers)
        before = _lessons(log.answers_before(seen))
        has_news = not np.array_equal(before, now)
        if seen == NEVER or (has_news and (on_any_news or _is_due(log, before, now))):
            events = self._fit(log, places, len(log.events))
        else:
            events = self._fit(log, places, seen)
            # A model that asks for particular rows learns much from each answer.
            if has_news and len(self.informative_rows(before[0] | before[1], 1)):
                events += self._fit(log, places, len(log.events))
        return events if self._is_logged(log) else [*events, self._ranking(log)]

    def _seen_by_last_fit(self, log: Log) -> int:
        """Return how many events the latest fit had, or NEVER if rows have changed."""
        last = log.ranking_before(len(log.events))
        if last < log.last_change:
            return NEVER
        return int(max(self.seen, log.events[last].details["seen"]))

    def _is_logged(self, log: Log) -> bool:
        last = log.ranking_before(len(log.events))
        return (
            last > log.last_change
            and log.events[last].details["seen"] == self.seen
            and np.array_equal(self.strata(log), log.strata(last))
        )

    def prepare_count(self, log: Log, places: IndexArray) -> list[Event]:
        """Return what counting needs and `log` lacks: a baseline, and all ranks."""
        if not log.numbers["baseline"] and not log.numbers["ranking"]:
            return [*self._fit(log, places, 0), self._ranking(log)]
        # The order that is in use must outlast a fit without the answers.
        events = [] if log.numbers["baseline"] else copy(self)._fit(log, places, 0)
        return events if log.is_ranked else events + self.catch_up(log, places)

    def _fit(self, log: Log, places: IndexArray, seen: int) -> list[Event]:
        """See to a fit on the answers before event `seen`. Return any new baseline."""
        if (seen, log.last_change) == (self.seen, self.last_change):
            return []
        faces = log.roster.faces(places >= 0)
        # Nothing is kept of a fit that fails.
        new = replace(self, faces=np.where(faces < 0, -1, places[faces]))
        y, params = new._targets(log, log.answers_before(seen))
        self.model = _fit_last_step(self.model, self.encoded, y, params)
        self.seen, self.last_change, self.faces = seen, log.last_change, new.faces
        scores = self.scores(log)
        self.order = _rank(log, log.in_u & (faces >= 0), scores.margins)
        if "reviewed" in params or log.numbers["baseline"]:
            return []
        return [self._baseline(log, scores.own_fold)]

    def _targets(
        self, log: Log, answers: NDArray[np.int8]
    ) -> tuple[Any, dict[str, Any]]:
        """Return `y` and the other arguments of a fit. A thing weighs as one row."""
        is_refuted, is_found = map(self._mask_over_x, _lessons(answers))
        params = dict(self.pool.fit_params)
        if (is_reviewed := (is_refuted | is_found) & ~self.pool.is_known).any():
            params["reviewed"] = is_reviewed
        is_used = self._mask_over_x(log.in_u | (log.is_known & log.is_at_hand))
        # The copy of a known positive that has left X is neither in P nor in U.
        is_used &= self.pool.is_known | ~self._mask_over_x(log.is_known)
        if not is_used.all():
            params["sample_weight"] = is_used.astype(float)
        return self.pool.targets(is_found), params

    def _ranking(self, log: Log) -> Event:
        is_new = log.entered_in > max(log.ranking_before(len(log.events)), 0)
        rows = self.order[is_new[self.order]]
        return new_event("ranking", rows, self.strata(log), seen=self.seen)

    def _baseline(self, log: Log, own_fold: FloatArray) -> Event:
        """Place P among U by scores that favour neither, before any review."""
        order = _rank(log, ~np.isnan(own_fold) & (log.in_u | log.is_known), own_fold)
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
        partners = self.estimator._partners(self.encoded, self.in_x(rows), is_known)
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
