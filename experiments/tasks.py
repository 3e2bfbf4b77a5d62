"""The PU tasks of Chapel, Alaya and Gasso (2020), and seeded draws from them.

The sizes, priors and preparation are those of the authors' public code::

    draw = TASKS["usps"].draw(0)
    found = PartialWPU(draw.prior, guide=None).fit_predict(draw.X, draw.y)[draw.y == 0]
    accuracy = (found == draw.y_true).mean()

Nothing is downloaded: a missing data set raises ``FileNotFoundError``.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.preprocessing import minmax_scale, normalize, scale
from sklearn.utils import Bunch

from skpuot import datasets

Floats = NDArray[np.float64]
Labels = NDArray[np.int64]

FEATURE_NAMES = {"surf": "SURF", "decaf": "DeCAF", "resnet50": "ResNet-50"}
DOMAINS = ("caltech", "amazon", "webcam", "dslr")


@dataclass(frozen=True)
class Source:
    """A data set and its preparation.

    ``name`` is that of a fetcher, or of Office-Caltech's features if there is a
    ``domain``. With ``pca=False`` those keep all their columns.
    """

    name: str
    domain: str | None = None
    pca: bool = True

    def fetch(self, *, download: bool = False) -> Bunch:
        """The data set as published."""
        if self.domain:
            fetcher = partial(
                datasets.fetch_office_caltech, self.domain, features=self.name
            )
        elif self.name == "mnist":
            fetcher = partial(datasets.fetch_colored_mnist, green_share=0.0)
        else:
            fetcher = getattr(datasets, f"fetch_{self.name}")
        return fetcher(download_if_missing=download)


@lru_cache(maxsize=4)
def load(source: Source) -> tuple[Floats, Labels, int]:
    """The prepared rows, their classes and the positive class. Do not modify them."""
    data = source.fetch()
    X, y = data.data, data.target
    if source.name == "mnist":
        X, y = X[:60_000:2], y[:60_000:2]
    if source.domain and not source.pca:
        return normalize(np.sqrt(X)), y, data.positive
    if source.domain:
        if source.name == "surf":
            X = scale(normalize(X, norm="l1"))
        n_components = 10 if source.name == "surf" else 40
        X = PCA(n_components, random_state=0).fit(X.T).components_.T
    return minmax_scale(X), y, data.positive


@dataclass(frozen=True)
class Draw:
    """One sample of a task. ``y_true`` holds U's hidden labels, for scoring only."""

    positives: Floats
    unlabeled: Floats
    y_true: Labels
    prior: float

    @property
    def X(self) -> Floats:
        """P above U, if they have the same columns."""
        return np.vstack([self.positives, self.unlabeled])

    @property
    def y(self) -> Labels:
        """The PU labels of ``X``."""
        return np.repeat([1, 0], [len(self.positives), len(self.unlabeled)])


@dataclass(frozen=True)
class Task:
    """A row of the tables. Vary one with ``dataclasses.replace``.

    ``positive`` replaces the paper's positive class by another, or by a tuple.
    """

    name: str
    prior: float
    positives_from: Source
    unlabeled_from: Source
    n_positive: int = 400
    n_unlabeled: int = 800
    positive: int | tuple[int, ...] | None = None
    colored: bool = False

    @property
    def shares_features(self) -> bool:
        """Whether a row of P can be compared with a row of U."""
        return self.positives_from.name == self.unlabeled_from.name

    def draw(self, seed: int) -> Draw:
        """Draw P and a shuffled U, which are disjoint if they share a source."""
        rng = np.random.RandomState(seed)
        if self.positives_from == self.unlabeled_from:
            P, U, y_true = self._sample(self.positives_from, self.n_positive, rng)
        else:
            P, _, _ = self._sample(self.positives_from, self.n_positive, rng)
            _, U, y_true = self._sample(self.unlabeled_from, 1, rng)
        if self.colored:
            n_green = round(0.1 * len(P))
            P, U = np.vstack([_green(P[:n_green]), P[n_green:]]), _green(U)
        return Draw(P, U, y_true, self.prior)

    def _sample(
        self, source: Source, n_positive: int, rng: np.random.RandomState
    ) -> tuple[Floats, Floats, Labels]:
        X, y, positive = load(source)
        X, y_pu, y_true = datasets.make_pu(
            X,
            y,
            positive=positive if self.positive is None else self.positive,
            n_positive=n_positive,
            n_unlabeled=self.n_unlabeled,
            # The authors round the number of hidden positives down.
            prior=int(self.prior * self.n_unlabeled) / self.n_unlabeled,
            random_state=rng,
        )
        return X[y_pu == 1], X[y_pu == 0], y_true[y_pu == 0]


def _green(images: Floats) -> Floats:
    """Move red images to the other half of the columns."""
    return np.roll(images, images.shape[1] // 2, axis=1)


def _single_source_tasks() -> Iterator[Task]:
    for name, dataset, prior in [
        ("mushrooms", "mushrooms", 0.518),
        ("shuttle", "shuttle", 0.786),
        ("pageblocks", "pageblocks", 0.898),
        ("usps", "usps", 0.167),
        ("connect-4", "connect4", 0.658),
        ("spambase", "spambase", 0.394),
        ("MNIST", "mnist", 0.1),
    ]:
        yield Task(name, prior, Source(dataset), Source(dataset))
    yield Task("colored MNIST", 0.1, Source("mnist"), Source("mnist"), colored=True)


def _office_tasks(*pairs: tuple[str, str], pca: bool = True) -> Iterator[Task]:
    for of_p, of_u in pairs:
        for domain in DOMAINS:
            name = (
                f"{FEATURE_NAMES[of_p]} C to {FEATURE_NAMES[of_u]} {domain[0].upper()}"
            )
            yield Task(
                name if pca else f"{name} (no PCA)",
                0.1,
                Source(of_p, "caltech", pca),
                Source(of_u, domain, pca),
                n_positive=100,
                n_unlabeled=100,
            )


UCI_AND_MNIST = tuple(_single_source_tasks())
OFFICE_CALTECH = tuple(
    _office_tasks(
        ("surf", "surf"), ("decaf", "decaf"), ("surf", "decaf"), ("decaf", "surf")
    )
)
# The rest are not in the paper.
OFFICE_RESNET = tuple(
    _office_tasks(("resnet50", "resnet50"), ("surf", "resnet50"), ("resnet50", "surf"))
)
OFFICE_NO_PCA = (
    *_office_tasks(("surf", "surf"), ("resnet50", "resnet50"), pca=False),
    *_office_tasks(("surf", "resnet50"), ("resnet50", "surf"), pca=False),
)
TASKS = {
    task.name: task
    for task in (*UCI_AND_MNIST, *OFFICE_CALTECH, *OFFICE_RESNET, *OFFICE_NO_PCA)
}
