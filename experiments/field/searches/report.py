"""The tables of docs/searches.md."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments.common import markdown
from experiments.field.report import factor_off
from experiments.field.searches.measures import N_COUNTED, RECALL

Results = dict[str, pd.DataFrame]
Lines = Iterator[list[str]]

SUITES = {"tables": "Tables", "biased": "Biased tables", "screening": "Screening"}
READERS = {
    "learning": "`Review`",
    "one_fit": "Fixed ranking",
    "linear": "Refitted linear",
    "asreview": "ASReview",
}


def tables(results: Results) -> dict[str, str]:
    """Each table for which there are results, by title."""
    makers = counts, shortlists, reading, stopping, reasons, cost
    lines = {maker.__name__: list(maker(results)) for maker in makers}
    return {title: markdown(rows) for title, rows in lines.items() if len(rows) > 1}


def _groups(results: Results, part: str) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """The runs of each suite, tuned and set aside apart."""
    for suite in SUITES if part in results else ():
        runs = results[part][results[part]["suite"] == suite]
        for set_aside, group in runs.groupby("set_aside"):
            yield suite, "set aside" if set_aside else "tuned", group


def counts(results: Results) -> Lines:
    yield ["Suite", "Reviews", "Tasks", "Runs", "Factor", "Covered", "P called biased"]
    kinds = [
        ("one_fit", "none", "none"),
        ("one_fit", "find", "{} to find"),
        ("one_fit", "count", "{} to count"),
        ("mixed", "mixed", "{} of each, by turns"),
        ("learning", "end", "up to the stop"),
    ]
    for wanted in SUITES:
        for part, key, text in kinds:
            for suite, split, runs in _groups(results, part):
                if suite == wanted:
                    yield [
                        *(SUITES[suite], text.format(N_COUNTED[suite]), split),
                        *(str(len(runs)), factor_off(runs[f"{key}_ratio"])),
                        f"{runs[f'{key}_covered'].mean():.0%}",
                        f"{runs[f'{key}_biased'].mean():.0%}",
                    ]


def shortlists(results: Results) -> Lines:
    yield ["Suite", "Reviews", "Tasks", "Runs", "Mean recall", "Length"]
    for suite, split, runs in _groups(results, "one_fit"):
        kinds = {"shortlist": "none", "mended": f"{N_COUNTED[suite]} to count"}
        for key, text in list(kinds.items())[: 1 + (suite == "biased")]:
            yield [
                *(SUITES[suite], text, split, str(len(runs))),
                f"{runs[f'{key}_recall'].mean():.3f}",
                f"{np.exp(np.log(runs[f'{key}_length']).mean()):.2f}",
            ]


def reading(results: Results) -> Lines:
    """The share read for 95% recall, on the draws that every method has."""
    parts = [part for part in READERS if part in results]
    yield ["Review of", "Tasks", *(READERS[part] for part in parts)]
    columns = [
        results[part]
        .query("suite == 'screening'")
        .set_index(["set_aside", "task", "seed"])["needed"]
        for part in parts
    ]
    if columns:
        shares = pd.concat(columns, axis=1, join="inner")
        for set_aside, runs in shares.groupby("set_aside"):
            split = "set aside" if set_aside else "tuned"
            for name, own in [*runs.groupby("task"), ("**Mean**", runs)]:
                yield [name, split, *(f"{share:.1%}" for share in own.mean())]


def stopping(results: Results) -> Lines:
    yield [
        *("Searches", "Tasks", "Runs", "Could be saved"),
        *("`can_stop` saves", "too early", "Hypergeometric saves", "too early"),
    ]
    groups = [
        (f"{SUITES[suite]}, {text}", split, runs)
        for part, text in (("one_fit", "fixed ranking"), ("learning", "refitted"))
        for suite, split, runs in _groups(results, part)
    ]
    if groups:
        groups.append(("**All these**", "", pd.concat(runs for *_, runs in groups)))
    if "useless" in results:
        groups.append(("Ranking by chance", "synthetic", results["useless"]))
    for name, split, runs in groups:
        cells = [name, split, str(len(runs)), f"{1 - runs['needed'].mean():.0%}"]
        for rule in ("can_stop", "peer"):
            cells.append(f"{1 - runs[f'{rule}_read'].mean():.0%}")
            cells.append(f"{(runs[f'{rule}_recall'] < RECALL).mean():.1%}")
        yield cells


def reasons(results: Results) -> Lines:
    yield ["Tables", "Cause named first", "In the worst table"]
    if "reasons" in results:
        named = results["reasons"]["named"]
        yield [str(len(named)), f"{named.mean():.1%}", f"{named.min():.1%}"]


def cost(results: Results) -> Lines:
    yield ["Suite", "Tasks", "One fit", "A round", "Reasons for 100 rows", "`estimate`"]
    for suite, split, runs in _groups(results, "cost"):
        shares = runs[["round", "reasons", "estimate"]].div(runs["fit"], axis=0)
        yield [
            *(SUITES[suite], split, f"{runs['fit'].median():.1f} s"),
            *(f"{s.median():.2f} ({s.max():.2f})" for _, s in shares.items()),
        ]
