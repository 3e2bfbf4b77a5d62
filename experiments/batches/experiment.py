"""How well `quantify` counts a new batch, with and without drift."""

from collections.abc import Iterator

import pandas as pd
from sklearn.pipeline import Pipeline

from experiments.batches.peers import fit_adjusted_count, saerens
from experiments.batches.suite import MIN_POSITIVES, PRIOR, Batch, draw_batches
from experiments.common import (
    Case,
    Options,
    Part,
    Record,
    Results,
    Table,
    table_of,
    timed,
)
from experiments.field import Task, files, find_tasks
from skpuot import make_pu_pipeline, quantify

GIVEN, AUTO = "quantify", 'quantify, prior="auto"'


def cases(options: Options, *, is_peer: bool = False) -> list[Case]:
    """One for each table that has enough positives, and each draw."""
    tasks = find_tasks(
        options,
        ["biased"],  # That suite has one task for each table.
        lambda task: files.read_table(task.path)[1].sum() >= MIN_POSITIVES,
    )
    return [
        Case(
            {"task": task.name, "set_aside": task.set_aside, "seed": seed},
            (task, seed),
            is_peer,
        )
        for task in tasks
        for seed in range(options.draws)
    ]


def own(task: Task, seed: int) -> Iterator[Record]:
    """`quantify`, and the two peers that start from the same model's probabilities."""
    X, y, batches = draw_batches(task.path, seed)
    given, auto = (
        make_pu_pipeline(prior, random_state=seed).fit(X, y)
        for prior in (PRIOR, "auto")
    )
    for batch in batches:
        record, seconds = timed(lambda batch=batch: _quantify(given, batch))
        if batch.drift != "none":
            yield record | {"method": GIVEN}
            continue
        chances, to_score = timed(lambda b=batch: given.predict_proba(b.X)[:, 1])
        yield record | {"method": GIVEN, "time": seconds / to_score}
        yield _quantify(auto, batch) | {"method": AUTO}
        yield _judge(batch, chances.mean()) | {"method": "Summed probabilities"}
        yield _judge(batch, saerens(chances, PRIOR)) | {"method": "EM"}


def adjusted_count(task: Task, seed: int) -> Iterator[Record]:
    X, y, batches = draw_batches(task.path, seed)
    share = fit_adjusted_count(X, y, PRIOR, seed)
    for batch in batches:
        if batch.drift == "none":
            yield _judge(batch, share(batch.X)) | {"method": "QuaPy's adjusted count"}


def _judge(batch: Batch, share: float) -> Record:
    error = abs(share - batch.count / len(batch.X))
    return {"share": batch.share, "drift": batch.drift, "error": error}


def _quantify(model: Pipeline, batch: Batch) -> Record:
    try:
        found = quantify(model, batch.X)
    except ValueError as error:
        names_one = any(repr(name) in str(error) for name in batch.moved)
        return _judge(batch, float("nan")) | {"refused": 1, "holds": int(names_one)}
    return _judge(batch, found.prior) | {
        "refused": 0,
        "holds": int(found.low <= batch.count <= found.high),
        "width": (found.high - found.low) / len(batch.X),
    }


def tables(results: Results) -> dict[str, Table]:
    runs = pd.concat(results.values())
    runs["Tables"] = runs["set_aside"].map({False: "Tuned", True: "Set aside"})
    calm = runs[runs["drift"] == "none"]
    errors = calm.pivot_table("error", "method", "Tables", sort=False)
    ours = calm[calm["method"].isin([GIVEN, AUTO])]
    ours = ours.assign(
        prior=ours["method"].map({GIVEN: "True", AUTO: "Estimated"}),
        empty=ours["holds"].where(ours["share"] == 0),
    )
    columns = {
        "holds": "Holds",
        "empty": "Holds with no positive",
        "width": "Width",
        "refused": "Refused",
        "time": "Time",
    }
    intervals = ours.groupby(["prior", "Tables"], sort=False)[list(columns)].mean()
    moved = runs[runs["drift"] != "none"].groupby(["drift", "Tables"], sort=False)
    drift = moved[["refused", "holds"]].mean().reset_index()
    drift.columns = ["Drift", "Tables", "Refused", "Holds, or names a moved column"]
    intervals = intervals.reset_index().rename(columns=columns | {"prior": "Prior"})
    return {
        "Error of the share": table_of(errors.reset_index(names="Method"), ".4f"),
        "Intervals": table_of(intervals, ".2f"),
        "Drift": table_of(drift, ".2f"),
    }


PAGE = "docs/results/batches.md"
PARTS = {
    "batches": Part(own, cases, draws=3),
    "quapy": Part(
        adjusted_count, lambda options: cases(options, is_peer=True), draws=3
    ),
}
