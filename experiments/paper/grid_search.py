"""Which prior does a plain ``GridSearchCV`` choose, given PU labels and no scoring?"""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV

from experiments.common import (
    make_parser,
    markdown,
    results_path,
    rewrite_page,
    run_cases,
)
from experiments.tasks import TASKS
from skpuot import PartialWPU

SEPARABLE = ("mushrooms", "shuttle", "usps", "MNIST")
OVERLAPPING = ("spambase", "connect-4")
TRUE_PRIORS = (0.2, 0.4, 0.6, 0.8)


def search(name: str, prior: float, seed: int) -> dict[str, object]:
    draw = replace(TASKS[name], prior=prior).draw(seed)
    grid = GridSearchCV(
        PartialWPU(guide=None), {"prior": np.arange(1, 10) / 10}, refit=False
    )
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
    options = make_parser("grid_search", __doc__).parse_args(arguments)
    cases = list(product(SEPARABLE + OVERLAPPING, TRUE_PRIORS, range(3)))
    table = pd.DataFrame(
        run_cases(search, cases[:1] if options.quick else cases, options.n_jobs)
    )
    print(render(table))
    if not options.quick:
        table.to_csv(results_path("grid_search"), index=False)
        rewrite_page("workflow", {"Grid search": render(table)})
