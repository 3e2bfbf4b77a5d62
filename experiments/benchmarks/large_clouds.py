"""Time and memory of exact transport between two clouds of 50,000 points.

Each solve runs once, in a new process, whose peak memory includes Python.
"""

from itertools import product

from experiments.benchmarks.clouds import COLUMNS, load_compiled_code, make_clouds
from experiments.common import Case, Options, timed, with_peak_memory
from skpuot.solvers import partial_wasserstein_points

N_POINTS = 50_000
MASSES = {"half": 0.5, "all": 1.0}


def cases(options: Options) -> list[Case]:
    """Each solve is stored apart, since one takes minutes."""
    n_points = 800 if options.quick else N_POINTS
    found = [
        Case({"task": f"{name}-{n_columns}"}, (n_points, n_columns, MASSES[name]))
        for name, n_columns in product(MASSES, COLUMNS)
    ]
    return found[:1] if options.quick else found


def measure(n_points: int, n_columns: int, mass: float) -> dict[str, float]:
    load_compiled_code()
    clouds = make_clouds(n_points, n_columns)
    result, seconds = timed(lambda: partial_wasserstein_points(*clouds, mass=mass))
    return {
        "columns": n_columns,
        "mass": mass,
        "seconds": seconds,
        "duality_gap": result.gap / result.cost,
    }


def run(n_points: int, n_columns: int, mass: float) -> dict[str, float]:
    return with_peak_memory(measure, n_points, n_columns, mass)
