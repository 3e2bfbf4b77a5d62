"""Reproduce the tables of Chapel, Alaya and Gasso (2020).

Cells are accuracies on U in %, as mean ± deviation over the draws. W and GW are
followed by alpha. Hindsight is no result: it picks GW 0's start by the hidden labels.
Figures in brackets are the published ones. A wrong prior is a multiple of the true one.
"""

from collections.abc import Iterator
from dataclasses import replace

import joblib

from experiments.common import Case, Options, Part, grid
from experiments.common.running import say
from experiments.paper import fits, group_figure, journal, report
from experiments.tasks import TASKS, Source, load

# One of each kind: one source, two domains, two kinds of features, often missing.
QUICK_TASKS = (
    "pageblocks",
    "SURF C to SURF W",
    "SURF C to DeCAF D",
    "DeCAF C to SURF D",
)


def data_digest(source: Source, *, download: bool) -> str | None:
    """None if the data set is missing, which the user is told."""
    try:
        source.fetch(download=download)
    except OSError as error:
        hint = " --download fetches the sets that have a public copy."
        say(f"not run: {error}" + hint * (not download))
        return None
    return joblib.hash(load(source))


def cases(options: Options) -> Iterator[Case]:
    names = options.tasks or (QUICK_TASKS if options.quick else TASKS)
    digests: dict[Source, str | None] = {}
    for task in (task for name, task in TASKS.items() if name in names):
        sources = task.positives_from, task.unlabeled_from
        for source in set(sources) - set(digests):
            digests[source] = data_digest(source, download=options.download)
        data = [digests[source] for source in sources]
        if options.quick:
            task = replace(task, n_positive=40, n_unlabeled=80)
        for method, factor in fits.cells(task) if all(data) else ():
            key = {"task": task.name, "method": method, "prior_factor": factor}
            arguments = task, method, factor, options.draws
            yield Case(key, arguments, method in fits.BASELINES, data)


PAGE = "docs/results/paper.md"
PARTS = {
    "tables": Part(fits.measure, cases, draws=10, complete_rows=journal.complete_rows),
    "picture": Part(group_figure.picture, lambda _: grid()),
}
OPTIONS = {"--download": {"action": "store_true", "help": "fetch missing data sets"}}
tables = report.tables
