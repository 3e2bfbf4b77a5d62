"""Renew the README's figures from the stored results."""

from collections.abc import Iterator

from scipy.stats import gmean

from experiments.common import Results, Table
from experiments.common.command import read_results
from experiments.field.report import factor_off, means, task_scores

PAGE, PARTS = "README.md", {}
SUITES = {
    "tables": "Average precision on raw tables",
    "biased": "The same, with biased known positives",
    "screening": "Average precision on abstracts",
    "species": "ROC area on species' sightings",
}

Lines = Iterator[list[str]]


def tables(_: Results) -> dict[str, Table]:
    """The README's table, by the title of its marker."""
    fits = read_results("field")
    lines = *_ranking(fits), *_counts(fits), *_reading(), *_domains(), *_speed()
    return {"Figures": [["", "skpuot", "Peers"], *lines]}


def _ranking(fits: Results) -> Lines:
    scores = task_scores(fits).query("set_aside")
    for suite, title in SUITES.items():
        figures = means(scores[scores["suite"] == suite])
        own, best = figures.pop("skpuot"), max(figures, key=figures.get)
        yield [title, own, f"{best} {figures[best]}"]


def _counts(fits: Results) -> Lines:
    own = fits["skpuot"].query("set_aside and suite == 'tables'")
    factor = factor_off(own["prior"] / own["true_prior"])
    yield ["Factor by which `prior_` is off, with no review", factor, ""]
    runs = read_results("searches")["one_fit"].query("set_aside and suite == 'tables'")
    factor = factor_off(runs["count_ratio"])
    yield ["The same for `Review.estimate`, after 100 random draws", factor, ""]


def _reading() -> Lines:
    runs = read_results("screening")["screening"].query("set_aside and known == 1")
    needed = runs.groupby("reader")["needed"].mean().map("{:.0%}".format)
    yield [
        "Abstracts read for 95% recall, from one paper",
        needed["skpuot"],
        f"ASReview {needed['asreview']}",
    ]


def _domains() -> Lines:
    fits = read_results("domains")["domains"].query("split == 'set aside'")
    f1 = fits.groupby("method")["f1"].mean().map("{:.2f}".format)
    yield [
        "F1 in another domain with the same columns",
        f1["gw"],
        f"Logistic regression {f1['logistic']}, CORAL with negatives "
        + f1["coral_full"],
    ]
    paired = fits.query("suite == '10 pairs'").groupby("method")["f1"].mean()
    yield [
        "F1 with other columns and 10 paired rows",
        f"{paired['bridge']:.2f}",
        f"Ridge map {paired['ridge_map']:.2f}, CCA {paired['cca']:.2f}",
    ]


def _speed() -> Lines:
    results = read_results("benchmark")
    exact = results["partial_w"].dropna(subset="size")
    gromov = results["gromov"].dropna(subset=["speedup", "positives"])
    groups = {f"`PartialWPU.fit`, {n}": rows for n, rows in exact.groupby("size")}
    groups["partial GW, 400 x 800"] = gromov
    for title, rows in groups.items():
        ratios = rows["speedup"]
        span = f"{gmean(ratios):.1f} ({ratios.min():.1f} to {ratios.max():.1f})"
        yield [f"Speed of {title}", span, "POT 1"]
