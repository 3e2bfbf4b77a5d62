"""The tables of the page on collections."""

import numpy as np
import pandas as pd

from experiments.collections.measures import (
    DEFAULT,
    DIFFUSION,
    FOREST,
    LOGISTIC,
    NO_GRAPH,
    SPREADING,
)
from experiments.common import Results, Table, table_of

# A column's heading, and the cell that it shows: one figure, or several side by side.
Columns = dict[str, list[tuple[str, str]]]


def tables(results: Results) -> dict[str, Table]:
    makers = {
        "one": _one_kind,
        "review": _review,
        "several": _several_kinds,
        "absent": _absent,
        "rare": _rare_kinds,
        "field": _field,
        "speed": _speed,
    }
    return {
        title: table
        for part, runs in results.items()
        for title, table in makers[part](_tuned_first(runs)).items()
    }


def _tuned_first(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.sort_values("set_aside", kind="stable") if "set_aside" in runs else runs


def _means(runs: pd.DataFrame, rows: dict[str, pd.Series], columns: Columns) -> Table:
    """Each column is a figure's mean for a method, with any second one in brackets."""
    [(heading, labels)] = rows.items()

    def mean(figure: str, method: str) -> pd.Series:
        own = runs[figure].where(runs["method"] == method)
        return own.groupby(labels, sort=False).mean().map("{:.3f}".format).astype(str)

    cells = {}
    for name, (first, *second) in columns.items():
        cells[name] = mean(*first) + (" (" + mean(*second[0]) + ")" if second else "")
    return table_of(pd.DataFrame(cells).rename_axis(heading).reset_index())


def _part(runs: pd.DataFrame) -> pd.Series:
    return runs["set_aside"].map({True: "Set aside", False: "Tuned"})


def _by_examples(runs: pd.DataFrame) -> dict[str, pd.Series]:
    return {"Tasks, examples": _part(runs) + ", " + runs["examples"].astype(str)}


def _beside_no_graph(figure: str) -> list[tuple[str, str]]:
    return [(figure, DEFAULT), (figure, NO_GRAPH)]


def _one_kind(runs: pd.DataFrame) -> dict[str, Table]:
    ranking = {DEFAULT: _beside_no_graph("precision")}
    ranking |= {name: [("precision", name)] for name in (DIFFUSION, SPREADING)}
    ranking["New rows"] = _beside_no_graph("new")
    images = runs[~runs["task"].str.startswith("rna")]
    origin = np.where(images["task"].str.contains(" from "), ", other", ", own")
    counting = {"F1": _beside_no_graph("f1"), "Holds": _beside_no_graph("holds")}
    return {
        "Ranking": _means(runs, _by_examples(runs), ranking),
        "Counting": _means(images, {"Tasks, domain": _part(images) + origin}, counting),
    }


def _review(runs: pd.DataFrame) -> dict[str, Table]:
    found = {"Found": _beside_no_graph("recall")}
    return {"First rounds": _means(runs, {"Tasks": _part(runs)}, found)}


def _several_kinds(runs: pd.DataFrame) -> dict[str, Table]:
    columns = {name: [("given", name)] for name in (DEFAULT, DIFFUSION, SPREADING)}
    columns |= {"No shares": [("estimated", DEFAULT)], "Holds": [("holds", DEFAULT)]}
    return {"Several kinds": _means(runs, _by_examples(runs), columns)}


def _absent(runs: pd.DataFrame) -> dict[str, Table]:
    shares = {"Median": runs["share"].median(), "Highest": runs["share"].max()}
    return {"An absent kind": table_of([shares], ".3f")}


def _rare_kinds(runs: pd.DataFrame) -> dict[str, Table]:
    rows = {"Table, examples": runs["task"] + ", " + runs["examples"].astype(str)}
    columns = {
        name: [("given", name), ("estimated", name)]
        for name in (DEFAULT, FOREST, LOGISTIC)
    }
    return {"Rare kinds": _means(runs, rows, columns)}


def _field(runs: pd.DataFrame) -> dict[str, Table]:
    means = runs.groupby("suite").mean(numeric_only=True)
    changes = {
        heading: means[name] - means[f"{name}_without"]
        for name, heading in {"score": "Score", "holds": "Holds"}.items()
    }
    frame = pd.DataFrame(changes).rename_axis("Suite").reset_index()
    return {"Other suites": table_of(frame, "+.3f")}


def _speed(runs: pd.DataFrame) -> dict[str, Table]:
    columns = {
        "Rows": runs["rows"],
        "Clusters": runs["clusters"] / runs["clusters_without"],
        "Rare": runs["rare"] / runs["rare_without"],
        "Five kinds": runs["five_kinds"] / runs["one_kind"],
        "GB": runs["peak_gb"],
    }
    return {"Time and memory": table_of(pd.DataFrame(columns))}
