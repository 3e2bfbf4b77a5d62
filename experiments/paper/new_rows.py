"""Compare ``predict`` on fresh rows with ``transduction_`` on U, on the paper's tasks.

Twice the paper's number of unlabeled rows is drawn and cut into two halves with the
same share of positives. One is U, and the estimator never sees the other in ``fit``.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import pandas as pd
from sklearn.model_selection import train_test_split

import skpuot
from experiments.common import (
    make_parser,
    markdown,
    results_path,
    rewrite_page,
    run_cases,
)
from experiments.tasks import UCI_AND_MNIST, Draw, Task

TITLE = "New rows"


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


def measure(task: Task, seed: int) -> dict[str, object]:
    seen, fresh = draw_twice(task, seed)
    model = skpuot.PartialWPU(task.prior, guide=None, random_state=seed)
    on_U = model.fit_predict(seen.X, seen.y)[seen.y == 0]
    on_fresh = model.predict(fresh.unlabeled)
    return {
        "task": task.name,
        "transduction": (on_U == seen.y_true).mean(),
        "fresh": (on_fresh == fresh.y_true).mean(),
        "prior": task.prior,
        "flagged": on_fresh.mean(),
    }


def run(quick: bool = False, n_jobs: int | None = None) -> pd.DataFrame:
    """Mean accuracy on U and on fresh rows, and the share of fresh rows flagged."""
    tasks, n_draws = (UCI_AND_MNIST[:1], 2) if quick else (UCI_AND_MNIST, 10)
    results = run_cases(measure, product(tasks, range(n_draws)), n_jobs)
    means = pd.DataFrame(results).groupby("task", sort=False).mean()
    return means.round(6).reset_index()


def render(results: pd.DataFrame) -> str:
    percent = 100 * results.set_index("task")
    percent.loc["Mean"] = percent.mean()
    percent.insert(2, "difference", percent["fresh"] - percent["transduction"])
    heading = ["Task", "On U", "On fresh rows", "Difference", "Prior", "Flagged"]
    rows = [[name, *(f"{x:.1f}" for x in row)] for name, row in percent.iterrows()]
    return markdown([heading, *rows])


def main(arguments: Sequence[str] | None = None) -> None:
    options = make_parser("new_rows", __doc__).parse_args(arguments)
    try:
        results = run(options.quick, options.n_jobs)
    except FileNotFoundError as error:
        raise SystemExit(str(error)) from error
    print(render(results))
    if not options.quick:
        results.to_csv(results_path("new_rows"), index=False)
        rewrite_page("paper", {TITLE: render(results)})
