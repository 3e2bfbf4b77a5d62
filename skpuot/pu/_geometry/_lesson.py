"""Share out the nodes by transport, and teach the result to the kernel.

Diffusion and then transport is one step of the volume-constrained MBO scheme of Jacobs,
Merkurjev and Esedoglu. The kernel carries the result to all other rows, so that a
fitted model needs no node.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from skpuot._utils import FloatArray, match_ranks
from skpuot.pu._geometry._diffusion import Diffusion
from skpuot.pu._geometry._geometry import Geometry
from skpuot.pu._geometry._pool import PoolGraph
from skpuot.ranking import Ranking, Stack, Term, inverse_deviation, refine_stack
from skpuot.solvers._sparse import MatrixCost, SparsePartialSolver

# Log-odds of a node's label for each unit of its margin.
_SHARPNESS = 2.0
# The target also rises with the margin itself, which keeps the order far from the cut.
_SLOPE = 0.02
# The labels of many nodes need less smoothing than a few examples do.
_NODE_WEIGHT = 10.0
# From this weight of the graph, the stack's own guesses are not worth their time.
_SOLE_TEACHER = 0.85

# A second round, and its share in the final score.
Round = tuple[Ranking, float]


class Lesson(NamedTuple):
    """A kind's stack, whose known rows now rank as the graph has it, and the kernel."""

    stack: Stack
    ranking: Ranking


def learn_again(
    geometry: Geometry, stack: Stack, prior: float, noise_rate: float
) -> tuple[Stack, Round | None]:
    """Return one kind's stack and second round, with the graph's lesson in them."""
    second = None
    if geometry.weight < _SOLE_TEACHER:
        second = refine_stack(stack, prior, noise_rate)
    if not (lessons := teach_kernel(geometry, [stack], np.array([prior]))):
        return stack, second
    [(stack, taught)], weight = lessons, geometry.weight
    if second is None:
        return stack, (taught, weight)
    guessed, share = second[0], (1 - weight) * second[1]
    of_guessed = share * inverse_deviation(guessed.held_out)
    of_taught = weight * inverse_deviation(taught.held_out)
    terms = guessed.blend.times(of_guessed).terms + taught.blend.times(of_taught).terms
    scores = of_guessed * guessed.held_out + of_taught * taught.held_out
    both = Ranking(stack.training, replace(taught.blend, terms=terms), scores, scores)
    return stack, (both, share + weight)


def teach_kernel(
    geometry: Geometry, stacks: list[Stack], priors: FloatArray
) -> list[Lesson]:
    """Return a lesson for each kind, or none where the graph does not count."""
    pool, weight = geometry.pool, geometry.weight
    if pool is None or not weight:
        return []
    diffused = np.column_stack([x.mix(weight)[1] for x in geometry.diffusions])
    masses = priors.clip(min=pool.shares.min())
    masses *= min(1, 0.999 * pool.shares.sum() / masses.sum())
    margins = share_out(diffused, pool.shares, masses)[1]
    with_none = np.column_stack([margins, np.zeros(len(margins))])
    targets = softmax(_SHARPNESS * with_none, axis=1)[:, :-1] + _SLOPE * margins

    kernel, n_rows = stacks[0].kernel, len(stacks[0].held_out)
    # If the nodes are the top of the ranking, all other rows are negatives.
    weights = np.full(n_rows, 1e-6 if pool.shares.sum() > 1 - 1e-9 else 1.0)
    weights[pool.nodes] = weights[pool.known] = _NODE_WEIGHT
    ridge = kernel.ridge(weights[kernel.rows])
    lessons = []
    for stack, diffusion, of_nodes in zip(
        stacks, geometry.diffusions, targets.T, strict=True
    ):
        target = np.full(n_rows, np.median(of_nodes))
        target[pool.nodes], target[pool.known] = of_nodes, diffusion.examples > 0
        model, scores = kernel.fit(ridge, target[kernel.rows])
        # The nodes keep the graph's order, on the scale that new rows will have.
        own, ranked = scores[pool.nodes], of_nodes.round(8)
        scores[pool.nodes] = match_ranks(ranked, ranked, own, pool.shares)
        blend = replace(stack.blend, terms=[Term([model], 1.0)], intercept=0.0)
        ranking = Ranking(stack.training, blend, scores, scores)
        lessons.append(Lesson(_rank_known(stack, pool, diffusion, weight), ranking))
    return lessons


def share_out(
    scores: FloatArray, shares: FloatArray, masses: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Give each kind its mass at the highest total score; return plan and margins."""
    if len(masses) == 1:
        # Without rivals the best rows move, which spares the solver many pivots.
        order = np.argsort(-scores[:, 0], kind="stable")
        room, plan = masses - shares[order].cumsum(), np.zeros_like(scores)
        plan[order, 0] = (room + shares[order]).clip(0, shares[order])
        return plan, scores - scores[order[np.argmax(room <= 1e-12)]]
    costs = scores.max() - scores
    solution = SparsePartialSolver(MatrixCost(costs), shares).solve(
        masses, masses.sum()
    )
    return solution.plan.toarray(), solution.potentials - costs


def _rank_known(
    stack: Stack, pool: PoolGraph, diffusion: Diffusion, weight: float
) -> Stack:
    """Give the known rows the own-fold scores that rank as they do with the graph."""
    own_fold = stack.own_fold.copy()
    own_fold[pool.known] = match_ranks(
        *diffusion.mix(weight), stack.own_fold[pool.nodes], pool.shares
    )
    return replace(stack, own_fold=own_fold)
