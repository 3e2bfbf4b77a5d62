"""Renew the README's figures from the stored results."""

import argparse
from collections.abc import Iterator

import pandas as pd
from scipy.stats import gmean

from experiments.common import ROOT, markdown, results_path, update_page
from experiments.field import factor_off, set_aside_figures

README = ROOT / "README.md"
SUITES = {
    "tables": "Average precision on raw tables",
    "biased": "The same, with biased known positives",
    "screening": "Average precision on abstracts",
    "species": "ROC area on species' sightings",
}
PEERS = ["Forest", "Logistic", "LightGBM", "Bagging", "nnPU", "Maxent"]

Lines = Iterator[list[str]]


def tables() -> dict[str, str]:
    """The README's table, by the title of its marker."""
    field = {
        suite: set_aside_figures(results_path("").parent, suite) for suite in SUITES
    }
    lines = [
        ["", "skpuot", "Peers"],
        *_ranking(field),
        *_counts(field["tables"]),
        *_reading(),
        *_domains(),
        *_speed(),
    ]
    return {"Figures": markdown(lines)}


def _stored(name: str) -> pd.DataFrame:
    return pd.read_csv(results_path(name))


def _ranking(field: dict[str, dict[str, str]]) -> Lines:
    for suite, title in SUITES.items():
        figures = field[suite]
        best = max(PEERS, key=lambda peer: float(figures.get(peer) or 0))
        yield [title, figures["skpuot"], f"{best} {figures[best]}"]


def _counts(tables: dict[str, str]) -> Lines:
    factor = tables["Off by a factor of"]
    yield ["Factor by which `prior_` is off, with no review", factor, ""]
    runs = _stored("searches_one_fit").query("set_aside and suite == 'tables'")
    factor = factor_off(runs["count_ratio"])
    yield ["The same for `Review.estimate`, after 100 random draws", factor, ""]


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
    exact = _stored("benchmark_partial_w").dropna(subset="size")
    gromov = _stored("benchmark_gromov").dropna(subset=["speedup", "positives"])
    groups = {f"`PartialWPU.fit`, {n}": rows for n, rows in exact.groupby("size")}
    groups["partial GW, 400 x 800"] = gromov
    for title, rows in groups.items():
        ratios = rows["speedup"]
        span = f"{gmean(ratios):.1f} ({ratios.min():.1f} to {ratios.max():.1f})"
        yield [f"Speed of {title}", span, "POT 1"]


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(
        "python -m experiments.readme", description=__doc__
    )
    parser.parse_args()
    README.write_text(update_page(README.read_text("utf-8"), tables()), "utf-8")


if __name__ == "__main__":
    main()
