"""Compare ``predict`` on fresh rows with ``transduction_`` on U, on the paper's tasks.

Twice the paper's number of unlabeled rows is drawn and cut into two halves with the
same share of positives. One is U, and the estimator never sees the other in ``fit``.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

import skpuot
from experiments.paper.report import markdown, update_page
from experiments.tasks import UCI_AND_MNIST, Draw, Task

ROOT = Path(__file__).parents[2]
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
    jobs = [delayed(measure)(task, seed) for task in tasks for seed in range(n_draws)]
    results = tqdm(Parallel(n_jobs, return_as="generator")(jobs), total=len(jobs))
    means = pd.DataFrame(list(results)).groupby("task", sort=False).mean()
    return means.round(6).reset_index()


def render(results: pd.DataFrame) -> str:
    percent = 100 * results.set_index("task")
    percent.loc["Mean"] = percent.mean()
    percent.insert(2, "difference", percent["fresh"] - percent["transduction"])
    heading = ["Task", "On U", "On fresh rows", "Difference", "Prior", "Flagged"]
    rows = [[name, *(f"{x:.1f}" for x in row)] for name, row in percent.iterrows()]
    return markdown([heading, *rows])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "python -m experiments.new_rows", description=__doc__
    )
    parser.add_argument("--quick", action="store_true", help="one task; write nothing")
    parser.add_argument("--n-jobs", type=int, help="fits to run at once (default: 1)")
    options = parser.parse_args(arguments)
    try:
        results = run(options.quick, options.n_jobs)
    except FileNotFoundError as error:
        raise SystemExit(str(error)) from error
    print(render(results))
    if not options.quick:
        results.to_csv(ROOT / "experiments/results/new_rows.csv", index=False)
        page = ROOT / "docs" / "paper.md"
        text = update_page(page.read_text("utf-8"), {TITLE: render(results)})
        page.write_text(text, "utf-8")
