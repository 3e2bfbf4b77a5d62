"""The guide: a learned score of each row, which transport earns by selecting it.

A first round tells P from U. Where positives are common, its scores and the prior say
which rows of U are likely positives, and a second round learns from those too. Every
score of a training row comes from models that were fitted without that row.
"""

from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Bunch, check_random_state

from skpuot._utils import FloatArray, IndexArray, PUData, Seed, remember
from skpuot.pu._learning._classifier import fit_classifier
from skpuot.pu._learning._kernel import KernelLearner
from skpuot.pu._learning._rows import (
    Folds,
    Sample,
    Views,
    draw_sample,
    fit_views,
    make_folds,
    without_jitter,
)
from skpuot.pu._learning._scoring import guide_scores
from skpuot.pu._learning._second_round import (
    combine,
    inverse_deviation,
    second_share,
    self_train,
)
from skpuot.pu._learning._stack import Stack, fit_stack

# The stack's scores get this deviation: distances add less to it than to a classifier.
_STACK_DEVIATION = 3.0


def check_guide(guide: Any) -> None:
    """Refuse anything but None, "auto" or a classifier that can rank rows."""
    if guide is None or (isinstance(guide, str) and guide == "auto"):
        return
    can_rank = hasattr(guide, "predict_proba") or hasattr(guide, "decision_function")
    if isinstance(guide, type) or not (can_rank and hasattr(guide, "get_params")):
        raise ValueError(
            'guide must be None, "auto" or an instance of a scikit-learn classifier '
            f"with predict_proba or decision_function; got {guide!r}."
        )


class Learning:
    """What is learned from P and U before the prior is known; computed on demand."""

    def __init__(
        self,
        data: PUData,
        random_state: Seed,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.data = data
        seed = 0 if random_state is None else random_state
        self._seeds = check_random_state(seed).randint(2**31 - 1, size=3)
        self._work: dict[str, Any] = {"n_jobs": n_jobs, "verbose": verbose}

    @cached_property
    def sample(self) -> Sample:
        """The rows to learn from."""
        return draw_sample(self.data, np.random.RandomState(self._seeds[0]))

    @cached_property
    def views(self) -> Views:
        """The sample as the built-in learners see it."""
        X = without_jitter(self.sample)
        return Views(fit_views(X), X)

    @cached_property
    def folds(self) -> Folds:
        """Which rows of the sample are held out together."""
        return make_folds(self.sample, self.views.scaled, self.data.groups)

    @cached_property
    def stack(self) -> Stack:
        """The first round of the built-in learners."""
        parts = self.sample, self.views, self.folds, self._kernel
        return fit_stack(*parts, seed=self._seeds[1], **self._work)

    @cached_property
    def _kernel(self) -> KernelLearner:
        return KernelLearner(self.sample, self.views, self.folds)

    @cached_property
    def fair_scores(self) -> FloatArray:
        """The sample's scores for counting, which treat P and U alike."""
        # A blend of ranks blurs the gap between clean classes, and the kernel keeps it.
        stack = self.stack
        scores = combine(stack.fair, stack.by_kernel, stack.kernel_merit / 2)[0]
        # Rounding error must not order rows that the learners cannot tell apart.
        return scores.round(6)

    def independent_positives(self) -> IndexArray:
        """Return one row of X from each group of the sample's positives."""
        rows = np.flatnonzero(self.sample.in_p)
        first = np.unique(self.folds.groups[rows], return_index=True)[1]
        return self.sample.rows[rows[first]]

    def groups_of(self, rows: IndexArray) -> IndexArray:
        """Return the group of some rows of X, or -1 unless the sample has one copy."""
        sample = self.sample
        distinct, size = (
            sample.distinct_of_row[sample.rows],
            len(sample.distinct_of_row),
        )
        groups = np.full(size, -1)
        groups[distinct] = self.folds.groups
        groups[np.bincount(distinct, minlength=size) > 1] = -1
        return groups[sample.distinct_of_row[rows]]

    def fit_guide(
        self, guide: str | BaseEstimator, prior: float, noise_rate: float
    ) -> tuple[Bunch, FloatArray, FloatArray]:
        """Return the fitted guide, and its final and fair scores for each row of X.

        The second round doubts the share `noise_rate` of P that looks least positive.

        The fair scores are NaN outside the sample. Only they treat P and U alike: in
        the second round, a label returns through the guesses that it made.
        """
        sample = self.sample
        if isinstance(guide, str):
            model, held_out, fair = self._refine_stack(prior, noise_rate)
        else:
            parts = sample, self.folds, prior, noise_rate
            model, held_out, fair = fit_classifier(
                guide, *parts, seed=self._seeds[2], **self._work
            )
        scores = sample.spread(held_out)
        unseen = np.flatnonzero(np.isnan(scores))
        scores[unseen] = guide_scores(model, self.data.X, unseen, **self._work)
        model.memory = remember(sample.X, scores[sample.rows])
        return model, scores, sample.spread(fair)

    def _refine_stack(
        self, prior: float, noise_rate: float
    ) -> tuple[Bunch, FloatArray, FloatArray]:
        stack, model = self.stack, Bunch(views=self.views.fitted)
        share = second_share(stack, prior)
        second = np.zeros_like(stack.held_out)
        if share:
            coefficients, second = self_train(
                stack.held_out, share, self._kernel, self.sample, prior, noise_rate
            )
        scores, of_first, of_second, model.intercept = combine(
            stack.held_out, second, share, _STACK_DEVIATION
        )
        model.learners = [
            Bunch(**learner | {"weight": of_first * learner.weight})
            for learner in stack.learners
        ]
        if share:
            model.landmarks = self._kernel.landmarks
            model.coefficients = of_second * coefficients
        fair = stack.fair * (_STACK_DEVIATION * inverse_deviation(stack.fair))
        return model, scores, fair
