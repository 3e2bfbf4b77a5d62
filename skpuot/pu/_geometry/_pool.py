"""A bounded part of U as a graph, and the ties of the known rows to it.

P is no part of the graph. Examples from another collection would link to each other
alone; tied to their nearest rows of U, they reach the pool wherever they lie.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.utils.extmath import row_norms

from skpuot._graph import Graph, k_nearest, link, shared_neighbor_graph
from skpuot._utils import (
    FloatArray,
    IndexArray,
    Matrix,
    row_blocks,
    row_bytes,
    share_below,
)
from skpuot.ranking import Stack, TrainingSet

# The stack takes longer on wide rows, which pays for so many nodes at so many columns.
_N_NODES, _N_COLUMNS = (2_000, 4_000), (100, 700)
_MAX_KNOWN = 1_000
_N_LINKS, _N_AXES = 10, 48
# A column is in another unit if it holds this share of the variance, and this many
# times that of the median column.
_LOUD_SHARE, _LOUD_RATIO = 0.3, 100


@dataclass(frozen=True)
class PoolGraph:
    """`nodes` and `known` are rows of the learners' sample; a reviewed row is in both.

    `shares` are those of U for which the nodes stand. `points` place the nodes around
    their mean, and `known_points` the known rows.
    """

    graph: Graph
    nodes: IndexArray
    shares: FloatArray
    points: FloatArray
    neighbors: sparse.csr_array
    known: IndexArray
    known_points: FloatArray
    ties: sparse.csr_array

    def log_odds(
        self, scores: FloatArray, of_nodes: FloatArray | None = None
    ) -> FloatArray:
        """Return the log-odds of each score's rank among those of the nodes."""
        reference = scores if of_nodes is None else of_nodes
        below, n = share_below(scores, reference, self.shares), len(self.nodes)
        return logit((n * below + 0.5) / (n + 1))


def count_nodes(training: TrainingSet) -> int:
    """Return how many rows of U a graph may have."""
    return int(np.interp(row_bytes(training.sample.X) / 8, _N_COLUMNS, _N_NODES))


def link_pool(stacks: list[Stack], nodes: IndexArray, share: float) -> PoolGraph | None:
    """Link `nodes`, which stand for a `share` of U, unless they can form no graph."""
    training = stacks[0].training
    sample, groups = training.sample, training.folds.groups
    has_repeats = len(np.unique(sample.rows)) < len(sample.rows)
    if has_repeats or len(nodes) - np.bincount(groups[nodes]).max() < 3 * _N_LINKS:
        return None
    sides = [x.training.sample.positive for x in stacks] + [sample.refuted]
    known = np.unique(np.concatenate([np.flatnonzero(x)[:_MAX_KNOWN] for x in sides]))
    rows = np.append(nodes, known)
    points = _principal_points(_view(training, rows), len(nodes))
    nearest = _nearest_nodes(points, groups[rows], len(nodes))
    neighbors, ties = (link(x, len(nodes)) for x in np.split(nearest, [len(nodes)]))
    return PoolGraph(
        shared_neighbor_graph(neighbors),
        nodes,
        share * sample.pool[nodes] / sample.pool[nodes].sum(),
        points[: len(nodes)],
        neighbors,
        known,
        points[len(nodes) :],
        ties,
    )


def _view(training: TrainingSet, rows: IndexArray) -> Matrix:
    """Return the rows as they are given, unless one column would drown the others."""
    views = training.views
    given = views.given[rows]
    if views.is_wide:
        return given
    given = given.toarray() if sparse.issparse(given) else given
    variances = given.var(axis=0)
    loud = max(_LOUD_SHARE * variances.sum(), _LOUD_RATIO * np.median(variances))
    return views.scaled[rows].astype(np.float64) if variances.max() > loud else given


def _principal_points(X: Matrix, n_nodes: int) -> FloatArray:
    """Project on about the first nodes' main axes, which drops much of the noise.

    The random start belongs to the rows, so that the order of the columns is no matter.
    """
    nodes = X[:n_nodes]
    mean = nodes.mean(axis=0)
    if X.shape[1] <= _N_AXES:
        return X - mean
    mix = np.random.default_rng(0).standard_normal((n_nodes, _N_AXES))
    for _ in range(2):
        axes = nodes.T @ (mix - mix.mean(axis=0))
        # Whitening by the small Gram matrix spares a wide table a tall QR.
        lengths, turn = np.linalg.eigh(axes.T @ axes)
        is_kept = lengths > 1e-10 * lengths[-1]
        points = (X @ axes - mean @ axes) @ (turn[:, is_kept] / lengths[is_kept] ** 0.5)
        mix = points[:n_nodes] / np.sqrt(row_norms(points[:n_nodes].T))
    return points


def _nearest_nodes(points: FloatArray, groups: IndexArray, n_nodes: int) -> IndexArray:
    """Return each point's nearest among the first `n_nodes`, outside its own group."""
    nodes, squares = points[:n_nodes], row_norms(points, squared=True)
    left = np.column_stack([points, squares, np.ones(len(points))])
    right = np.vstack([-2 * nodes.T, np.ones(n_nodes), squares[:n_nodes]])
    groups, nearest = groups.astype(np.int32), []
    for block in row_blocks(len(points), 16 * n_nodes, max_mib=2):
        # In single precision, equal distances are equal whatever their rounding.
        distances = (left[block] @ right).astype(np.float32)
        distances[groups[block, None] == groups[:n_nodes]] = np.inf
        nearest.append(k_nearest(distances, _N_LINKS)[0])
    return np.vstack(nearest)
