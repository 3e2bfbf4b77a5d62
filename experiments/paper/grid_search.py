"""Which prior does a plain ``GridSearchCV`` choose, given PU labels and no scoring?"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from experiments.paper.report import markdown, update_page
from experiments.tasks import TASKS
from skpuot import PartialWPU

ROOT = Path(__file__).parents[2]
SEPARABLE = ("mushrooms", "shuttle", "usps", "MNIST")
OVERLAPPING = ("spambase", "connect-4")
TRUE_PRIORS = (0.2, 0.4, 0.6, 0.8)


def search(name: str, prior: float, seed: int) -> dict[str, object]:
    draw = replace(TASKS[name], prior=prior).draw(seed)
    grid = GridSearchCV(PartialWPU(), {"prior": np.arange(1, 10) / 10}, refit=False)
    chosen = grid.fit(draw.X, draw.y).best_params_["prior"]
    return {"task": name, "prior": prior, "seed": seed, "chosen": chosen}


def render(results: pd.DataFrame) -> str:
    """The mean choice for each true prior, and the mean absolute error."""
    table = results.pivot_table("chosen", "task", "prior", sort=False)
    heading = ["Task", *(f"True {prior}" for prior in table.columns), "Mean error"]
    table["error"] = (
        abs(results["chosen"] - results["prior"]).groupby(results["task"]).mean()
    )
    rows = [[name, *(f"{x:.2f}" for x in row)] for name, row in table.iterrows()]
    return markdown([heading, *rows])


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="one search; write nothing"
    )
    parser.add_argument("--n-jobs", type=int, help="searches to run at once")
    options = parser.parse_args(arguments)
    cases = list(product(SEPARABLE + OVERLAPPING, TRUE_PRIORS, range(3)))
    jobs = [delayed(search)(*case) for case in (cases[:1] if options.quick else cases)]
    results = Parallel(options.n_jobs, return_as="generator")(jobs)
    table = pd.DataFrame(list(tqdm(results, total=len(jobs))))
    print(render(table))
    if not options.quick:
        table.to_csv(ROOT / "experiments/results/grid_search.csv", index=False)
        page = ROOT / "docs" / "partial-w.md"
        text = update_page(page.read_text("utf-8"), {"Grid search": render(table)})
        page.write_text(text, "utf-8")
