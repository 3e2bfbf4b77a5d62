"""The tables of docs/results/searches.md."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from experiments.common import Results, Table
from experiments.field.report import factor_off
from experiments.field.searches.ablation import PARTS as ABLATED
from experiments.field.searches.habits import N_SECOND_LOOKS
from experiments.field.searches.measures import N_COUNTED, RECALL, RULES

Lines = Iterator[list[str]]

SUITES = {"tables": "Tables", "biased": "Biased tables", "screening": "Screening"}
SUITES["abstracts"] = "Abstracts"
READERS = {
    "learning": "`Review`",
    "one_fit": "Fixed ranking",
    "linear": "Refitted linear",
}


def tables(results: Results) -> dict[str, Table]:
    """Each table for which there are results, by title."""
    of_one_part = people, errors, scarce, ablation, reasons, pace, journal
    makers = [counts, shortlists, reading, stopping]
    makers += [maker for maker in of_one_part if maker.__name__ in results]
    return {maker.__name__: list(maker(results)) for maker in makers}


def _groups(results: Results, part: str) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """The runs of each suite, tuned and set aside apart."""
    for suite in SUITES if part in results else ():
        runs = results[part][results[part]["suite"] == suite]
        for set_aside, group in runs.groupby("set_aside"):
            yield suite, "set aside" if set_aside else "tuned", group


def counts(results: Results) -> Lines:
    yield ["Suite", "Reviews", "Tasks", "Runs", "Factor", "Covered", "P called biased"]
    kinds = {"none": "none", "find": "{} to find", "count": "{} to count"}
    kinds["mixed"] = "{} of each, by turns"
    for wanted, (key, text) in product(SUITES, kinds.items()):
        part = "mixed" if key == "mixed" else "one_fit"
        for suite, split, runs in _groups(results, part):
            if suite == wanted:
                names = SUITES[suite], text.format(N_COUNTED[suite]), split
                # Only reviews can show a bias.
                biased = f"{runs[f'{key}_biased'].mean():.0%}" * (key != "none")
                yield [*names, str(len(runs)), *_count_cells(runs, key), biased]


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
        *("Searches", "Tasks", "Runs", "Hindsight", '`"test"`', "Too early"),
        *('`"estimate"`', "Too early", "Hypergeometric", "Too early"),
    ]
    learns = {"one_fit": "fixed ranking"} | dict.fromkeys(
        ["learning", "abstracts"], "learning"
    )
    groups = [
        (f"{SUITES[suite]}, {text}", split, runs)
        for part, text in learns.items()
        for suite, split, runs in _groups(results, part)
    ]
    for split in dict.fromkeys(split for _, split, _ in groups):
        own = [runs for _, of, runs in groups if of == split]
        groups.append(("**All these**", split, pd.concat(own)))
    if "useless" in results:
        groups.append(("Ranking by chance", "synthetic", results["useless"]))
    for name, split, runs in groups:
        cells = [name, split, str(len(runs)), f"{runs['needed'].mean():.0%}"]
        for rule in RULES:
            if f"{rule}_read" in runs:
                cells.append(f"{runs[f'{rule}_read'].mean():.0%}")
                is_early = runs[f"{rule}_recall"].dropna() < RECALL
                cells.append(f"{is_early.mean():.1%}")
            else:
                cells += ["", ""]
        yield cells


def reasons(results: Results) -> Lines:
    yield ["Tables", "Cause named first", "In the worst table"]
    named = results["reasons"]["named"]
    yield [str(len(named)), f"{named.mean():.1%}", f"{named.min():.1%}"]


def _split(runs: pd.DataFrame, *keys: str) -> Iterator[tuple[list[str], pd.DataFrame]]:
    """The runs for each value of some columns, tuned and set aside apart."""
    for values, group in runs.groupby(list(keys), sort=False):
        for set_aside, own in group.groupby("set_aside"):
            yield [*values, "set aside" if set_aside else "tuned", str(len(own))], own


def _count_cells(runs: pd.DataFrame, prefix: str) -> list[str]:
    ratios, covered = runs[f"{prefix}_ratio"], runs[f"{prefix}_covered"]
    return [factor_off(ratios), f"{covered.mean():.0%}"]


def people(results: Results) -> Lines:
    yield [
        *("Person", "Tasks", "Runs", "Factor", "Covered", "Warned", "Either"),
        *("Stopped", "Read", "Too early"),
    ]
    for names, runs in _split(results["people"], "person"):
        is_told = runs["count_covered"] | runs["count_warned"]
        stops = runs[["stopped", "read", "early"]].astype(float).mean()
        stops["early"] /= stops["stopped"] or np.nan
        yield [
            *names,
            *_count_cells(runs, "count"),
            *(f"{runs['count_warned'].mean():.0%}", f"{is_told.mean():.0%}"),
            *("" if np.isnan(share) else f"{share:.0%}" for share in stops),
        ]


def errors(results: Results) -> Lines:
    yield ["Count", "Tasks", "Runs", "Factor", "Covered", "Warned", "Wrong answers"]
    kinds = {"unaware": "Without `error_rate`", "aware": "With `error_rate`"}
    kinds["verified"] = f"And {N_SECOND_LOOKS} second looks"
    for key, text in kinds.items():
        for names, runs in _split(results["errors"].assign(kind=text), "kind"):
            yield [
                *names,
                *_count_cells(runs, key),
                f"{runs[f'{key}_biased'].mean():.0%}",
                f"{runs[f'{key}_wrong'].mean():.1f}",
            ]


def scarce(results: Results) -> Lines:
    yield ["Start", "Reviews", "Tasks", "Runs", "Factor", "Covered"]
    words = {"few": "1 to 3 known", "nothing": "Nothing hidden"}
    words |= {"find": "100 to find", "count": "100 to count"}
    for names, runs in _split(results["scarce"], "start", "aim"):
        factor, covered = _count_cells(runs, "count")
        factor = "" if names[0] == "nothing" else factor
        yield [*(words.get(name, name) for name in names), factor, covered]


def ablation(results: Results) -> Lines:
    figures = "Covered", "Covered without it", "Score", "Score without it"
    yield ["Part", "Measured on", "Runs", *figures]
    for part, (situation, *_) in ABLATED.items():
        runs = results["ablation"][results["ablation"]["part"] == part]
        yield [
            *(part, situation, str(len(runs))),
            *(f"{runs[key].mean():.0%}" for key in ("covered", "covered_without")),
            *(f"{runs[key].mean():.2f}" for key in ("score", "score_without")),
        ]


def pace(results: Results) -> Lines:
    yield [
        *("Suite", "Tasks", "Runs", "One fit", "A round", "A round of the first 100"),
        *("`estimate`", "Reasons", "Loss", "Loss with a fit for each batch"),
    ]
    for suite, split, runs in _groups(results, "pace"):
        keys = ["round", "first_rounds", "estimate", "reasons"]
        shares = runs[keys].div(runs["fit"], axis=0)
        yield [
            *(SUITES[suite], split, str(len(runs)), f"{runs['fit'].median():.1f} s"),
            *(f"{s.mean():.2f} ({s.max():.2f})" for _, s in shares.items()),
            *(f"{runs[key].mean():.4f}" for key in ("loss", "eager_loss")),
        ]


def journal(results: Results) -> Lines:
    yield ["Rows", "File", "`record`", "Slowest `record`", "Resuming", "`status`"]
    for run in results["journal"].itertuples():
        yield [
            *(f"{run.rows:,}", f"{run.megabytes:.0f} MB"),
            *(f"{1000 * x:.0f} ms" for x in (run.record, run.slowest_record)),
            *(f"{x:.1f} s" for x in (run.resume, run.status)),
        ]
