"""One data set's transport problem, which can be solved for any prior."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpuot._utils import BoolArray, FloatArray, PUData, as_counts
from skpuot.pu._ground_cost import (
    check_metric,
    cost_deviation,
    fit_metric_params,
    ground_cost,
)
from skpuot.pu._learning import Learning
from skpuot.pu._w._extension import Extension
from skpuot.pu._w._margins import Margins
from skpuot.pu._w._probes import Probes, learned_probes, random_probes
from skpuot.pu._w._selection import Selection, Selector

_DEVIATION_SAMPLE = 64


@dataclass(frozen=True)
class Solution:
    """A selection and the guide behind it, with a reward for each row of X.

    Only `fair_rewards` treat P and U alike. They are NaN outside the guide's sample.
    """

    selection: Selection
    guide: Bunch | None
    rewards: FloatArray
    fair_rewards: FloatArray

    @property
    def is_all_fair(self) -> bool:
        """Whether every row has a fair reward, and those tell some rows apart."""
        return bool(np.ptp(self.fair_rewards) > 0)


class Problem:
    """What all priors share: the cost, the first round of learning, a warm solver."""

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
        self.learning = Learning(
            data, self.params.random_state, self.params.n_jobs, self.params.verbose
        )
        self._cost = ground_cost(
            X, self.positives, self.positive_rows, metric, self.metric_params
        )

    def solve(self, prior: float, *, whole_rows: bool) -> Solution:
        """Move the share `prior` of U."""
        params, data = self.params, self.data
        guide, rewards, fair_rewards = self._fit_guide(prior)
        # A guide's second round depends on the prior, and so do the costs.
        if guide is not None or not hasattr(self, "_selector"):
            self._selector = Selector(
                self._cost,
                data,
                rewards,
                n_jobs=params.n_jobs,
                random_state=params.random_state,
                verbose=params.verbose,
            )
        selection = self._selector.select(prior, params.alpha, whole_rows)
        return Solution(selection, guide, rewards, fair_rewards)

    def transduce(self, solution: Solution) -> BoolArray:
        """Say which rows of X are positive; those without weight count as new rows."""
        data = self.data
        is_positive = data.is_labeled.copy()
        is_positive[solution.selection.found] = True
        rows = self._selector.unlabeled[self._selector.counts == 0]
        if len(rows):
            tie_threshold = self.extend(solution).tie_threshold
            margins = self._margins(solution)
            is_positive[rows] = margins(rows, solution.rewards[rows], tie_threshold) > 0
        return (is_positive | data.is_confirmed) & ~data.is_refuted

    def extend(self, solution: Solution) -> Extension:
        """Return what new rows need."""
        share = solution.selection.share
        rewards = solution.rewards, solution.fair_rewards
        return Extension(self._margins(solution), self._probes(share), *rewards, share)

    def _probes(self, share: float) -> Probes:
        positives, given = self.positive_rows, self.data.groups
        if self.params.guide is not None:
            return learned_probes(self.learning, positives)
        if self.params.prior == "auto":  # Then near copies have been looked for.
            groups = self.learning.groups_of(positives)
        elif given is not None and np.ptp(given[positives]):
            groups = given[positives]
        else:
            groups = np.full(len(positives), -1)
        counts = self.positive_counts
        return random_probes(self._selector, positives, counts, groups, share)

    def _fit_guide(self, prior: float) -> tuple[Bunch | None, FloatArray, FloatArray]:
        params = self.params
        if params.guide is None:
            no_rewards = np.zeros(len(self.data.weights))
            return None, no_rewards, no_rewards
        # The share of P that the slack lets transport leave unmatched.
        noise_rate = params.alpha / (prior + params.alpha)
        guide, scores, fair_scores = self.learning.fit_guide(
            params.guide, prior, noise_rate
        )
        guide.unit = params.guide_weight * self._cost_deviation()
        return guide, guide.unit * scores, guide.unit * fair_scores

    def _cost_deviation(self) -> float:
        X, sample = self.data.X, self.learning.sample
        of_p, of_u = (
            sample.rows[side > 0][:_DEVIATION_SAMPLE]
            for side in (sample.in_p, sample.negative)
        )
        cost = ground_cost(X, X[of_p], of_p, self.params.metric, self.metric_params)
        return cost_deviation(cost, of_u)

    def _margins(self, solution: Solution) -> Margins:
        selection = solution.selection
        return Margins(
            self._selector.scanner,
            selection.potentials,
            selection.capacities,
            self.positive_counts,
        )
