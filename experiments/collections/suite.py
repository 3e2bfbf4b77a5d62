"""The Collections suite: its tasks, and seeded draws from them."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
from sklearn.preprocessing import normalize

from skpuot import datasets

UNLABELED, MAX_UNLABELED, N_EXAMPLES = -1, 1500, (5, 20)
MAX_IMAGES = 10_000
# A class can be a kind if so many of its rows stay hidden in the pool.
MIN_HIDDEN = 5
SET_ASIDE_STEP = 3
TABLES, MIN_TABLE_KIND, MAX_TABLE_ROWS = ("shuttle", "pageblocks"), 25, 20_000
# The features, the pool's collection, and that of the examples if it is another.
_TASKS = (
    ("resnet50", "amazon", None),
    ("pixels", "mnist", None),
    ("resnet50", "caltech", None),
    ("pixels", "usps", None),
    ("rna", "snare", None),
    ("resnet50", "webcam", None),
    ("surf", "caltech", None),
    ("surf", "amazon", None),
    ("resnet50", "amazon", "caltech"),
    ("resnet50", "amazon", "webcam"),
    ("resnet50", "caltech", "amazon"),
    ("resnet50", "caltech", "dslr"),
    ("resnet50", "caltech", "webcam"),
    ("resnet50", "webcam", "amazon"),
    ("surf", "amazon", "caltech"),
)


@dataclass(frozen=True)
class Draw:
    """One sample of a task. Only `X` and `y` may reach an estimator.

    `y` is the kind of an example and `UNLABELED` in the pool. In `y_true` and `y_new`,
    that value stands for none of the kinds. `X_new` holds rows that no fit sees.
    """

    X: np.ndarray
    y: np.ndarray
    y_true: np.ndarray
    X_new: np.ndarray
    y_new: np.ndarray

    @property
    def in_pool(self) -> np.ndarray:
        """The mask of U."""
        return self.y == UNLABELED

    @property
    def priors(self) -> dict[int, float]:
        """Each kind's true share of U."""
        kinds, hidden = np.unique(self.y[~self.in_pool]), self.y_true[self.in_pool]
        return {int(kind): float(np.mean(hidden == kind)) for kind in kinds}


@dataclass(frozen=True)
class Task:
    """A pool, and where its examples come from. Tune nothing on one `set_aside`."""

    features: str
    pool: str
    source: str | None
    set_aside: bool
    folder: Path = field(default=Path(), repr=False)

    @property
    def name(self) -> str:
        """Such as "resnet50 amazon from webcam"."""
        origin = f" from {self.source}" if self.source else ""
        return f"{self.features} {self.pool}{origin}"

    def draw(self, n_examples: int, seed: int, *, several: bool) -> Draw:
        """Draw examples of one kind, or of half the classes; seeds rotate the kinds."""
        X, labels = _read(self.folder, self.features, self.pool)
        rng = np.random.default_rng(seed)
        source, of_source = _read(self.folder, self.features, self.source or self.pool)
        classes, sizes = np.unique(of_source, return_counts=True)
        needed = n_examples + (0 if self.source else 2 * MIN_HIDDEN)
        able = classes[sizes >= needed]
        kinds = [able[3 * seed % len(able) if len(able) % 3 else seed % len(able)]]
        if several:
            kinds = rng.permutation(able)[: len(classes) // 2]
        examples = np.concatenate(
            [
                rng.permutation(np.flatnonzero(of_source == k))[:n_examples]
                for k in kinds
            ]
        )
        rest = rng.permutation(len(X))
        rest = rest if self.source else rest[~np.isin(rest, examples)]
        # A fifth of a small collection is kept back as new rows.
        size = min(MAX_UNLABELED, len(rest) * 4 // 5)
        pool, new = rest[:size], rest[size : size + MAX_UNLABELED]
        truth = np.where(np.isin(labels, kinds), labels, UNLABELED)
        order = rng.permutation(len(examples) + size)
        return Draw(
            _unit_rows(np.vstack([source[examples], X[pool]])[order]),
            np.append(of_source[examples], np.full(size, UNLABELED))[order],
            np.append(of_source[examples], truth[pool])[order],
            _unit_rows(X[new]),
            truth[new],
        )


TASKS = tuple(
    Task(*task, set_aside=position % SET_ASIDE_STEP == 0)
    for position, task in enumerate(_TASKS)
)


@lru_cache(maxsize=2)
def _read(folder: Path, features: str, name: str) -> tuple[np.ndarray, np.ndarray]:
    if features == "rna":
        with np.load(folder / "cells" / f"{name}.npz") as file:
            return file[features], file["y"].astype(int)
    if features == "pixels":
        X, labels = _fetch(name)
        return X[:MAX_IMAGES].copy(), labels[:MAX_IMAGES]
    return _fetch("office_caltech", domain=name, features=features)


def _fetch(name: str, **which: str) -> tuple[np.ndarray, np.ndarray]:
    fetch = getattr(datasets, f"fetch_{name}")
    return fetch(**which, download_if_missing=False, return_X_y=True)


def _unit_rows(X: np.ndarray) -> np.ndarray:
    return normalize(X.astype(float))


def draw_table(name: str, n_examples: int, seed: int) -> Draw:
    """Draw from a table whose largest class is none of the kinds, at natural shares."""
    X, labels = _fetch(name)
    classes, sizes = np.unique(labels, return_counts=True)
    kinds = classes[(sizes >= MIN_TABLE_KIND) & (sizes < sizes.max())]
    rng = np.random.default_rng(seed)
    members = [rng.permutation(np.flatnonzero(labels == kind)) for kind in kinds]
    examples = np.concatenate([x[: min(n_examples, len(x) // 2)] for x in members])
    rest = rng.permutation(np.setdiff1d(np.arange(len(X)), examples))
    rows = rng.permutation(np.append(examples, rest[:MAX_TABLE_ROWS]))
    truth = np.where(np.isin(labels, kinds), labels, UNLABELED)[rows]
    y = np.where(np.isin(rows, examples), truth, UNLABELED)
    return Draw(X[rows], y, truth, X[:0], y[:0])
