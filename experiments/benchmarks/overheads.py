"""Fixed costs: the first fit, and one row's prediction.

The first fit runs in a new process with an empty cache of compiled code, and then again
with that cache.
"""

import os
import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

from experiments.benchmarks._problems import speed_problem
from experiments.common import timed
from experiments.tasks import Draw
from skpuot import PartialWPU

FIRST_FIT = """
from time import process_time
from skpuot import PartialWPU
from skpuot.datasets import make_pu_blobs

X, y, _ = make_pu_blobs(400, 800, prior=0.3, random_state=0)
start = process_time()
PartialWPU(0.3, guide=None).fit(X, y)
print(process_time() - start)
"""


def compare(case: str, seconds: float, beside: str, other: float) -> dict[str, object]:
    ratio = seconds / other
    return {"case": case, "seconds": seconds, "beside": beside, "ratio": ratio}


def first_fit() -> dict[str, object]:
    with TemporaryDirectory() as cache:
        command = [sys.executable, "-c", FIRST_FIT]
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        cold, warm = (
            float(subprocess.check_output(command, env=environment)) for _ in range(2)
        )
    return compare("first fit ever", cold, "first fit of a later process", warm)


def one_row(name: str, draw: Draw) -> dict[str, object]:
    X, y = draw.X, draw.y
    models = PartialWPU(draw.prior, guide=None), KNeighborsClassifier()
    ours, peer = (
        timed(partial(model.fit(X, y).predict, X[-1:]), repeats=50)[1]
        for model in models
    )
    return compare(f"predict one row, {name}", ours, "KNeighborsClassifier", peer)


def run(quick: bool = False) -> pd.DataFrame:
    if quick:
        return pd.DataFrame([one_row("shuttle", speed_problem("shuttle", 50, 500))])
    return pd.DataFrame(
        [first_fit(), one_row("mnist", speed_problem("mnist", 400, 800))]
    )
