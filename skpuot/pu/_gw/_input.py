"""From an estimator's parameters and the arguments of its `fit` to a problem."""

from typing import Any

import numpy as np

from skpuot._graph import NeighborGraph
from skpuot._utils import PUData, as_counts, fit_metric_params
from skpuot.pu._base import count_positives
from skpuot.pu._ground_cost import check_metric
from skpuot.pu._gw._bridge import Bridge, Transfer
from skpuot.pu._gw._landmarks import draw_landmarks
from skpuot.pu._gw._parameters import compares_rows, has_bridge
from skpuot.pu._gw._problem import PUProblem
from skpuot.pu._gw._space import Space, check_positives, check_same_features
from skpuot.pu._gw._tables import check_pairs, encode, read_source, shared_names
from skpuot.solvers._gromov import check_gromov_memory

_FUSE = 0.5


def pose_problem(
    model: Any, data: PUData, positives: Any, rng: np.random.RandomState
) -> PUProblem:
    """Sample P and U, and set the prior and the metric's parameters of `model`."""
    X, weights, is_labeled = data.X, data.weights, data.is_labeled
    model.prior_, limit = float(model.prior), model.max_samples
    check_metric(model.metric, X)
    params = fit_metric_params(model.metric, model.metric_params, X, weights)
    model.effective_metric_params_ = params
    space = Space(X, model.metric, params)

    if model.positives is None:
        other, labeled, shares_space = space, np.flatnonzero(is_labeled), True
        p_counts = as_counts(weights[labeled])
    else:
        shares_space = compares_rows(model)
        given = check_positives(positives, model.metric)
        if shares_space:
            names = getattr(model, "feature_names_in_", None)
            check_same_features(model.positives, space, names)
        else:
            params = fit_metric_params(model.metric, model.metric_params, given)
        p_counts = np.ones(given.shape[0])
        other = Space(given, model.metric, params)
        labeled = np.arange(len(p_counts))

    unlabeled, counts = np.flatnonzero(~is_labeled), as_counts(weights[~is_labeled])
    total = float(counts.sum())
    k = min(count_positives(model.prior_, total), total)
    sizes = (min(limit, round(size)) for size in (total, p_counts.sum()))
    # The search holds about as much again as the solver.
    check_gromov_memory(*sizes, copies=2, advice="Lower max_samples.")
    U = draw_landmarks(space, unlabeled, counts, k / total, limit, rng)
    P = draw_landmarks(other, labeled, p_counts, 1.0, limit, rng)
    terms = model.alpha, model.fuse, model.rescale, model.selection == "loss"
    if has_bridge(model):
        # The two sides' own columns have unrelated units.
        terms = model.alpha, model.fuse or _FUSE, True, False
    reviews = (data.is_confirmed.astype(np.intp) - data.is_refuted)[~is_labeled]
    return PUProblem(U, P, reviews, k, *terms, shares_space)


def build_bridge(
    model: Any, problem: PUProblem, pairs: Any, rng: np.random.RandomState
) -> Bridge | None:
    """Learn what `source`, `pairs` and `shared` say of the pool, if any is given."""
    U, source = problem.unlabeled, None
    if model.source is not None:
        table = read_source(model.source, model.positives)
        source = encode(model._columns.known, table, "source")
    pairs = check_pairs(pairs, len(U.rows), source.own.shape[0] if source else None)
    if not has_bridge(model):
        return None
    return Transfer(
        model,
        U,
        NeighborGraph(U.distances, problem.size),
        problem.shared,
        shared_names(model._columns.pool),
        encode(model._columns.known, model.positives, "positives"),
        source,
        pairs,
        problem.fuse,
        np.random.default_rng(rng.randint(2**31 - 1)),
    ).build()
