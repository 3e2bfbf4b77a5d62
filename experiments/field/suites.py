"""The four suites' tasks, and seeded draws from them."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import average_precision_score

from experiments.common import Case, DataError, Options, data_folder
from experiments.field import files

Rows = pd.DataFrame | sparse.csr_matrix

SUITES = ("tables", "screening", "species", "biased")
TABLE_POSITIVES, BIASED_POSITIVES, KNOWN_PAPERS = (30, 300), 100, 15
MAX_UNLABELED, MAX_PRIOR, BIAS_POWER = 20_000, 0.05, 4
MIN_SIGHTINGS, SPECIES_STEP, SET_ASIDE_STEP = 5, 4, 3
# The columns of Elith et al. (2020) that are no covariates, or that number classes.
NOT_COVARIATES = ("x", "y", "siteid", "spid", "occ", "group")
CATEGORIES = ("age", "calc", "ontveg", "toxicats", "vegsys")


@dataclass(frozen=True)
class Draw:
    """One sample of a task. Only `X` and `y` may reach an estimator.

    Attributes
    ----------
    X : DataFrame or sparse matrix
        P and U, shuffled together: the raw columns, or TF-IDF.
    y : ndarray
        1 for P and 0 for U.
    y_true : ndarray or None
        The hidden label of every row of X. Species have none.
    X_test, y_test : or None
        A species' survey, or fresh rows drawn like U where a table has enough.
    """

    X: Rows
    y: np.ndarray
    y_true: np.ndarray | None
    X_test: pd.DataFrame | None = None
    y_test: np.ndarray | None = None

    @property
    def prior(self) -> float:
        """The true share of positives in U."""
        return float(self.y_true[self.y == 0].mean())

    def average_precision(self, scores: np.ndarray) -> float:
        """How well a score for each row of X ranks U."""
        return average_precision_score(self.y_true[self.y == 0], scores[self.y == 0])


@dataclass(frozen=True)
class Task:
    """A task, whose ``draw(seed)`` gives a `Draw`.

    `source` names its table, review or species. `stamp` is a digest of its files, of
    which `path` is the first.
    Nothing may be tuned on a task that is `set_aside`.
    """

    suite: str
    name: str
    source: str
    set_aside: bool
    stamp: int
    draw: Callable[[int], Draw] = field(repr=False, compare=False)
    path: Path = field(repr=False, compare=False)

    def case(self, seed: int, *, is_peer: bool = False) -> Case:
        """One draw, for a measure that takes the task and the seed."""
        key = {"suite": self.suite, "task": self.name, "set_aside": self.set_aside}
        return Case(key | {"seed": seed}, (self, seed), is_peer)


def list_tasks(
    suite: str, data: str | Path, *, all_species: bool = False
) -> list[Task]:
    """A suite's tasks, from the folders tables, screening and species under `data`."""
    if suite not in SUITES:
        raise ValueError(f"suite must be one of {SUITES}, not {suite!r}.")
    folder = Path(data) / ("tables" if suite == "biased" else suite)
    sources = dict(_SOURCES[suite](folder))
    tasks = []
    for position, source in enumerate(sorted(sources)):
        if suite == "species" and not all_species and position % SPECIES_STEP:
            continue
        paths, draws = sources[source]
        stamp = zlib.crc32(b"".join(map(files.checksum, paths)))
        set_aside = position % SET_ASIDE_STEP == 0
        tasks += [
            Task(suite, name, source, set_aside, stamp, draw, paths[0])
            for name, draw in draws.items()
        ]
    return tasks


def find_tasks(
    options: Options,
    suites: Sequence[str] = SUITES,
    takes: Callable[[Task], bool] = lambda task: True,
) -> list[Task]:
    """The tasks in the command's ``--data``; if it is quick, each suite's first."""
    folder, tasks = data_folder(options), []
    all_species = getattr(options, "all_species", False)
    for suite in suites:
        found = filter(takes, list_tasks(suite, folder, all_species=all_species))
        tasks += islice(found, 1 if options.quick else None)
    if not tasks:
        raise FileNotFoundError(f"{folder} has no files of {list(suites)}.")
    return tasks


# A source's name, its files, and the way to draw each of its tasks.
Sources = Iterator[tuple[str, tuple[list[Path], dict[str, Callable[[int], Draw]]]]]


def _tables(folder: Path) -> Sources:
    for name, path in files.find_csv(folder).items():
        draws = {f"{name} {n}": partial(draw_table, path, n) for n in TABLE_POSITIVES}
        yield name, ([path], draws)


def _biased_tables(folder: Path) -> Sources:
    for name, path in files.find_csv(folder).items():
        yield name, ([path], {name: partial(draw_biased_table, path)})


def _reviews(folder: Path) -> Sources:
    for path in folder.glob("[!.]*.npz"):
        yield path.stem, ([path], {path.stem: partial(draw_review, path)})


