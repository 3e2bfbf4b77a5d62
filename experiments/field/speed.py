"""The time of a guided fit and of its scoring, beside forests."""

from functools import partial
from statistics import median

from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from experiments.common import Case, Options, Record, timed, timed_in_turns
from experiments.field.peers import make_encoder, peer_scores
from experiments.field.suites import Draw, Task, find_tasks
from skpuot import make_pu_pipeline

# A step of 3 alternates between a table's tasks with few and with many positives.
STEPS = {"tables": 3, "screening": 3, "species": 10}
N_SCORED = 100_000


def cases(options: Options) -> list[Case]:
    """Evenly spaced tasks of each suite."""
    tasks = find_tasks(options, list(STEPS))
    return [
        Case({"suite": suite, "task": task.name}, (task,))
        for suite, step in STEPS.items()
        for task in [task for task in tasks if task.suite == suite][::step]
    ]


def measure(task: Task) -> Record:
    """Time the first draw, after a fit that loads the compiled code."""
    draw = task.draw(0)
    model = make_pu_pipeline(random_state=0).fit(draw.X, draw.y)
    return {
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
