"""Tasks with two sources: paired rows of cells and digits, and columns of tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from experiments.domains.suites import load
from experiments.field import files
from experiments.tasks import Draw, Source

N_PAIRED_POSITIVES, MAX_SIDE = 30, 800
N_TABLE_POSITIVES, N_SHARED_SPLITS, N_TABLE_DRAWS = 100, 3, 2
# The options of `draw_paired` in each suite.
PAIRED_SUITES: dict[str, dict[str, Any]] = {
    "10 pairs": {"n_pairs": 10},
    "30 pairs": {"n_pairs": 30},
    "100 pairs": {"n_pairs": 100},
    "30 pairs, 3 wrong": {"n_pairs": 30, "n_wrong": 3},
    "30 pairs, unequal shares": {"n_pairs": 30, "is_unequal": True},
}
Views = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class BridgedDraw(Draw):
    """A draw with its bridge."""

    source: np.ndarray | None = None
    pairs: np.ndarray | None = None
    shared: list[str] | None = None


@dataclass(frozen=True)
class BridgedTask:
    """A task that is drawn once."""

    suite: str
    group: str
    name: str
    split: str
    draw: Callable[[], BridgedDraw] = field(repr=False, compare=False)


def list_tasks(data: Path | None) -> list[BridgedTask]:
    """The tasks on digits, and those on the cells and tables that `data` holds."""
    tasks = []
    for name in "mnist", "usps":
        for axis, halves in (2, "left to right"), (1, "top to bottom"):
            tuned = [2, 7] if axis == 2 else [4, 5]
            views = partial(_halves, name, axis)
            tasks += _paired(f"{name.upper()}, {halves}", views, [*tuned, 3, 6, 9])
    if data is None:
        return tasks
    for ends, tuned in (("atac", "rna"), [1, 4]), (("rna", "atac"), [2, 4]):
        views = partial(_cells, data / "cells" / "snare.npz", *ends)
        group = "SNARE-seq, " + " to ".join(ends).upper().replace(" TO ", " to ")
        suites = PAIRED_SUITES | {"no pairs": {"n_pairs": 0}}
        tasks += _paired(group, views, [*tuned, 3, 3, 3], suites)
    for position, (name, path) in enumerate(files.find_csv(data / "tables").items()):
        split = "tuned" if position % 3 else "set aside"
        for suite, draw, n_draws in (
            ("shared", draw_shared, N_SHARED_SPLITS),
            ("segments", draw_segments, N_TABLE_DRAWS),
            ("other columns", draw_other_columns, N_TABLE_DRAWS),
        ):
            tasks += [
                BridgedTask(suite, name, f"draw {i}", split, partial(draw, path, i))
                for i in range(n_draws)
            ]
    return tasks


def _paired(
    group: str,
    views: Callable[[], Views],
    classes: list[int],
    suites: dict[str, dict[str, Any]] = PAIRED_SUITES,
) -> Iterator[BridgedTask]:
    for suite, options in suites.items():
        for seed, positive in enumerate(classes):
            split = "tuned" if positive % 3 else "set aside"
            draw = partial(
                draw_paired, views, positive, [seed, *group.encode()], **options
            )
            yield BridgedTask(
                suite, group, f"class {positive}, draw {seed}", split, draw
            )


@lru_cache(maxsize=1)
def _halves(name: str, axis: int) -> Views:
    X, classes = load(Source(name))
    side = round(X.shape[1] ** 0.5)
    halves = np.split((X - X.min()).reshape(-1, side, side), 2, axis=axis)
    first, second = (normalize(half.reshape(len(X), -1)) for half in halves)
    return first, second, classes


def _cells(path: Path, first: str, second: str) -> Views:
    with np.load(path) as file:
        return normalize(file[first]), normalize(file[second]), file["y"]


def draw_paired(
    views: Callable[[], Views],
    positive: int,
    seed: list[int],
    n_pairs: int,
    n_wrong: int = 0,
    is_unequal: bool = False,
) -> BridgedDraw:
    """P, source and pool describe different things, except for the paired ones."""
    (first, second, classes), rng = views(), np.random.default_rng(seed)
    known = rng.choice(np.flatnonzero(classes == positive), N_PAIRED_POSITIVES, False)
    rest = rng.permutation(np.setdiff1d(np.arange(len(classes)), known))
    paired, sides = rest[:n_pairs], np.array_split(rest[n_pairs:], 2)
    if is_unequal:
        # Shares differ up to fivefold, and each side lacks a class of the other.
        lacking = rng.permutation(np.setdiff1d(classes, positive))[:2]
        paired = rest[~np.isin(classes[rest], lacking)][:n_pairs]
        for i, side in enumerate(np.array_split(rest[~np.isin(rest, paired)], 2)):
            kept = rng.uniform(0.2, 1, classes.max() + 1)[classes[side]]
            sides[i] = side[
                (rng.random(len(side)) < kept) & (classes[side] != lacking[i])
            ]
    source, pool = (rng.permutation(np.append(paired, s)[:MAX_SIDE]) for s in sides)
    pairs = pd.Index(source).get_indexer(pool)
    wrong = np.flatnonzero(pairs >= 0)[:n_wrong]
    pairs[wrong] = rng.integers(len(source), size=n_wrong)
    y_true = (classes[pool] == positive).astype(np.int64)
    rows = first[known], second[pool], y_true, float(y_true.mean())
    return BridgedDraw(*rows, first[source], pairs)


def draw_shared(path: Path, seed: int) -> BridgedDraw:
    """A fifth of the columns are shared, and a third of the rest are P's alone."""
    (X, _), rng = files.read_table(path), np.random.default_rng([seed, 1])
    names = rng.permutation(X.columns).tolist()
    n_shared = max(1, round(len(names) / 5))
    n_of_p = n_shared + max(1, round((len(names) - n_shared) / 3))
    of_u = names[:n_shared] + names[n_of_p:]
    return _draw_table(path, rng, names[:n_of_p], of_u, 3000, 0.05)


