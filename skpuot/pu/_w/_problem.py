"""One data set's transport problem, which can be solved for any prior."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpuot._utils import BoolArray, IndexArray, PUData, as_counts
from skpuot.pu._ground_cost import (
    check_metric,
    cost_deviation,
    fit_metric_params,
    ground_cost,
)
from skpuot.pu._w._extension import Extension
from skpuot.pu._w._guide import Guide, Rewards
from skpuot.pu._w._margins import Margins, count_partners
from skpuot.pu._w._probes import learned_probes, random_probes
from skpuot.pu._w._selection import Selection, Selector
from skpuot.ranking import TrainingSet
from skpuot.solvers._sparse import Cost

_DEVIATION_SAMPLE = 64
# Two for each fold. With fewer, plain distances are right more often.
_MIN_GUIDED_ROWS = 10


@dataclass(frozen=True)
class Solution:
    """A selection, and the rewards under which it is the best."""

    selection: Selection
    rewards: Rewards


class Problem:
    """What all priors share: the ground cost, and a solver that stays warm."""

    def __init__(self, data: PUData, params: dict[str, Any]) -> None:
        self.data, self.params = data, Bunch(**params)
        X, metric = data.X, self.params.metric
        check_metric(metric, X)
        self.metric_params = fit_metric_params(
            metric, self.params.metric_params, X, data.weights
        )
        self.positive_rows = np.flatnonzero(data.is_labeled & (data.weights > 0))
        self.positives = X[self.positive_rows]
        self.positive_counts = as_counts(data.weights[self.positive_rows])
        self._cost = ground_cost(
            X, self.positives, self.positive_rows, metric, self.metric_params
        )
        self._selector: Any = None

    @property
    def can_learn(self) -> bool:
        """Whether the rows have columns to learn from, and are enough to hold out."""
        is_tiny = as_counts(self.data.weights).sum() < _MIN_GUIDED_ROWS
        return not is_tiny and self.params.metric != "precomputed"

    def solve(self, prior: float, guide: Guide | None, *, whole_rows: bool) -> Solution:
        """Move the share `prior` of U."""
        params, rewards = self.params, self._rewards(prior, guide)
        # A guide's second round depends on the prior, and so do the costs.
        if guide is not None or self._selector is None:
            self._selector = Selector(
                self._cost,
                self.data,
                rewards.of_rows,
                n_jobs=params.n_jobs,
                random_state=params.random_state,
                verbose=params.verbose,
            )
        return Solution(self._selector.select(prior, params.alpha, whole_rows), rewards)

    def transduce(self, solution: Solution, training: TrainingSet | None) -> BoolArray:
        """Say which rows of X are positive; those without weight count as new rows."""
        data = self.data
        is_positive = data.is_labeled.copy()
        is_positive[solution.selection.found] = True
        if (is_new := ~data.is_labeled & ~data.is_blank & (data.weights == 0)).any():
            margins = self.extend(solution, training).held_out_margins(of_all=True)
            is_positive[is_new] = margins[is_new] > 0
        return (is_positive | data.is_confirmed) & ~data.is_refuted

    def extend(self, solution: Solution, training: TrainingSet | None) -> Extension:
        """Return what new rows need, given the last solution."""
        selection, selector = solution.selection, self._selector
        positives, counts = self.positive_rows, self.positive_counts
        if training is None:
            groups = self.data.groups
            probes = random_probes(selector, positives, counts, groups, selection.share)
        else:
            probes = learned_probes(training, positives)
        potentials, capacities = selection.potentials, selection.capacities
        margins = Margins(
            selector.scanner, potentials, capacities, counts, count_partners(capacities)
        )
        return Extension(margins, probes, solution.rewards.of_rows, selection.share)

    def cost_to(self, rows: IndexArray) -> Cost:
        """Return the cost from any row of X to these."""
        X = self.data.X
        return ground_cost(X, X[rows], rows, self.params.metric, self.metric_params)

    def reward_deviation(self, training: TrainingSet) -> float:
        """Return the deviation that rewards should have, in the unit of the costs."""
        sample = training.sample
        of_p, of_u = (
            sample.rows[side > 0][:_DEVIATION_SAMPLE]
            for side in (sample.in_p, sample.negative)
        )
        return self.params.guide_weight * cost_deviation(self.cost_to(of_p), of_u)

    def _rewards(self, prior: float, guide: Guide | None) -> Rewards:
        X, params = self.data.X, self.params
        if guide is None:
            return Rewards(None, np.zeros(X.shape[0]))
        deviation = self.reward_deviation(guide.ranking.training)
        # The share of P that the slack lets transport leave unmatched.
        noise_rate = params.alpha / (prior + params.alpha)
        return guide.rewards(X, prior, noise_rate, deviation)
