"""Renew the README's figures from the stored results."""

import argparse
from collections.abc import Iterator

import pandas as pd
from scipy.stats import gmean

from experiments.common import ROOT, markdown, results_path, update_page
from experiments.field import factor_off, set_aside_figures

README = ROOT / "README.md"
SUITES = {
    "tables": "Tables, average precision",
    "biased": "The same with biased labels",
    "screening": "Abstracts, average precision",
    "species": "Species' sightings, AUC",
}
PEERS = ["Forest", "Logistic", "LightGBM", "Bagging", "nnPU", "Maxent"]

Lines = Iterator[list[str]]


def tables() -> dict[str, str]:
    """The README's tables, by the titles of their markers."""
    field = {
        suite: set_aside_figures(results_path("").parent, suite) for suite in SUITES
    }
    return {
        "Ranking": markdown([*_ranking(field)]),
        "Counts": markdown([*_counts(field["tables"])]),
        "Searches": markdown([["", "skpuot", "Peers"], *_reading(), *_domains()]),
        "Speed": markdown([*_speed()]),
    }


def _stored(name: str) -> pd.DataFrame:
    return pd.read_csv(results_path(name))


def _ranking(field: dict[str, dict[str, str]]) -> Lines:
    yield ["", "skpuot", *PEERS]
    for suite, title in SUITES.items():
        cells = [field[suite].get(name, "") for name in ["skpuot", *PEERS]]
        best = max(cells, key=lambda cell: float(cell or 0))
        yield [title, *(f"**{x}**" if x == best else x for x in cells)]


def _counts(tables: dict[str, str]) -> Lines:
    yield ["Hidden positives in a table", "Off by a factor of", "90% interval holds"]
    yield [
        "`prior_`, with no review",
        tables["Off by a factor of"],
        tables["Interval holds"],
    ]
    runs = _stored("searches_one_fit").query("set_aside and suite == 'tables'")
    covered = f"{runs['count_covered'].mean():.0%}"
    yield [
        "`Review.estimate`, after 100 random draws",
        factor_off(runs["count_ratio"]),
        covered,
    ]


def _reading() -> Lines:
    runs = _stored("screening").query("set_aside and known == 1")
    needed = runs.groupby("reader")["needed"].mean().map("{:.0%}".format)
    yield [
        "Abstracts read for 95% recall, from one paper",
        needed["skpuot"],
        f"ASReview {needed['asreview']}",
    ]


def _domains() -> Lines:
    fits = _stored("domains").query("split == 'set aside'")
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
    yield ["Times as fast as POT", "Geometric mean", "Least", "Most"]
    exact = _stored("benchmark_partial_w").dropna(subset="size")
    gromov = _stored("benchmark_gromov").dropna(subset=["speedup", "positives"])
    groups = {f"`PartialWPU.fit`, {n}": rows for n, rows in exact.groupby("size")}
    groups["Partial Gromov-Wasserstein, 400 x 800"] = gromov
    for title, rows in groups.items():
        ratios = rows["speedup"]
        figures = gmean(ratios), ratios.min(), ratios.max()
        yield [title, *(f"{figure:.1f}" for figure in figures)]


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(
        "python -m experiments.readme", description=__doc__
    )
    parser.parse_args()
    README.write_text(update_page(README.read_text("utf-8"), tables()), "utf-8")


if __name__ == "__main__":
    main()