def draw_other_columns(path: Path, seed: int) -> BridgedDraw:
    """P has a third of the columns, and U the others."""
    (X, _), rng = files.read_table(path), np.random.default_rng([seed, 2])
    of_p, of_u = np.split(rng.permutation(X.columns), [round(X.shape[1] / 3)])
    return _draw_table(path, rng, of_p.tolist(), of_u.tolist(), 1000, 0.2)


def draw_segments(path: Path, seed: int) -> BridgedDraw:
    """P comes from the rows that lie highest in one column, and U from the others."""
    (X, y), rng = files.read_table(path), np.random.default_rng([seed, 3])
    numbers = X.select_dtypes("number").dropna(axis=1)
    values = numbers[rng.choice(numbers.columns)].to_numpy()
    order = np.lexsort((rng.random(len(y)), values))
    # The segment holds a quarter of the positives.
    segment = order[y[order].cumsum() > 0.75 * y.sum()]
    return _draw_table(path, rng, list(X), list(X), 1000, 0.2, segment)


def _draw_table(
    path: Path,
    rng: np.random.Generator,
    of_p: list[str],
    of_u: list[str],
    n_rows: int,
    prior: float,
    segment: np.ndarray | None = None,
) -> BridgedDraw:
    """Draw P, and a pool with as near to `n_rows` and `prior` as the table allows."""
    X, y = files.read_table(path)
    rows = rng.permutation(len(y))
    if segment is None:
        segment = rows[y[rows] == 1][: min(N_TABLE_POSITIVES, y.sum() // 2)]
    known = rng.permutation(segment[y[segment] == 1])[:N_TABLE_POSITIVES]
    rows = rows[~np.isin(rows, segment)]
    hidden = rows[y[rows] == 1][: round(prior * n_rows)]
    negatives = rows[y[rows] == 0]
    pool = rng.permutation(np.append(hidden, negatives[: n_rows - len(hidden)]))
    return BridgedDraw(
        X.iloc[known][of_p],
        X.iloc[pool][of_u],
        y[pool],
        float(y[pool].mean()),
        shared=[name for name in of_p if name in of_u],
    )
