"""What do an idle column of dates, and a few gaps, cost on the Tables suite?"""

import numpy as np
import pandas as pd

from experiments.common import Case, Options, Part, Results, Table, table_of
from experiments.field.suites import Task, find_tasks
from skpuot import make_pu_pipeline

GAP_SHARE, N_DAYS = 0.01, 1500
MESSES = {"dates": "A column of random dates", "gaps": "Gaps in 1% of the cells"}


def measure(task: Task, seed: int) -> dict[str, float]:
    """The average precision on the table as it is, and with each kind of mess."""
    draw, rng = task.draw(seed), np.random.default_rng(seed)
    days = pd.to_timedelta(rng.integers(N_DAYS, size=len(draw.y)), "D")
    tables = {
        "clean": draw.X,
        "dates": draw.X.assign(idle=pd.Timestamp("2020") + days),
        "gaps": draw.X.mask(rng.random(draw.X.shape) < GAP_SHARE),
    }
    fits = {name: make_pu_pipeline().fit(X, draw.y) for name, X in tables.items()}
    return {
        name: draw.average_precision(model["pu"].held_out_proba_)
        for name, model in fits.items()
    }


def cases(options: Options) -> list[Case]:
    tasks = find_tasks(options, ["tables"])
    return [task.case(seed) for task in tasks for seed in range(options.draws)]


def tables(results: Results) -> dict[str, Table]:
    """The mean loss of average precision, with its standard error."""
    runs = results["messy_tables"]
    parts = {
        "Tuned tasks": runs[~runs["set_aside"]],
        "Set aside": runs[runs["set_aside"]],
        "All": runs,
    }
    rows = []
    for mess, title in MESSES.items():
        losses = {name: part["clean"] - part[mess] for name, part in parts.items()}
        cells = {name: f"{x.mean():.3f} ± {x.sem():.3f}" for name, x in losses.items()}
        rows.append({"Added": title} | cells)
    rows.append({"Added": "Draws"} | {name: len(part) for name, part in parts.items()})
    return {"Messy tables": table_of(rows)}


PAGE = "docs/results/messy-tables.md"
PARTS = {"messy_tables": Part(measure, cases, draws=3)}
