"""Shape as evidence: each start of the search is a component."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.utils import check_array

from skpuot._graph import diffuse
from skpuot._utils import FloatArray, Matrix
from skpuot.pu._gw._input import TwoSources
from skpuot.pu._gw._mixture import Component
from skpuot.pu._gw._problem import SearchProblem
from skpuot.pu._gw._search import START_KINDS, MultiStart, Start

# The best start's misfit past which U holds no copy of P, and how sharp that limit is.
_COPY_MISFIT, _COPY_WIDTH = 1.15, 0.08
# Factors of the criterion and of the log conductance in a start's log weight.
_IF_COPY, _IF_NO_COPY = np.array([10, 0]), np.array([2, 4.2])
# With no copy of P, even an isolated group may be another class of the same size.
_WEIGHT_IF_NO_COPY = 0.1
# A group's core is surer than its rim.
_SMOOTHING_STEPS = 5


def shape_components(problem: SearchProblem) -> list[Component]:
    """Follow every start that `init` asks for, and weigh where they lead."""
    search, settings = problem.search, problem.sources.settings
    if isinstance(settings.init, str):
        kinds = START_KINDS if settings.init == "auto" else (settings.init,)
        starts = search.starts(kinds, settings.n_init)
    else:
        starts = [
            search.start_from("user", _on_samples(settings.init, problem.sources))
        ]
    outcomes = search.run(starts, settings.n_jobs, settings.verbose)
    return _components(search, outcomes, _weigh(search, outcomes))


def cluster_components(problem: SearchProblem) -> list[Component]:
    """Return the pool's natural groups, for reviews to fall back on."""
    starts = problem.search.starts(("clusters",), problem.sources.settings.n_init)
    return _components(problem.search, starts, np.full(len(starts), 1 / len(starts)))


def _components(
    search: MultiStart, starts: list[Start], weights: FloatArray
) -> list[Component]:
    selections = np.column_stack([start.selection for start in starts])
    chances = diffuse(search.graph.walk, selections, _SMOOTHING_STEPS).T
    return list(map(Component, starts, chances, weights))


def _weigh(search: MultiStart, outcomes: list[Start]) -> FloatArray:
    """Heed shape only as far as some start has P's. The sum falls short by the doubt.

    Between unrelated features a class is no more like P than other groups are, and what
    still marks it is that it stands apart from the rest at the size the prior gives.
    """
    criteria = np.array([outcome.criterion for outcome in outcomes])
    is_copy = expit((_COPY_MISFIT - outcomes[criteria.argmin()].misfit) / _COPY_WIDTH)
    cuts = [(1 - search.fuse) * search.log_conductance(o.selection) for o in outcomes]
    factors = is_copy * _IF_COPY + (1 - is_copy) * _IF_NO_COPY
    # A group gains nothing from being reached by many starts.
    n_alike = (_overlaps(outcomes) ** 4).sum(axis=1)
    weights = softmax(-factors @ [criteria, cuts] - np.log(n_alike))
    return weights * (is_copy + (1 - is_copy) * _WEIGHT_IF_NO_COPY)


def _overlaps(outcomes: list[Start]) -> FloatArray:
    """Return how far each two starts select the same rows: 0 by chance, 1 if equal."""
    selections = np.array([outcome.selection for outcome in outcomes])
    size, chance = selections[0].sum(), selections[0].mean()
    if chance == 1:
        return np.ones((len(outcomes), len(outcomes)))
    return (selections @ selections.T / size - chance) / (1 - chance)


def _on_samples(init: Any, sources: TwoSources) -> Matrix:
    """Return the part of a user's plan that joins the samples."""
    U, P = sources.unlabeled, sources.positives
    plan = check_array(init, accept_sparse="csr", dtype=np.float64, input_name="init")
    shape = len(U.rows), len(P.rows)
    if plan.shape != shape or plan.min() < 0 or not plan.max() > 0:
        raise ValueError(
            f"As a plan, init must have shape (n_unlabeled, n_positive) = {shape}, "
            f"with non-negative entries that are not all zero; got shape "
            f"{plan.shape} and entries from {plan.min():g} to {plan.max():g}."
        )
    return sparse.csr_array(plan[U.sample][:, P.sample])
