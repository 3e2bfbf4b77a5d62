"""Whether a user's metric sees more than the learners do.

The learners read the columns as measurements. A metric may know that they are angles,
or the numbers of some texts, and a guide would then drown it in noise.
"""

import numpy as np

from skpuot._utils import share_below
from skpuot.pu._ground_cost import all_costs
from skpuot.pu._w._problem import Problem
from skpuot.ranking import Ranking

_N_POSITIVES, _N_UNLABELED, _N_NEAREST = 64, 256, 3


def metric_beats_guide(problem: Problem, ranking: Ranking) -> bool:
    """Say whether nearness ranks the held-out positives clearly higher."""
    if problem.params.metric == "euclidean":
        return False
    training = ranking.training
    sample, groups = training.sample, training.folds.groups
    of_p = np.flatnonzero(sample.in_p)
    of_p = of_p[np.unique(groups[of_p], return_index=True)[1]][:_N_POSITIVES]
    if len(of_p) < 2:
        return False
    of_u = np.flatnonzero(sample.pool)[:_N_UNLABELED]
    rows = np.append(of_p, of_u)
    costs = all_costs(problem.cost_to(sample.rows[of_p]), sample.rows[rows])
    np.fill_diagonal(costs, np.inf)
    nearest = np.sort(costs, axis=1)[:, : min(_N_NEAREST, len(of_p) - 1)]
    by_metric, by_guide = (
        share_below(scores[: len(of_p)], scores[len(of_p) :], sample.pool[of_u])
        for scores in (-nearest.mean(axis=1), ranking.own_fold[rows])
    )
    lead = by_metric - by_guide
    return bool(lead.mean() > 2 * lead.std(ddof=1) / np.sqrt(len(lead)) + 0.01)
