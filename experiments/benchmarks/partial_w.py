"""A whole ``PartialWPU.fit`` beside POT's ``partial_wasserstein``.

POT's time includes its cost matrix. It is timed both ways round, since it is far faster
with U in the rows.
"""

from functools import partial

import numpy as np
import ot
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin

from experiments.benchmarks._problems import SPEED_PRIORS, speed_problem
from experiments.common import timed
from experiments.tasks import UCI_AND_MNIST, Draw
from skpuot import PartialWPU


def pot_objective(draw: Draw, *, transposed: bool) -> float:
    n_u, n_p = len(draw.unlabeled), len(draw.positives)
    mass = round(draw.prior * n_u) / n_u
    sides = (draw.positives, np.full(n_p, mass / n_p)), (draw.unlabeled, ot.unif(n_u))
    (source, a), (target, b) = sides[::-1] if transposed else sides
    cost = ot.dist(source, target, metric="euclidean")
    plan = ot.partial.partial_wasserstein(
        a, b, cost, m=min(mass, a.sum(), b.sum()), numItermax=0
    )
    return float(np.vdot(plan, cost))


def compare(name: str, draw: Draw, pot_repeats: int) -> dict[str, object]:
    X, y, P, U = draw.X, draw.y, draw.positives, draw.unlabeled
    best_of = partial(timed, wall_clock=True)
    model, seconds = best_of(lambda: PartialWPU(draw.prior).fit(X, y), repeats=5)
    (objective, pot), (_, transposed) = (
        best_of(partial(pot_objective, draw, transposed=way), repeats=pot_repeats)
        for way in (False, True)
    )
    _, nearest = best_of(lambda: pairwise_distances_argmin(U, P), repeats=3)
    return {
        "problem": name,
        "size": f"{len(P)} x {len(U)}",
        "seconds": seconds,
        "speedup": pot / seconds,
        "speedup_pot_transposed": transposed / seconds,
        "nearest_neighbour_passes": seconds / nearest,
        "objective_error": abs(model.relaxed_cost_ - objective),
    }


def run(quick: bool = False) -> pd.DataFrame:
    if quick:
        return pd.DataFrame([compare("shuttle", speed_problem("shuttle", 50, 500), 1)])
    rows = [compare(name, speed_problem(name), 1) for name in SPEED_PRIORS]
    rows += [compare(task.name, task.draw(0), 5) for task in UCI_AND_MNIST]
    return pd.DataFrame(rows)
