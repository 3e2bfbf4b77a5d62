"""The tables of docs/results/searches.md."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from experiments.common import Results, Table
from experiments.field.report import factor_off
from experiments.field.searches.counts import N_CHECKED
from experiments.field.searches.stops import RECALL, RULES

Lines = Iterator[list[str]]
Cells = Callable[[pd.DataFrame], list[str]]

SUITES = {"tables": "Tables", "biased": "Biased tables", "screening": "Screening"}
CHECKS = {
    "none": "none",
    "find": f"{N_CHECKED} best",
    "count": f"{N_CHECKED} drawn",
    "random_none": "none\\*",
    "random_count": f"{N_CHECKED} drawn\\*",
}
COUNT, LIST = ["Factor", "Covered"], ["Recall", "Length"]


def tables(results: Results) -> dict[str, Table]:
    """Each table for which there are results, by title."""
    found = {"stopping": list(stopping(results))}
    for maker in one_fit, biased, skipping, erring, duplicates, journal:
        if (part := maker.__name__) in results:
            found[part] = list(maker(results[part]))
    return found


def _by_split(runs: pd.DataFrame, cells: Cells) -> list[str]:
    """The figures of the tasks set aside, each with the tuned tasks' in brackets."""
    halves = [[str(len(own)), *cells(own)] for _, own in runs.groupby("set_aside")]
    if len(halves) == 1:
        return halves[0]
    return [
        aside if aside in ("", "refused") else f"{aside} ({tuned})"
        for tuned, aside in zip(*halves, strict=True)
    ]


def _shares(runs: pd.DataFrame, *columns: str) -> list[str]:
    return [f"{runs[column].mean():.0%}" for column in columns]


def _count(runs: pd.DataFrame, prefix: str = "count") -> list[str]:
    return [factor_off(runs[f"{prefix}_ratio"]), *_shares(runs, f"{prefix}_covered")]


def _count_and_list(runs: pd.DataFrame, prefix: str = "count") -> list[str]:
    if f"{prefix}_recall" not in runs or runs[f"{prefix}_recall"].isna().all():
        return [*_count(runs, prefix), "refused", ""]
    length = np.exp(np.log(runs[f"{prefix}_length"]).mean())
    return [*_count(runs, prefix), *_shares(runs, f"{prefix}_recall"), f"{length:.1f}"]


def one_fit(runs: pd.DataFrame) -> Lines:
    yield ["Suite", "Checked", "Runs", *COUNT, *LIST]
    for suite, own in runs[runs["suite"] != "biased"].groupby("suite", sort=False):
        for key in (key for key in CHECKS if f"{key}_ratio" in runs):
            cells = _by_split(own, partial(_count_and_list, prefix=key))
            yield [SUITES[suite], CHECKS[key], *cells]


def biased(runs: pd.DataFrame) -> Lines:
    yield ["Drawn", "Runs", *COUNT, *LIST]
    for n_drawn, own in runs.groupby("drawn"):
        yield [str(n_drawn), *_by_split(own, _count_and_list)]


def skipping(runs: pd.DataFrame) -> Lines:
    def cells(runs: pd.DataFrame) -> list[str]:
        return [*_count(runs), *_shares(runs, "count_warned")]

    yield ["Person", "Runs", *COUNT, "Warned"]
    for person, own in runs.groupby("person", sort=False):
        yield [person, *_by_split(own, cells)]


def erring(runs: pd.DataFrame) -> Lines:
    def cells(runs: pd.DataFrame) -> list[str]:
        stop = _shares(runs, "stopped", "read", "early")
        return [*_count(runs), *_count(runs, "last"), *stop]

    ends = "Last factor", "Last covered", "Stopped", "Read", "Too early"
    yield ["Readers", "Runs", *COUNT, *ends]
    for person, own in runs.groupby("person", sort=False):
        yield [person, *_by_split(own, cells)]


def duplicates(runs: pd.DataFrame) -> Lines:
    yield ["`duplicates`", "Runs", "Reads", "Repeats", "Flow right", *COUNT]
    for has_keys, own in runs.groupby("has_keys"):
        yield [
            *("given" if has_keys else "not given", str(len(own))),
            *(f"{own[key].sum():,}" for key in ("reads", "repeats")),
            *(*_shares(own, "flow_is_right"), *_count(own)),
        ]


def _stops(runs: pd.DataFrame) -> list[str]:
    cells = _shares(runs, "needed")
    for rule in RULES:
        if f"{rule}_read" in runs:
            is_early = runs[f"{rule}_recall"] < RECALL
            cells += [*_shares(runs, f"{rule}_read"), f"{is_early.mean():.0%}"]
        else:
            cells += ["", ""]
    return cells


def stopping(results: Results) -> Lines:
    yield [
        *("Suite", "Runs", "Hindsight", '`"test"`', "Too early"),
        *('`"estimate"`', "Too early", "Hypergeometric", "Too early"),
    ]
    if (runs := results.get("stopping")) is not None:
        for suite, own in runs.groupby("suite", sort=False):
            yield [SUITES[suite], *_by_split(own, _stops)]
    if (runs := results.get("useless")) is not None:
        yield ["Ranking by chance", str(len(runs)), *_stops(runs)]


def journal(runs: pd.DataFrame) -> Lines:
    yield ["Rows", "File", "`record`", "Slowest `record`", "Resuming", "`status`"]
    for run in runs.itertuples():
        yield [
            *(f"{run.rows:,}", f"{run.megabytes:.0f} MB"),
            *(f"{1000 * x:.0f} ms" for x in (run.record, run.slowest_record)),
            *(f"{x:.1f} s" for x in (run.resume, run.status)),
        ]
