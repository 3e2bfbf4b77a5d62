"""More columns than rows: a pivot's cost grows with the columns, so swap the sides."""

from dataclasses import replace

import numpy as np

from skpuot._utils import FloatArray
from skpuot.solvers._sparse._listed import ListedSolver
from skpuot.solvers._sparse._problem import Optimum, Sources, Weights


def solve_transposed(sources: Sources, b: FloatArray, mass: float) -> Optimum:
    """Solve the very same integer problem, with the columns as the scanned side."""
    order = np.random.default_rng(0).permutation(len(b))
    weights = Weights.from_floats(sources.a, b, mass).transposed()
    weights = weights._replace(supplies=weights.supplies[order])
    cost = sources.cost.transposed(sources.rows).tuned(order)
    swapped = replace(sources.with_cost(cost), rows=order, a=b[order], reward=0 * b)
    solver = ListedSolver(swapped, column_reward=sources.reward)
    columns, rows, masses, costs, prices = solver.solve(sources.a, mass, weights)

    # Potentials count from the dummy that takes the unmoved rows.
    potentials = np.empty(len(b))
    potentials[order] = solver.network.row_duals + (prices - sources.reward).max()
    return Optimum(rows, order[columns], masses, costs, potentials)
