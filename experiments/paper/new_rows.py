"""Compare ``predict`` on fresh rows with ``transduction_`` on U, on the paper's tasks.

Twice the paper's number of unlabeled rows is drawn and cut into two halves with the
same share of positives. One is U, and the estimator never sees the other in ``fit``.
"""

from dataclasses import replace

from sklearn.model_selection import train_test_split

import skpuot
from experiments.common import Part, Record, Results, Table, over, table_of
from experiments.tasks import TASKS, UCI_AND_MNIST, Draw, Task


def draw_twice(task: Task, seed: int) -> tuple[Draw, Draw]:
    """Two draws with the same P and disjoint unlabeled rows."""
    both = replace(task, n_unlabeled=2 * task.n_unlabeled).draw(seed)
    U, fresh, y_U, y_fresh = train_test_split(
        both.unlabeled,
        both.y_true,
        test_size=0.5,
        stratify=both.y_true,
        random_state=seed,
    )
    return (
        replace(both, unlabeled=U, y_true=y_U),
        replace(both, unlabeled=fresh, y_true=y_fresh),
    )


def measure(name: str, seed: int) -> Record:
    """Accuracy on U and on fresh rows, and the share of fresh rows flagged."""
    task = TASKS[name]
    seen, fresh = draw_twice(task, seed)
    model = skpuot.PartialWPU(task.prior, guide=None, random_state=seed)
    on_U = model.fit_predict(seen.X, seen.y)[seen.y == 0]
    on_fresh = model.predict(fresh.unlabeled)
    return {
        "transduction": (on_U == seen.y_true).mean(),
        "fresh": (on_fresh == fresh.y_true).mean(),
        "prior": task.prior,
        "flagged": on_fresh.mean(),
    }


def tables(results: Results) -> dict[str, Table]:
    by_task = results["new_rows"].groupby("task", sort=False)
    percent = 100 * by_task[["transduction", "fresh", "prior", "flagged"]].mean()
    gain = percent.pop("fresh") - percent.pop("transduction")
    percent.insert(0, "gain", gain)
    percent.columns = ["Change in accuracy", "Positive", "Flagged"]
    return {"New rows": table_of(percent.reset_index(names="Task"), ".1f")}


NAMES = [task.name for task in UCI_AND_MNIST]
PAGE = "docs/results/paper.md"
PARTS = {"new_rows": Part(measure, over(task=NAMES), draws=10)}
