"""Learn a ranking for each kind, at little more than the price of one.

One stack sets all of P against U. Its kernel then sets each kind against all other
rows, and some trees tell the kinds apart. All kinds share one graph.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skpuot._utils import FloatArray, IndexArray, Matrix, PUData, group_equal_rows
from skpuot.pu._geometry import learn_geometry, teach_kernel
from skpuot.pu._kinds._scores import KindScores, fit_votes
from skpuot.pu._w import STACK_WEIGHT, Guide
from skpuot.ranking import (
    Effort,
    Ranking,
    RankScale,
    Stack,
    StackedRanker,
    Term,
    TrainingSet,
    inverse_deviation,
    learn_stack,
)

# The parts of a kind's score: the common stack, its own kernel, and its log-votes.
_COMMON, _KERNEL, _VOTES = 0.4, 0.6, 1.6
_MAX_EXAMPLES = 2_000


class KindGuide:
    """What is learned before the shares matter: `stacks`, and their `geometry`.

    A kind's stack has all of its scores, but only the terms that are its own.
    """

    def __init__(self, data: PUData, kinds: IndexArray, effort: Effort) -> None:
        self._n_kinds, self._effort = kinds.max() + 1, effort
        data = data if self._n_kinds == 1 else _with_few_of_each(data, kinds)
        self.common = learn_stack(data, effort)
        self._kinds = _kinds_of_sample(self.common.training, data, kinds)
        self.stacks = [self.common]
        if self._n_kinds > 1:
            self._votes = fit_votes(self.common.training, self._kinds, effort.seed)
            self.stacks = self._learn_kinds()
        self.geometry = learn_geometry(self.stacks)

    def rewards(
        self, X: Matrix, priors: FloatArray, deviation: float
    ) -> tuple[KindScores, FloatArray]:
        """Return what rewards new rows, and the held-out rewards of the rows of X."""
        if self._n_kinds == 1:
            first = self.common.score_training_rows(X, self._effort)
            parts = StackedRanker(), self.common, first, self._effort, self.geometry
            blend, of_rows = Guide(*parts).rewards(X, priors[0], 0.0, deviation)
            assert blend is not None
            return KindScores(blend, 1.0), of_rows[:, None]

        deviation, weight = STACK_WEIGHT * deviation, self.geometry.weight
        lessons = teach_kernel(self.geometry, self.stacks, priors)
        # One factor for all kinds, or a kind with a flat score would be blown up.
        of_first = deviation * (1 - weight) * _inverse_deviation(self.stacks)
        of_lesson = deviation * weight * _inverse_deviation([x[1] for x in lessons])
        own, columns = [], []
        for kind, stack in enumerate(self.stacks):
            blend, scores = stack.blend.times(of_first), of_first * stack.held_out
            if lessons:
                stack, taught = lessons[kind]
                terms = blend.terms + taught.blend.times(of_lesson).terms
                blend = replace(blend, terms=terms)
                scores += of_lesson * taught.held_out
            own.append(blend)
            columns.append(stack.training.sample.spread(stack.rank_known_rows(scores)))
        scorer = KindScores(
            self.common.blend, _COMMON * of_first, self._votes, _VOTES * of_first, own
        )
        of_rows = np.column_stack(columns)
        rest = np.flatnonzero(np.isnan(of_rows[:, 0]))
        of_rows[rest] = scorer.score(X, rest, self._effort.n_jobs)
        return scorer, of_rows

    def _learn_kinds(self) -> list[Stack]:
        common, training = self.common, self.common.training
        sample, folds, kernel = training.sample, training.folds, common.kernel
        by_fold = self._votes.by_fold(training.views)
        own_fold = by_fold[folds.of_row, np.arange(len(folds.of_row))]
        is_unseen = folds.is_unseen(np.flatnonzero(sample.in_p))
        held_out = np.where(is_unseen[:, None], by_fold.mean(axis=0), own_fold)
        own_fold, held_out = (_VOTES * self._votes.log(x) for x in (own_fold, held_out))

        # Each kind weighs as much as a part of U, so that one factorisation serves all.
        as_p, as_u = self._kinds[:, kernel.rows], sample.negative[kernel.rows]
        size = min(as_p.sum(), as_u.sum()) / self._n_kinds
        as_p = as_p * (size / as_p.sum(axis=1, keepdims=True).clip(min=1e-300))
        weights = as_p.sum(axis=0) + as_u * (size * self._n_kinds / as_u.sum())
        ridge, stacks = kernel.ridge(weights), []
        for kind, in_p in enumerate(self._kinds):
            model, by_kernel = kernel.fit(ridge, 2 * as_p[kind] / weights - 1)
            scale = RankScale.fit(by_kernel, sample.pool)
            term, ranks = Term([model], _KERNEL, scale), _KERNEL * scale(by_kernel)
            stacks.append(
                replace(
                    common,
                    training=replace(training, sample=replace(sample, in_p=in_p)),
                    blend=replace(common.blend, terms=[term], intercept=0.0),
                    held_out=_COMMON * common.held_out + ranks + held_out[:, kind],
                    own_fold=_COMMON * common.own_fold + ranks + own_fold[:, kind],
                    by_kernel=by_kernel,
                )
            )
        return stacks


def _with_few_of_each(data: PUData, kinds: IndexArray) -> PUData:
    """Thin the kinds with most examples, or the stack's sample could lose the least."""
    weights, limit = data.weights.copy(), max(_MAX_EXAMPLES // (kinds.max() + 1), 1)
    for kind in np.flatnonzero(np.bincount(kinds[kinds >= 0]) > limit):
        rows = np.flatnonzero((kinds == kind) & (weights > 0))
        first, distinct = group_equal_rows(data.X[rows])
        weights[rows[distinct % -(-len(first) // limit) > 0]] = 0
    return replace(data, weights=weights)


def _kinds_of_sample(
    training: TrainingSet, data: PUData, kinds: IndexArray
) -> FloatArray:
    """Return each kind's weights in the sample, which has merged the equal rows."""
    sample, rows = training.sample, np.flatnonzero(kinds >= 0)
    weights = np.zeros((kinds.max() + 1, len(kinds)))
    np.add.at(weights, (kinds[rows], sample.distinct_of_row[rows]), data.weights[rows])
    weights = weights[:, sample.distinct_of_row[sample.rows]]
    return sample.in_p * weights / weights.sum(axis=0).clip(min=1e-300)


def _inverse_deviation(rankings: Sequence[Ranking]) -> float:
    centred = [x.held_out - x.held_out.mean() for x in rankings]
    return inverse_deviation(np.concatenate(centred)) if rankings else 0.0
