"""Learn how far the graph is to be trusted, and count with it."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, softmax

from skpuot.pu._geometry._clusters import PriorPosterior, weigh_cuts
from skpuot.pu._geometry._diffusion import Diffusion, diffuse_kinds
from skpuot.pu._geometry._pool import PoolGraph, count_nodes, link_pool
from skpuot.pu._inference import prior_posterior, stack_evidence
from skpuot.ranking import Stack

# With fewer nodes of a kind than this, a second graph looks at the top of the ranking.
_FEW_NODES = 30
_WEIGHTS = np.linspace(0, 1, 5)
# All ranks within this top share of U are about as good for a held-out positive.
_TOP = 0.02
# The log-odds of the graph alone against the stack alone, before P is held out: where
# no cut explains the count, and where one does.
_LOG_ODDS = -1.5, 2.5
# Between these expected weights, the graph's share rises from nothing to the most.
_TRUSTED, _MAX_WEIGHT = (0.4, 0.8), 0.95
# With more examples the share fades, since the stack then draws the better boundary.
_ENOUGH_EXAMPLES = 20


@dataclass(frozen=True)
class Geometry:
    """Each kind's count and diffusion, and the graph's `weight` in the ranking."""

    counts: list[PriorPosterior]
    pool: PoolGraph | None = None
    diffusions: list[Diffusion] = field(default_factory=list)
    weight: float = 0.0

    @property
    def is_cluster(self) -> float:
        """The chance that a cut explains a kind's count, on average."""
        return float(np.mean([count.is_cluster for count in self.counts]))


def learn_geometry(stacks: list[Stack]) -> Geometry:
    """Link the pool once for all kinds, whose `stacks` share one sample."""
    in_pool = stacks[0].training.sample.pool
    plain = Geometry(
        [PriorPosterior(*prior_posterior(stack_evidence(x))) for x in stacks]
    )
    rows, n_nodes = np.flatnonzero(in_pool), count_nodes(stacks[0].training)
    geometry = _on_graph(plain, stacks, link_pool(stacks, rows[:n_nodes], 1.0))
    largest = max(count.median for count in geometry.counts)
    if len(rows) < 2 * n_nodes or largest * n_nodes > _FEW_NODES:
        return geometry
    best = np.max([stack.held_out[rows].round(6) for stack in stacks], axis=0)
    top = np.sort(rows[np.argsort(-best, kind="stable")[:n_nodes]])
    share = in_pool[top].sum() / in_pool.sum()
    closer = _on_graph(plain, stacks, link_pool(stacks, top, share))
    # That graph flattens the order of all other rows, which only a cluster is worth.
    return closer if closer.is_cluster > max(geometry.is_cluster, 0.5) else geometry


def _on_graph(plain: Geometry, stacks: list[Stack], pool: PoolGraph | None) -> Geometry:
    if pool is None:
        return plain
    diffusions = diffuse_kinds(pool, stacks)
    trust = _weigh_graph(pool, diffusions, plain.counts)
    counts = [
        weigh_cuts(count, pool, diffusion, stacks[0].training, trust)
        for count, diffusion in zip(plain.counts, diffusions, strict=True)
    ]
    return Geometry(counts, pool, diffusions, _weigh_graph(pool, diffusions, counts))


def _weigh_graph(
    pool: PoolGraph, diffusions: list[Diffusion], counts: list[PriorPosterior]
) -> float:
    """Weigh the graph by the ranks of held-out positives, and by its cuts.

    Positives that lie beside the pool rank high for that very reason, and are no judge.
    """
    is_cluster, is_beside = np.mean([count[2:] for count in counts], axis=0)
    log_odds = np.interp(is_cluster, (0, 1), _LOG_ODDS) * _WEIGHTS
    for diffusion, count in zip(diffusions, counts, strict=True):
        for place, weight in enumerate(_WEIGHTS):
            above = expit(-pool.log_odds(*diffusion.mix(weight)))
            fit = -np.log(above + _TOP) @ diffusion.examples
            log_odds[place] += (1 - count.is_beside) * fit
    expected = is_beside + (1 - is_beside) * softmax(log_odds) @ _WEIGHTS
    n_examples = np.mean([diffusion.examples.sum() for diffusion in diffusions])
    need = is_beside + (1 - is_beside) * min(1, _ENOUGH_EXAMPLES / n_examples)
    return float(need * np.interp(expected, _TRUSTED, (0, _MAX_WEIGHT)))
