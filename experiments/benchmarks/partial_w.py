"""A whole ``PartialWPU(guide=None).fit`` beside POT's ``partial_wasserstein``.

POT's time includes its cost matrix. It has U in the rows, which is POT at its best.
"""

import numpy as np
import ot
import pandas as pd

from experiments.benchmarks._problems import SPEED_PRIORS, speed_problem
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
    X, y = draw.X, draw.y
    PartialWPU(draw.prior, guide=None).fit(X, y)  # Loads the compiled code.
    (model, seconds), (objective, pot) = timed_in_turns(
        lambda: PartialWPU(draw.prior, guide=None).fit(X, y),
        lambda: pot_objective(draw),
        repeats=repeats,
    )
    return {
        "problem": name,
        "size": f"{len(draw.positives)} x {len(draw.unlabeled)}",
        "seconds": seconds,
        "pot_seconds": pot,
        "speedup": pot / seconds,
        "objective_error": abs(model.relaxed_cost_ - objective),
    }


def run(quick: bool = False) -> pd.DataFrame:
    if quick:
        return pd.DataFrame([compare("shuttle", speed_problem("shuttle", 50, 500), 1)])
    large = [compare(name, speed_problem(name), 1) for name in SPEED_PRIORS]
    small = [compare(task.name, task.draw(0), 10) for task in UCI_AND_MNIST]
    return pd.DataFrame([*large, *small])
