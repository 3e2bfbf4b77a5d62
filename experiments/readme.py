"""Renew the README's figures from the stored results."""

from collections.abc import Iterator

from scipy.stats import gmean

from experiments.batches.experiment import GIVEN
from experiments.common import Results, Table
from experiments.common.command import read_results
from experiments.field.report import factor_off, means, task_scores

PAGE, PARTS = "README.md", {}

Lines = Iterator[list[str]]


def tables(_: Results) -> dict[str, Table]:
    """The README's table, by the title of its marker."""
    lines = *_raw_tables(read_results("field")), *_others()
    return {"Figures": [["", "skpuot", "Peer"], *lines]}


def _raw_tables(fits: Results) -> Lines:
    tasks = "set_aside and suite == 'tables'"
    figures = means(task_scores(fits).query(tasks))
    own, best = figures.pop("skpuot"), max(figures, key=figures.get)
    title = "Average precision for rare positives in raw tables"
    yield [title, own, f"{best} {figures[best]}"]
    own = fits["skpuot"].query(tasks)
    factor = factor_off(own["prior"] / own["true_prior"])
    yield ["Factor by which their count is off, before any review", factor, ""]


def _others() -> Lines:
    fits = read_results("collections")["one"].query("set_aside and examples == 5")
    precision = fits.groupby("method")["precision"].mean().map("{:.2f}".format)
    yield [
        "Average precision from five examples of images or cells",
        precision["skpuot"],
        f"Label spreading {precision['Label spreading']}",
    ]

    fits = read_results("domains")["domains"].query("split == 'set aside'")
    f1 = fits.groupby("method")["f1"].mean().map("{:.2f}".format)
    yield [
        "F1 with examples from another domain and a known prior",
        f1["gw"],
        f"CORAL {f1['coral_full']}",
    ]

    runs = read_results("batches")["batches"].query("set_aside and drift == 'none'")
    error = runs.groupby("method")["error"].mean().map("{:.3f}".format)
    title = "Error in a new batch's share of positives, with a known prior"
    yield [title, error[GIVEN], f"EM {error['EM']}"]

    speedups = read_results("benchmark")["clouds"].query("points == 3000")["speedup"]
    title = "Relative speed of exact transport, at 3,000 points a side"
    yield [title, f"{gmean(speedups):.0f}", "POT 1"]
