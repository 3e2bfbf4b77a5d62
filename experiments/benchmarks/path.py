"""A ``prior_path`` of 20 priors beside one fit at each of them.

``single_fits`` is the path's time over that of the mean separate fit.
"""

import numpy as np
import pandas as pd

from experiments.benchmarks._problems import SPEED_PRIORS, speed_problem
from experiments.common import timed
from experiments.tasks import Draw
from skpuot import PartialWPU, prior_path

PRIORS = np.linspace(0.04, 0.8, 20)


def compare(name: str, draw: Draw, priors: np.ndarray) -> dict[str, object]:
    X, y = draw.X, draw.y
    PartialWPU(0.3, guide=None).fit(X[::10], y[::10])  # loads the compiled kernels
    path, seconds = timed(lambda: prior_path(PartialWPU(guide=None), X, y, priors))
    fits, separate = timed(
        lambda: [PartialWPU(prior, guide=None).fit(X, y) for prior in priors]
    )
    costs, labels = [f.relaxed_cost_ for f in fits], [f.transduction_ for f in fits]
    return {
        "problem": name,
        "seconds": seconds,
        "single_fits": seconds / (separate / len(priors)),
        "objective_error": np.abs(path.costs - costs).max(),
        "labels_differing": (path.labels != labels).mean(),
    }


def run(quick: bool = False) -> pd.DataFrame:
    if quick:
        draw = speed_problem("shuttle", 50, 500)
        return pd.DataFrame([compare("shuttle", draw, PRIORS[::5])])
    return pd.DataFrame(
        compare(name, speed_problem(name), PRIORS) for name in SPEED_PRIORS
    )
