"""The time of a guided fit and of its scoring, beside forests and another release."""

import pickle
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path
from statistics import median

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from experiments.common import timed, timed_in_turns
from experiments.field.peers import make_encoder, peer_scores
from experiments.field.suites import Draw, Task
from skpuot import make_pu_pipeline

# A step of 3 alternates between a table's tasks with few and with many positives.
STEPS = {"tables": 3, "screening": 3, "species": 10}
N_SCORED = 100_000
RELEASE_SCRIPT = """
import pickle, sys, time
from threadpoolctl import threadpool_limits
from skpuot import PartialWPU

problems = pickle.load(sys.stdin.buffer)
with threadpool_limits(1):
    for X, y in problems:
        start = time.process_time()
        PartialWPU(guide="auto", random_state=0).fit(X, y)
        print(time.process_time() - start)
"""


def choose(tasks: list[Task]) -> list[Task]:
    """Evenly spaced tasks of each suite."""
    return [
        task
        for suite, step in STEPS.items()
        for task in [task for task in tasks if task.suite == suite][::step]
    ]


def measure(task: Task, draw: Draw) -> dict:
    model = make_pu_pipeline(random_state=0)
    with warnings.catch_warnings(action="ignore"):
        return {
            "suite": task.suite,
            "task": task.name,
            "skpuot": timed(partial(model.fit, draw.X, draw.y))[1],
            "forest": timed(partial(peer_scores, "forest", task.suite, draw, 0))[1],
        } | (measure_scoring(model, draw) if task.suite == "tables" else {})


def measure_scoring(model: Pipeline, draw: Draw) -> dict:
    """Both models start from raw rows, drawn again from the table."""
    forest = RandomForestClassifier(min_samples_leaf=3, random_state=0)
    forest = make_pipeline(make_encoder(draw.X), forest).fit(draw.X, draw.y)
    rows = draw.X.sample(N_SCORED, replace=True, random_state=0)
    singles = [timed(partial(model.predict_proba, rows[k : k + 1])) for k in range(21)]
    (_, own), (_, of_forest) = timed_in_turns(
        *(partial(each.predict_proba, rows) for each in (model, forest)), repeats=3
    )
    return {
        "scoring": own,
        "forest_scoring": of_forest,
        "one_row": median(seconds for _, seconds in singles),
    }


def measure_release(checkout: Path, draws: list[Draw]) -> list[float]:
    """Not every release takes a raw frame, so it gets the peers' encoding for free."""
    problems = [(make_encoder(draw.X).fit_transform(draw.X), draw.y) for draw in draws]
    output = subprocess.check_output(
        [sys.executable, "-W", "ignore", "-c", RELEASE_SCRIPT],
        input=pickle.dumps(problems),
        cwd=checkout,
    )
    return [float(line) for line in output.split()]


def run(folder: Path, tasks: list[Task], release: Path | None) -> None:
    """Time the first draw of some tasks, after fits that load the compiled code."""
    tasks = choose(tasks)
    cases = [(task, task.draw(0)) for task in tasks]
    smallest = {}
    for task, draw in sorted(cases, key=lambda case: len(case[1].y)):
        smallest.setdefault(task.suite == "screening", (task, draw))
    cases = [*smallest.values(), *cases]
    table = pd.DataFrame([measure(*case) for case in cases])
    if release:
        table["release"] = measure_release(release, [draw for _, draw in cases])
    folder.mkdir(parents=True, exist_ok=True)
    table = table.tail(len(tasks))
    table.to_csv(folder / "field_speed.csv", index=False, float_format="%.3g")
