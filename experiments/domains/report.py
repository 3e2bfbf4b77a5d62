"""The tables of docs/results/domains.md."""

import numpy as np
import pandas as pd

from experiments.common import Results, Table, filled
from experiments.domains.bridges import PAIRED_SUITES
from experiments.domains.methods import N_REVIEWS

PAIRED = {"bridge": "`PartialGWPU`", "ridge_map": "Ridge map", "cca": "CCA"}
SAME = {
    "gw": "`PartialGWPU`",
    "w_guided": "`PartialWPU`",
    "w": "`PartialWPU(guide=None)`",
    "logistic": "Logistic regression",
    "coral": "CORAL",
    "subspace": "Subspace alignment",
    "coral_full": "CORAL, with negatives",
    "subspace_full": "Subspace alignment, with negatives",
}
REVIEWS = {
    "review_images": "Images: `Review`",
    "random": "Images: random rows",
    "clusters": "Images: cluster centres",
    "review_tables": "Tables: `Review`",
}
# The label, the suites, the method, and the end of its columns' names.
PROBABILITIES = (
    ("Images, same columns", ["same"], "gw", ""),
    ("Segments", ["segments"], "gw_tables", ""),
    ("Paired rows", ["10 pairs", "30 pairs", "100 pairs"], "bridge", ""),
    ("Shared columns", ["shared"], "bridge", ""),
    ("Images, 10 reviews", ["different"], "review_images", "_10"),
    ("Tables, 10 reviews", ["other columns"], "review_tables", "_10"),
    ("Cells, no pairs", ["no pairs"], "bridge", ""),
)
PRIORS = {
    "30 pairs": "30 pairs",
    "30 pairs, unequal shares": "30 pairs, unequal shares",
    "shared": "Shared columns",
    "same": "Images, same columns",
    "segments": "Segments",
}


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
        "Shared columns": _shared(table),
        "Same columns": _same(table),
        "Reviews": _reviews(table),
        "Probabilities": _probabilities(table),
        "Estimated priors": _priors(table),
        "Scale": scale,
    }


def beside(set_aside: float | None, tuned: float | None) -> str:
    """The set-aside figure, and in brackets the tuned one."""
    forms = (set_aside, "{:.2f}"), (tuned, "({:.2f})")
    return " ".join(form.format(mean) for mean, form in forms if pd.notna(mean))


def _cell(fits: pd.DataFrame, column: str) -> str:
    means = fits.groupby("split")[column].mean() if column in fits else {}
    return beside(means.get("set aside"), means.get("tuned"))


def _where(table: pd.DataFrame, **values: str) -> pd.DataFrame:
    return table[(table[list(values)] == list(values.values())).all(axis=1)]


def _paired(table: pd.DataFrame) -> Table:
    rows = [["Bridge", *PAIRED.values()]]
    for suite in PAIRED_SUITES:
        if len(fits := _where(table, suite=suite)):
            rows.append([suite, *(_cell(_where(fits, method=x), "f1") for x in PAIRED)])
    return rows


def _shared(table: pd.DataFrame) -> Table:
    rows = [["Table", "`PartialGWPU`", "Shared alone"]]
    if len(fits := _where(table, suite="shared")):
        by_table = _where(fits, split="set aside").groupby("group")
        for name, part in *by_table, ("mean", fits):
            cells = (_cell(_where(part, method=x), "ap") for x in ("bridge", "guided"))
            rows.append([name, *cells])
    return rows


def _same(table: pd.DataFrame) -> Table:
    rows = [["Method", "F1"]]
    for method, label in SAME.items():
        if len(fits := _where(table, suite="same", method=method)):
            rows.append([label, _cell(fits, "f1")])
    return rows


def _reviews(table: pd.DataFrame) -> Table:
    columns = {"0": "f1"} | {str(n): f"f1_{n}" for n in N_REVIEWS}
    rows = [["Reviews", *columns]]
    for method, label in REVIEWS.items():
        if len(fits := _where(table, method=method)):
            rows.append([label, *(_cell(fits, name) for name in columns.values())])
    return rows


def _probabilities(table: pd.DataFrame) -> Table:
    rows = [["Suite", "Probability", "Precision"]]
    for label, suites, method, end in PROBABILITIES:
        if len(fits := _where(table[table["suite"].isin(suites)], method=method)):
            rows.append([label, *(_cell(fits, x + end) for x in ("probability", "f1"))])
    return rows


def _priors(table: pd.DataFrame) -> Table:
    rows = [["Suite", "Estimated", "Median factor", "Worst"]]
    for suite, label in PRIORS.items():
        if len(fits := _where(table, suite=suite, method="prior")):
            off = np.maximum(fits["ratio"], 1 / fits["ratio"]).dropna()
            factors = [
                f"{x:.1f}" if len(off) else "" for x in (off.median(), off.max())
            ]
            rows.append([label, f"{len(off)} of {len(fits)}", *factors])
    return rows
