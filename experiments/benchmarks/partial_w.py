"""A whole ``PartialWPU.fit`` beside POT's ``partial_wasserstein``.

POT's time includes its cost matrix. It is timed both ways round, since it is far faster
with U in the rows.
"""

from collections.abc import Callable
from time import perf_counter

import numpy as np
import ot
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin

from experiments.benchmarks._problems import SPEED_PRIORS, speed_problem
from experiments.tasks import UCI_AND_MNIST, Draw
from skpuot import PartialWPU


def best_time(function: Callable[[], object], repeats: int) -> tuple[float, object]:
    """The least wall-clock time of some calls, and the last result."""
    times = []
    for _ in range(repeats):
        start = perf_counter()
        result = function()
        times.append(perf_counter() - start)
    return min(times), result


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
    seconds, model = best_time(lambda: PartialWPU(draw.prior).fit(X, y), 5)
    pot, objective = best_time(
        lambda: pot_objective(draw, transposed=False), pot_repeats
    )
    transposed, _ = best_time(lambda: pot_objective(draw, transposed=True), pot_repeats)
    nearest, _ = best_time(lambda: pairwise_distances_argmin(U, P), 3)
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
