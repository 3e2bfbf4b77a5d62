"""Time and memory of exact transport between two clouds of up to 50,000 points.

Each solve runs once, in a new process, whose peak memory includes Python.
"""

from experiments.benchmarks.clouds import load_compiled_code, make_clouds
from experiments.common import Case, Options, timed, with_peak_memory
from skpuot.solvers import partial_wasserstein_points

# Points a side, columns and mass. At 50,000, the last would take over five minutes.
TASKS = {
    "half-2": (50_000, 2, 0.5),
    "half-16": (50_000, 16, 0.5),
    "all-16": (50_000, 16, 1.0),
    "all-2": (15_000, 2, 1.0),
}


def cases(options: Options) -> list[Case]:
    """Each solve is stored apart, so that an interrupted run resumes."""
    tasks = {"quick": (800, 2, 0.5)} if options.quick else TASKS
    return [Case({"task": task}, problem) for task, problem in tasks.items()]


def measure(n_points: int, n_columns: int, mass: float) -> dict[str, float]:
    load_compiled_code()
    clouds = make_clouds(n_points, n_columns)
    result, seconds = timed(lambda: partial_wasserstein_points(*clouds, mass=mass))
    return {
        "points": n_points,
        "columns": n_columns,
        "mass": mass,
        "seconds": seconds,
        "duality_gap": result.gap / result.cost,
    }


def run(n_points: int, n_columns: int, mass: float) -> dict[str, float]:
    return with_peak_memory(measure, n_points, n_columns, mass)