def _species(folder: Path) -> Sources:
    found, seen = files.find_csv(folder), set()
    for region in sorted({name.rpartition("_")[0] or name for name in found}):
        names = [f"{region}_{part}" for part in ("presence", "background", "survey")]
        if missing := [f"{name}.csv" for name in names if name not in found]:
            raise DataError(f"{folder} lacks {missing}.")
        paths = [found[name] for name in names]
        sightings = _species_names(paths[0]).value_counts()
        for name in sightings.index[sightings >= MIN_SIGHTINGS]:
            if name in seen:
                raise DataError(f"{paths[0]}: another region has the spid {name!r}.")
            seen.add(name)
            yield name, (paths, {name: partial(draw_species, *paths, name)})


def _species_names(presence: Path) -> pd.Series:
    return files.read_csv(presence, "spid")["spid"].astype(str).str.lower()


_SOURCES = dict(zip(SUITES, (_tables, _reviews, _species, _biased_tables), strict=True))


def draw_table(path: Path, n_positive: int, seed: int) -> Draw:
    """P is a random sample of the positives, and at most half of them."""
    _, y = files.read_table(path)
    return _draw_table(path, min(n_positive, y.sum() // 2), None, seed)


def draw_biased_table(path: Path, seed: int) -> Draw:
    """P leans to the obvious positives: those far out in the most telling column."""
    X, y = files.read_table(path)
    weights = rankdata(_most_telling_column(X, y)[y == 1]) ** BIAS_POWER
    n_positive = min(BIASED_POSITIVES, y.sum() // 3)
    return _draw_table(path, n_positive, weights / weights.sum(), seed)


def _most_telling_column(X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
    """The ranks in the column with the best AUC, turned so that positives lie high."""
    numbers = pd.get_dummies(X).astype(float)
    ranks = numbers.fillna(numbers.median()).rank().to_numpy()
    # The difference of mean ranks is proportional to AUC - 1/2.
    gaps = ranks[y == 1].mean(axis=0) - ranks[y == 0].mean(axis=0)
    best = np.nanargmax(np.abs(gaps))
    return ranks[:, best] * np.sign(gaps[best])


def _draw_table(
    path: Path, n_positive: int, chances: np.ndarray | None, seed: int
) -> Draw:
    X, y = files.read_table(path)
    if y.sum() < 2 * MIN_SIGHTINGS:
        raise DataError(f"{path} has {y.sum()} positives, which is too few.")
    rng = np.random.default_rng(seed)
    known = rng.choice(np.flatnonzero(y), n_positive, replace=False, p=chances)
    hidden = rng.permutation(np.setdiff1d(np.flatnonzero(y), known))
    negatives = rng.permutation(np.flatnonzero(y == 0))
    prior = min(len(hidden) / (len(hidden) + len(negatives)), MAX_PRIOR)
    n_rows = round(len(negatives) / (1 - prior))

    def take(start: int, stop: int) -> np.ndarray:
        """A stretch of the `n_rows` that can be had at this prior."""
        first, last = (max(round(prior * end), end > 0) for end in (start, stop))
        return np.r_[hidden[first:last], negatives[start - first : stop - last]]

    n_unlabeled = min(n_rows, MAX_UNLABELED)
    rows = rng.permutation(np.r_[known, take(0, n_unlabeled)])
    fresh = rng.permutation(take(n_unlabeled, min(n_rows, 2 * n_unlabeled)))
    has_enough = len(fresh) >= n_unlabeled / 2 and y[fresh].any()
    test = (X.iloc[fresh].reset_index(drop=True), y[fresh]) if has_enough else ()
    is_known = np.isin(rows, known).astype(int)
    return Draw(X.iloc[rows].reset_index(drop=True), is_known, y[rows], *test)


def draw_review(path: Path, seed: int) -> Draw:
    """P is a few of the relevant papers, and U all the others."""
    counts, y = files.read_counts(path)
    if y.sum() <= KNOWN_PAPERS:
        raise DataError(f"{path} needs more than {KNOWN_PAPERS} relevant papers.")
    rng = np.random.default_rng(seed)
    known = rng.choice(np.flatnonzero(y), KNOWN_PAPERS, replace=False)
    rows = rng.permutation(len(y))
    X = TfidfTransformer(sublinear_tf=True).fit_transform(counts[rows])
    return Draw(X, np.isin(rows, known).astype(int), y[rows])


def draw_species(
    presence: Path, background: Path, survey: Path, name: str, seed: int
) -> Draw:
    """P is the sightings and U the background sites, whatever the seed."""
    sightings = files.read_csv(presence, "spid")[_species_names(presence) == name]
    sites, surveyed = files.read_csv(background), files.read_csv(survey)
    covariates = [column for column in sites if column not in NOT_COVARIATES]
    files.require_columns(sightings, covariates, presence)
    files.require_columns(surveyed, [*covariates, name], survey)
    surveyed = surveyed[surveyed[name].notna()]
    parts = [part[covariates] for part in (sightings, sites, surveyed)]
    X = pd.concat(parts, ignore_index=True)
    X = X.astype({column: "category" for column in CATEGORIES if column in X})
    rows = np.random.default_rng(0).permutation(len(sightings) + len(sites))
    return Draw(
        X.iloc[rows].reset_index(drop=True),
        (rows < len(sightings)).astype(int),
        None,
        X.iloc[len(rows) :].reset_index(drop=True),
        files.read_labels(surveyed[name], survey),
    )
