"""Which prior does a plain ``GridSearchCV`` choose, given PU labels and no scoring?"""

from dataclasses import replace

import numpy as np
from sklearn.model_selection import GridSearchCV

from experiments.common import Part, Results, Table, over, table_of
from experiments.tasks import TASKS
from skpuot import PartialWPU

# The classes of the last two overlap.
NAMES = "mushrooms", "shuttle", "usps", "MNIST", "spambase", "connect-4"
TRUE_PRIORS = (0.2, 0.4, 0.6, 0.8)


def search(name: str, prior: float, seed: int) -> dict[str, object]:
    draw = replace(TASKS[name], prior=prior).draw(seed)
    priors = {"prior": np.arange(1, 10) / 10}
    model = GridSearchCV(PartialWPU(guide=None), priors, refit=False)
    return {"chosen": model.fit(draw.X, draw.y).best_params_["prior"]}


def tables(results: Results) -> dict[str, Table]:
    """The mean choice for each true prior, and the mean absolute error."""
    runs = results["grid_search"]
    table = runs.pivot_table("chosen", "task", "prior", sort=False).add_prefix("True ")
    errors = abs(runs["chosen"] - runs["prior"])
    table["Mean error"] = errors.groupby(runs["task"]).mean()
    return {"Grid search": table_of(table.reset_index(names="Task"))}


PAGE = "docs/results/workflow.md"
PARTS = {"grid_search": Part(search, over(task=NAMES, prior=TRUE_PRIORS), draws=3)}
