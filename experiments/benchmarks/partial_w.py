"""A whole ``PartialWPU.fit`` beside POT's ``partial_wasserstein``.

POT's time includes its cost matrix. It has U in the rows, which is POT at its best.
"""

import numpy as np
import ot
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin

from experiments.benchmarks._problems import SPEED_PRIORS, speed_problem, with_mean
from experiments.common import timed_in_turns
from experiments.tasks import UCI_AND_MNIST, Draw
from skpuot import PartialWPU


def pot_objective(draw: Draw) -> float:
    n_u, n_p = len(draw.unlabeled), len(draw.positives)
    mass = round(draw.prior * n_u) / n_u
    a, b = ot.unif(n_u), np.full(n_p, mass / n_p)
    cost = ot.dist(draw.unlabeled, draw.positives, metric="euclidean")
    plan = ot.partial.partial_wasserstein(
        a, b, cost, m=min(mass, a.sum(), b.sum()), numItermax=0
    )
    return float(np.vdot(plan, cost))


def compare(name: str, draw: Draw, repeats: int) -> dict[str, object]:
    X, y, P, U = draw.X, draw.y, draw.positives, draw.unlabeled
    PartialWPU(draw.prior, guide=None).fit(X, y)  # Loads the compiled code.
    (model, seconds), (objective, pot), (_, nearest) = timed_in_turns(
        lambda: PartialWPU(draw.prior, guide=None).fit(X, y),
        lambda: pot_objective(draw),
        lambda: pairwise_distances_argmin(U, P),
        repeats=repeats,
    )
    return {
        "problem": name,
        "size": f"{len(P)} x {len(U)}",
        "seconds": seconds,
        "pot_seconds": pot,
        "speedup": pot / seconds,
        "nearest_neighbour_passes": seconds / nearest,
        "objective_error": abs(model.relaxed_cost_ - objective),
    }


def run(quick: bool = False) -> pd.DataFrame:
    if quick:
        return pd.DataFrame([compare("shuttle", speed_problem("shuttle", 50, 500), 1)])
    large = [compare(name, speed_problem(name), 3) for name in SPEED_PRIORS]
    small = [compare(task.name, task.draw(0), 30) for task in UCI_AND_MNIST]
    return pd.DataFrame([*with_mean(large), *with_mean(small)])
