"""Heat that spreads from the known positives, and how it ranks those held out."""

from dataclasses import dataclass

import numpy as np

from skpuot._utils import FloatArray
from skpuot.pu._geometry._pool import PoolGraph
from skpuot.ranking import Stack

_DECAY, _N_STEPS = 0.98, 30


@dataclass(frozen=True)
class Diffusion:
    """One kind on the graph.

    `examples` are its weights among the known rows, and `seeds` what they give to the
    nodes. The graph's and the stack's scores of the nodes and of the known rows are
    log-odds of ranks. No known row has had a part in its own.
    """

    examples: FloatArray
    seeds: FloatArray
    by_graph: FloatArray
    by_stack: FloatArray
    known_by_graph: FloatArray
    known_by_stack: FloatArray

    def mix(self, weight: float) -> tuple[FloatArray, FloatArray]:
        """Return the scores of the known rows and the nodes, at this graph's weight."""
        return (
            weight * self.known_by_graph + (1 - weight) * self.known_by_stack,
            weight * self.by_graph + (1 - weight) * self.by_stack,
        )


def diffuse_kinds(pool: PoolGraph, stacks: list[Stack]) -> list[Diffusion]:
    """Spread each kind's heat, against that of the others and of the refuted rows."""
    training = stacks[0].training
    sides = [x.training.sample.positive for x in stacks] + [training.sample.refuted]
    labels = np.column_stack(sides)[pool.known]
    of_known, n_folds = training.folds.of_row[pool.known], training.folds.n_folds
    # One diffusion without each fold, and a last one with all.
    is_taught = of_known[:, None] != np.arange(n_folds + 1)
    taught = is_taught[:, :, None] * labels[:, None]
    seeds = pool.ties.T @ taught.reshape(len(labels), -1)
    heat, is_used = np.zeros_like(seeds), seeds.any(axis=0)
    heat[:, is_used] = pool.graph.spread(seeds[:, is_used], _DECAY, _N_STEPS)
    seeds, heat = (x.reshape(len(x), n_folds + 1, -1) for x in (seeds, heat))
    # A kind's heat is damped by its share in all the heat at a node.
    heat *= heat / heat.sum(axis=-1, keepdims=True).clip(min=1e-300)

    diffusions = []
    for kind, stack in enumerate(stacks):
        # A known row has only its neighbours' heat, so the nodes are judged alike.
        of_rows, of_nodes = (x @ heat[..., kind] for x in (pool.ties, pool.neighbors))
        known = np.zeros(len(labels))
        for fold in np.unique(of_known):
            rows = of_known == fold
            known[rows] = pool.log_odds(of_rows[rows, fold], of_nodes[:, fold])
        own_fold = stack.own_fold.round(6)
        diffusions.append(
            Diffusion(
                labels[:, kind],
                seeds[:, -1, kind],
                pool.log_odds(heat[:, -1, kind]),
                pool.log_odds(own_fold[pool.nodes]),
                known,
                pool.log_odds(own_fold[pool.known], own_fold[pool.nodes]),
            )
        )
    return diffusions
