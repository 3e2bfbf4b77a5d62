"""One transport from U to all of P, in which each kind's examples share its count."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from skpuot._storage import stored
from skpuot._utils import FloatArray, IndexArray, Matrix, as_counts
from skpuot.pu._base import count_positives
from skpuot.pu._geometry import share_out
from skpuot.pu._inference import positive_probability
from skpuot.pu._kinds._scores import KindScores
from skpuot.pu._w import (
    Extension,
    Margins,
    Problem,
    Rule,
    Selector,
    count_partners,
    learned_probes,
    random_probes,
)
from skpuot.ranking import TrainingSet
from skpuot.solvers._sparse import Cost, Scanner


@stored("KindRule")
@dataclass(frozen=True)
class KindRule:
    """Each kind's rule for a margin, and its curve from a lead to a chance."""

    rules: list[Rule]
    curves: list[FloatArray]
    rewards: KindScores | None

    def leads(self, X: Matrix, n_jobs: int | None) -> FloatArray:
        """Return by how much each kind beats the others, and none, for each row."""
        rows, rewards = np.arange(X.shape[0]), np.zeros((X.shape[0], len(self.rules)))
        if self.rewards is not None:
            rewards = self.rewards.score(X, rows, n_jobs)
        margins = np.column_stack(
            [
                rule.with_rewards(X, rows, reward, n_jobs)
                for rule, reward in zip(self.rules, rewards.T, strict=True)
            ]
        )
        return margins - _best_rival(margins)

    def chances(self, leads: FloatArray) -> FloatArray:
        """Return each row's chance of each kind; they sum to at most one."""
        chances = np.column_stack([*map(positive_probability, leads.T, self.curves)])
        return chances / chances.sum(axis=1, keepdims=True).clip(min=1)


class KindCost(Cost):
    """A cost, plus what each row loses by going to a column of another kind."""

    def __init__(self, cost: Cost, kinds: IndexArray, losses: FloatArray) -> None:
        self._cost, self._kinds, self._losses = cost, kinds, losses
        self.X, self.n_columns, self.n_features = cost.X, len(kinds), cost.n_features

    def evaluate(
        self, rows: IndexArray
    ) -> tuple[FloatArray, Callable[..., FloatArray]]:
        block = self._cost.exact_block(rows) + self._losses[rows][:, self._kinds]
        block = np.ascontiguousarray(block)
        return block, lambda i, j: block[i, j]

    def restrict(self, columns: IndexArray) -> "KindCost":
        cost = self._cost.restrict(columns)
        return KindCost(cost, self._kinds[columns], self._losses)


class KindTransport:
    """The optimal `plan`, under a reward for each row of X and each kind."""

    def __init__(
        self,
        problem: Problem,
        kinds: IndexArray,
        priors: FloatArray,
        rewards: FloatArray,
    ) -> None:
        data, params, rows = problem.data, problem.params, problem.positive_rows
        self._problem, self._rewards = problem, rewards
        self._of_rows, self._of_columns = kinds, kinds[rows]
        total = as_counts(data.weights[~data.is_labeled]).sum()
        counts = np.array([count_positives(prior, total) for prior in priors])
        self._counts = counts * min(1, total / counts.sum())
        self._shares = self._counts / total

        # The selector shares the mass out by the weights of P.
        weights = data.weights.copy()
        of_kinds = self._counts / np.bincount(self._of_columns, weights[rows])
        weights[rows] *= of_kinds[self._of_columns]
        best, cost = rewards.max(axis=1), problem.cost_to(rows)
        if len(priors) > 1:
            cost = KindCost(cost, self._of_columns, best[:, None] - rewards)
        settings = {
            name: params[name] for name in ("n_jobs", "random_state", "verbose")
        }
        self._selector = Selector(
            cost, replace(data, weights=weights), best, **settings
        )
        self._relaxed = self._selector.select(self._shares.sum(), 0, whole_rows=False)
        self.plan = self._relaxed.plan

    def assign(self) -> IndexArray:
        """Round the plan to whole rows, and return each row's kind or -1."""
        selector, kinds = self._selector, self._of_rows.copy()
        whole = selector.select(self._shares.sum(), 0, whole_rows=True)
        of_p = kinds[kinds >= 0]
        places = selector.unlabeled.searchsorted(whole.found)
        weights = selector.counts[places]
        moved = whole.plan[places] @ np.eye(len(self._counts))[of_p]
        if (np.count_nonzero(moved, axis=1) > 1).any():
            # A row that is split between kinds must not change their counts.
            counts = self._counts * (weights.sum() / self._counts.sum())
            moved = share_out(moved / weights[:, None], weights, counts)[0]
        kinds[whole.found] = moved.argmax(axis=1)
        return kinds

    def extend(
        self, trainings: list[TrainingSet] | None, rewards: KindScores | None
    ) -> KindRule:
        """Return what new rows need. Each kind is calibrated on its lead."""
        problem, relaxed = self._problem, self._relaxed
        X, params = problem.data.X, problem.params
        rules, parts = [], []
        for kind, share in enumerate(self._shares):
            is_own = self._of_columns == kind
            rows, counts = (
                problem.positive_rows[is_own],
                problem.positive_counts[is_own],
            )
            dual = relaxed.potentials[is_own], relaxed.capacities[is_own], counts
            partners = count_partners(dual[1])
            scanner = Scanner(problem.cost_to(rows), params.n_jobs)
            if trainings is None:
                groups = problem.data.groups
                probes = random_probes(self._selector, rows, counts, groups, share)
            else:
                probes = learned_probes(trainings[kind], rows)
            parts.append((Margins(scanner, *dual, partners), probes))
            metric = params.metric, problem.metric_params
            rules.append(Rule(*metric, X[rows], rows, *dual, partners, 0.0, 0.0, None))

        probed = np.unique(np.concatenate([x.unlabeled for _, x in parts]))
        margins = np.zeros_like(self._rewards)
        for kind, (of_kind, _) in enumerate(parts if len(parts) > 1 else []):
            margins[probed, kind] = of_kind(probed, self._rewards[probed, kind], 0.0)
        rewards_of_rows, curves = self._rewards - _best_rival(margins), []
        for kind, share in enumerate(self._shares):
            extension = Extension(*parts[kind], rewards_of_rows[:, kind], share)
            rules[kind] = replace(rules[kind], tie_threshold=extension.tie_threshold)
            curves.append(extension.calibrate(0)[1])
        return KindRule(rules, curves, rewards)


def _best_rival(margins: FloatArray) -> FloatArray:
    """Return for each row and kind the highest other margin; that of none is zero."""
    with_none = np.column_stack([margins, np.zeros(len(margins))])
    ranked = np.sort(with_none, axis=1)
    is_best = with_none.argmax(axis=1)[:, None] == np.arange(margins.shape[1])
    return np.where(is_best, ranked[:, -2:-1], ranked[:, -1:])
