"""The tables of docs/results/domains.md."""

from itertools import product

import pandas as pd

from experiments.common import Results, Table, filled
from experiments.domains.bridges import PAIRED_SUITES
from experiments.domains.methods import N_REVIEWS

SPLITS = ("set aside", "tuned")
SAME = {
    "gw": "`PartialGWPU`",
    "gw_criterion": '`PartialGWPU(selection="criterion")`',
    "w_guided": '`PartialWPU(guide="auto")`',
    "w": "`PartialWPU`",
    "logistic": "Logistic regression",
    "coral": "CORAL",
    "subspace": "Subspace alignment",
    "coral_full": "CORAL, with negatives",
    "subspace_full": "Subspace alignment, with negatives",
}
# The label, the method, and the start of its columns' names.
DIFFERENT = (
    ("`Review`, one row at a time", "review", "f1"),
    ("`Review`, five at a time", "review", "batch_f1"),
    ("The same with noise as P", "review_noise", "f1"),
    ("Random rows, no P", "random", "f1"),
    ("Cluster centres, no P", "clusters", "f1"),
    ("Tables: `Review`, five at a time", "review_tables", "f1"),
)
PAIRED = {
    "bridge": "`PartialGWPU`",
    "ridge_map": "Ridge map",
    "cca": "CCA",
    "bridge_noise": "Noise as P",
}
SHARED = {
    "bridge": "`PartialGWPU`",
    "guided": "Shared alone",
    "bridge_noise": "Noise as P",
}
# The label, the suites, the method, and the end of its columns' names.
PROBABILITIES = (
    ("Images, same columns", ["same"], "gw", ""),
    ("Tables, P from one segment", ["segments"], "gw_tables", ""),
    ("10, 30 and 100 pairs", list(PAIRED_SUITES)[:3], "bridge", ""),
    ("Tables, shared columns", ["shared"], "bridge", ""),
    ("Images, other columns, 10 reviews", ["different"], "review", "_10"),
    ("Tables, other columns, 10 reviews", ["other columns"], "review_tables", "_10"),
    ("Images, other columns", ["different"], "review", ""),
    ("Tables, other columns", ["other columns"], "review_tables", ""),
    ("SNARE-seq, `source` alone", ["no pairs"], "bridge", ""),
)
BAD_F1, GOOD_F1 = 0.3, 0.8


def tables(results: Results) -> dict[str, Table]:
    """The tables for which there are results, by title."""
    scale = filled(
        results.get("scale", pd.DataFrame()).apply(pd.to_numeric),
        "Source | Pool | Precision | CPU seconds | Peak GB",
        "{source:,} | {pool:,} | {precision:.2f} | {seconds:.0f} | {peak_gb:.2f}",
    )
    if (table := results.get("domains")) is None:
        return {"Scale": scale}
    return {
        "Paired rows": _paired(table),
        "Paired rows by data": _paired_by_group(table),
        "Shared columns": _shared(table),
        "Same columns": _same(table),
        "Reviews": _reviews(table),
        "Reviews by features": _reviews_by_group(table),
        **_doubts(table),
        "Scale": scale,
    }


def _mean(part: pd.DataFrame, column: str, digits: int = 2) -> str:
    is_measured = column in part and part[column].notna().any()
    return f"{part[column].mean():.{digits}f}" if is_measured else ""


def _where(table: pd.DataFrame, **values: str) -> pd.DataFrame:
    return table[(table[list(values)] == list(values.values())).all(axis=1)]


def _paired(table: pd.DataFrame) -> Table:
    rows = [["Tasks", "Bridge", *PAIRED.values()]]
    for split, suite in product(SPLITS, PAIRED_SUITES):
        if len(part := _where(table, split=split, suite=suite)):
            means = (_mean(_where(part, method=name), "f1") for name in PAIRED)
            rows.append([split, suite, *means])
    return rows


def _paired_by_group(table: pd.DataFrame) -> Table:
    suites = "no pairs", "10 pairs", "30 pairs", "100 pairs"
    table = _where(table, split=SPLITS[0], method="bridge")
    rows = [["Source to pool", *suites]]
    for group, part in table[table["suite"].isin(suites)].groupby("group"):
        rows.append([group, *(_mean(_where(part, suite=s), "f1") for s in suites)])
    return rows


def _shared(table: pd.DataFrame) -> Table:
    rows = [["Tasks", "Table", *SHARED.values()]]
    for split, both in table[table["suite"].str.startswith("shared")].groupby("split"):
        for name, part in *both.groupby("group"), ("mean", both):
            means = (_mean(_where(part, method=method), "ap", 3) for method in SHARED)
            rows.append([split, name, *means])
    return rows


def _same(table: pd.DataFrame) -> Table:
    table = _where(table, suite="same")
    groups = sorted(set(table["group"]))
    rows = [["Method", "Set aside", "Tuned", *groups]]
    for method, label in SAME.items():
        if len(part := table[table["method"] == method]):
            aside, tuned = (part[part["split"] == split] for split in SPLITS)
            parts = aside, tuned, *(aside[aside["group"] == group] for group in groups)
            rows.append([label, *(_mean(each, "f1") for each in parts)])
    return rows


def _curve(part: pd.DataFrame, stem: str) -> list[str]:
    return [_mean(part, "f1"), *(_mean(part, f"{stem}_{n}") for n in N_REVIEWS)]


def _reviews(table: pd.DataFrame) -> Table:
    rows = [["Tasks", "Reviews", "0", *map(str, N_REVIEWS)]]
    for split in SPLITS:
        for label, method, stem in DIFFERENT:
            part = table[(table["method"] == method) & (table["split"] == split)]
            if len(part):
                rows.append([split, label, *_curve(part, stem)])
    return rows


def _reviews_by_group(table: pd.DataFrame) -> Table:
    counts = map(str, N_REVIEWS)
    rows = [["Features", "Tasks", "Criterion", "0", *counts, "Hindsight"]]
    table = table[(table["method"] == "review") & (table["split"] == SPLITS[0])]
    for group, part in table.groupby("group"):
        first, last = _mean(part, "by_criterion"), _mean(part, "hindsight")
        rows.append([group, str(len(part)), first, *_curve(part, "f1"), last])
    return rows


def _doubts(table: pd.DataFrame) -> dict[str, Table]:
    """How well the probabilities and the warnings tell good fits from bad ones."""
    kinds = "Set aside: probability", "Precision", "Tuned: probability", "Precision"
    chances = [["Suite", *kinds]]
    warned = [["Suite", f"Warned, F1 < {BAD_F1}", f"Warned, F1 > {GOOD_F1}"]]
    for label, suites, method, end in PROBABILITIES:
        fits = _where(table[table["suite"].isin(suites)], method=method)
        if len(fits):
            cells = product(SPLITS, ("probability" + end, "f1" + end))
            means = (_mean(_where(fits, split=split), name) for split, name in cells)
            chances.append([label, *means])
        if len(fits) and not end:
            flags = (fits["warned"][x] for x in (fits.f1 < BAD_F1, fits.f1 > GOOD_F1))
            warned.append([label, *(f"{x.sum():.0f} of {len(x)}" for x in flags)])
    return {"Probabilities": chances, "Warnings by suite": warned}
