"""One data set's transport problem, which can be solved for any prior."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpuot._utils import BoolArray, FloatArray
from skpuot.pu._data import PUData
from skpuot.pu._ground_cost import (
    check_metric,
    cost_deviation,
    fit_metric_params,
    ground_cost,
)
from skpuot.pu._inference import fit_calibration, share_below
from skpuot.pu._learning import Learning, as_counts
from skpuot.pu._w._margins import Margins
from skpuot.pu._w._selection import Selection, Selector

# Rows that place the ties and the probabilities, and that measure the cost's spread.
_UNLABELED_SAMPLE, _POSITIVE_SAMPLE, _DEVIATION_SAMPLE = 1000, 500, 64


@dataclass(frozen=True)
class Solution:
    """A selection and the guide behind it, with a reward for each row of X.

    Only `first_rewards` are fair to P. They are NaN outside the guide's sample.
    """

    selection: Selection
    guide: Bunch | None
    rewards: FloatArray
    first_rewards: FloatArray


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
            X, data.is_labeled, data.weights, self.params.random_state
        )
        self._cost = ground_cost(
            X, self.positives, self.positive_rows, metric, self.metric_params
        )

    def solve(self, prior: float, *, whole_rows: bool) -> Solution:
        """Move the share `prior` of U."""
        params, data = self.params, self.data
        guide, rewards, first_rewards = self._fit_guide(prior)
        # A guide's second round depends on the prior, and so do the costs.
        if guide is not None or not hasattr(self, "_selector"):
            self._selector = Selector(
                self._cost,
                data.is_labeled,
                data.weights,
                rewards,
                n_jobs=params.n_jobs,
                random_state=params.random_state,
                verbose=params.verbose,
            )
        selection = self._selector.select(prior, params.alpha, whole_rows)
        return Solution(selection, guide, rewards, first_rewards)

    def transduce(self, solution: Solution) -> BoolArray:
        """Say which rows of X are positive; those without weight count as new rows."""
        is_positive = self.data.is_labeled.copy()
        is_positive[solution.selection.found] = True
        rows = self._selector.unlabeled[self._selector.counts == 0]
        if len(rows):
            tie_threshold = self.extend(solution)[0]
            margins = self._margins(solution)
            is_positive[rows] = margins(rows, solution.rewards[rows], tie_threshold) > 0
        return is_positive

    def extend(self, solution: Solution) -> tuple[float, FloatArray]:
        """Return what new rows need: the threshold for ties, and the calibration."""
        selector, share = self._selector, solution.selection.share
        margins, first_rewards = self._margins(solution), solution.first_rewards
        is_scored = np.isfinite(first_rewards)
        sample = selector.shuffled[is_scored[selector.unlabeled[selector.shuffled]]]
        sample = sample[:_UNLABELED_SAMPLE]
        rows, counts = selector.unlabeled[sample], selector.counts[sample]
        gains, support = margins.gains_and_support(rows)
        gains += solution.rewards[rows]
        tie_threshold = margins.fit_tie_threshold(rows, gains, counts, share)
        of_unlabeled = margins.break_ties(rows, gains, tie_threshold)

        # A positive is its own nearest partner, so its margin is too high. It takes
        # the margin of the row of U that has its rank under a leave-one-out score.
        columns = np.flatnonzero(is_scored[self.positive_rows])
        columns = columns[:: 1 + len(columns) // _POSITIVE_SAMPLE]
        positives = self.positive_rows[columns]
        ranks = share_below(
            margins.held_out_support(positives, columns) + first_rewards[positives],
            support + first_rewards[rows],
            counts,
        )
        return tie_threshold, fit_calibration(
            np.quantile(of_unlabeled, ranks, weights=counts, method="inverted_cdf"),
            of_unlabeled,
            share,
            positive_weights=self.positive_counts[columns],
            unlabeled_weights=counts,
        )

    def _fit_guide(self, prior: float) -> tuple[Bunch | None, FloatArray, FloatArray]:
        params = self.params
        if params.guide is None:
            return None, *np.zeros((2, len(self.data.weights)))
        # The share of P that the slack lets transport leave unmatched.
        noise_rate = params.alpha / (prior + params.alpha)
        guide, scores, first_scores = self.learning.fit_guide(
            params.guide, prior, noise_rate, params.n_jobs
        )
        guide.unit = params.guide_weight * self._cost_deviation()
        return guide, guide.unit * scores, guide.unit * first_scores

    def _cost_deviation(self) -> float:
        X, sample = self.data.X, self.learning.sample
        of_p, of_u = (
            sample.rows[side > 0][:_DEVIATION_SAMPLE]
            for side in (sample.in_p, sample.in_u)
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
