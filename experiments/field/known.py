"""What more known positives buy, in the ranking and in the count."""

from experiments.common import Case, Options, Record
from experiments.field.suites import Task, draw_table, find_tasks
from skpuot import make_pu_pipeline

SIZES = 3, 10, 30, 100


def cases(options: Options) -> list[Case]:
    """Each size on each table. The biased suite has one task for each table."""
    return [
        Case({"task": task.name, "known": size, "seed": seed}, (task, size, seed))
        for task in find_tasks(options, ["biased"])
        for size in SIZES[: 1 if options.quick else None]
        for seed in range(options.draws)
    ]


def measure(task: Task, size: int, seed: int) -> Record:
    draw = draw_table(task.path, size, seed)
    model = make_pu_pipeline(random_state=seed).fit(draw.X, draw.y)
    low, high = model["pu"].prior_interval_
    return {
        "score": draw.average_precision(model.decision_function(draw.X)),
        "true_prior": draw.prior,
        "prior": model["pu"].prior_,
        "low": low,
        "high": high,
    }
