"""The tables of docs/domains.md."""

import pandas as pd

from experiments.common import markdown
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
)
BAD_F1, GOOD_F1 = 0.3, 0.8


def render(table: pd.DataFrame) -> dict[str, str]:
    """The tables for which there are results, by title."""
    tables = {
        "Same columns": _same(table),
        "Reviews": _reviews(table),
        "Reviews by features": _reviews_by_group(table),
        "Doubt": _doubt(table),
    }
    return {title: markdown(rows) for title, rows in tables.items() if len(rows) > 1}


def _mean(part: pd.DataFrame, column: str) -> str:
    is_measured = column in part and part[column].notna().any()
    return f"{part[column].mean():.2f}" if is_measured else ""


def _same(table: pd.DataFrame) -> list[list[str]]:
    table = table[table["suite"] == "same"]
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


def _reviews(table: pd.DataFrame) -> list[list[str]]:
    rows = [["Tasks", "Reviews", "0", *map(str, N_REVIEWS)]]
    for split in SPLITS:
        for label, method, stem in DIFFERENT:
            part = table[(table["method"] == method) & (table["split"] == split)]
            if len(part):
                rows.append([split, label, *_curve(part, stem)])
    return rows


def _reviews_by_group(table: pd.DataFrame) -> list[list[str]]:
    counts = map(str, N_REVIEWS)
    rows = [["Features", "Tasks", "Criterion", "0", *counts, "Hindsight"]]
    table = table[(table["method"] == "review") & (table["split"] == SPLITS[0])]
    for group, part in table.groupby("group"):
        first, last = _mean(part, "by_criterion"), _mean(part, "hindsight")
        rows.append([group, str(len(part)), first, *_curve(part, "f1"), last])
    return rows


def _doubt(table: pd.DataFrame) -> list[list[str]]:
    head = (
        f"Warned, F1 < {BAD_F1}",
        f"Warned, F1 > {GOOD_F1}",
        "Probability",
        "Precision",
    )
    rows = [["Tasks", "Columns", *head]]
    fits = table[table["method"].isin(["gw", "review"])]
    for split in SPLITS:
        both = fits[fits["split"] == split]
        for suite, part in *both.groupby("suite"), ("both", both):
            if len(part):
                kinds = part[part["f1"] < BAD_F1], part[part["f1"] > GOOD_F1]
                warned = (
                    f"{kind['warned'].sum():.0f} of {len(kind)}" for kind in kinds
                )
                means = _mean(part, "probability"), _mean(part, "f1")
                rows.append([split, suite, *warned, *means])
    return rows
