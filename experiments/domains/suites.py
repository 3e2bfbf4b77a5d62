"""The tasks: one class of one collection is sought in the whole of another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import permutations

import numpy as np
from scipy import ndimage
from sklearn.preprocessing import normalize

from experiments.tasks import DOMAINS, FEATURE_NAMES, Draw, Source
from skpuot.datasets import fetch_mnist

MAX_POSITIVE, MAX_DIGITS = 200, 1000
DIGIT_PAIRS = tuple(permutations(("usps", "mnist")))
OFFICE_PAIRS = tuple(permutations(DOMAINS, 2))


@dataclass(frozen=True)
class Task:
    """P is the class `positive` of `source`; U is `target`, at its natural prior."""

    suite: str
    group: str
    source: Source
    target: Source
    positive: int
    is_extra: bool = False

    @property
    def name(self) -> str:
        source, target = (s.domain or s.name for s in (self.source, self.target))
        return f"{source} to {target}, class {self.positive}"

    @property
    def split(self) -> str:
        """Settings were chosen without the classes 3, 6 and 9 and the extra tasks."""
        return "tuned" if self.positive % 3 and not self.is_extra else "set aside"

    def draw(self) -> Draw:
        """Draw P and a shuffled U."""
        rng = np.random.default_rng(self.positive)
        (P, of_p), (U, of_u) = load(self.source), load(self.target)
        P = P[rng.permutation(np.flatnonzero(of_p == self.positive))[:MAX_POSITIVE]]
        rows = rng.permutation(len(U))[: None if self.target.domain else MAX_DIGITS]
        y_true = (of_u[rows] == self.positive).astype(np.int64)
        P, U = (self._prepare(X.astype(np.float64)) for X in (P, U[rows]))
        return Draw(P, U, y_true, float(y_true.mean()))

    def negatives(self) -> np.ndarray:
        """Rows of the source's other classes, which a PU method does not get."""
        X, classes = load(self.source)
        rows = np.random.default_rng(0).permutation(len(X))[:MAX_DIGITS]
        return self._prepare(X[rows[classes[rows] != self.positive]].astype(np.float64))

    def _prepare(self, X: np.ndarray) -> np.ndarray:
        if self.target.domain:
            return normalize(np.sqrt(X.clip(0)))
        X = X - X.min()
        return normalize(same_frame(X) if self.suite == "same" else X)


def same_frame(images: np.ndarray) -> np.ndarray:
    """Enlarge each digit until it fills 16 x 16 pixels, as those of USPS do."""
    side = round(images.shape[1] ** 0.5)
    framed = []
    for image in images.reshape(-1, side, side):
        ink = np.argwhere(image > image.max() / 4)
        low, high = ink.min(axis=0), ink.max(axis=0)
        step = (high - low).max() / 15
        corner = (low + high) / 2 - 7.5 * step
        framed.append(
            ndimage.affine_transform(image, [step, step], corner, (16, 16), order=1)
        )
    return np.reshape(framed, (len(images), -1))


@lru_cache(maxsize=2)
def load(source: Source) -> tuple[np.ndarray, np.ndarray]:
    """The first rows of a collection, and their classes."""
    if source.name == "mnist":
        data = fetch_mnist(download_if_missing=False)
    else:
        data = source.fetch()
    return data.data[:10_000].copy(), data.target[:10_000]


def _office(suite: str, of_p: str, of_u: str, pairs: tuple) -> Iterator[Task]:
    """Three classes for each pair of domains, one of them set aside."""
    group = " to ".join(dict.fromkeys(FEATURE_NAMES[name] for name in (of_p, of_u)))
    for i, (source, target) in enumerate(pairs):
        for positive in range(1 + i % 3 * 3, 4 + i % 3 * 3):
            ends = Source(of_p, source), Source(of_u, target)
            yield Task(suite, group, *ends, positive)


def _digits(suite: str) -> Iterator[Task]:
    for source, target in DIGIT_PAIRS:
        for digit in range(1, 10):
            yield Task(suite, "USPS and MNIST", Source(source), Source(target), digit)


def _extra(tasks: tuple[Task, ...]) -> Iterator[Task]:
    """For each pair with different columns, two classes not yet sought in its pool."""
    tasks = tuple(task for task in tasks if task.suite == "different")
    sought = {(task.target, task.positive) for task in tasks}
    for task in {(task.source, task.target): task for task in tasks}.values():
        classes = range(10, 0, -1) if task.target.domain else [0]
        for positive in [c for c in classes if (task.target, c) not in sought][:2]:
            sought.add((task.target, positive))
            yield replace(task, positive=positive, is_extra=True)


# DeCAF features are at hand for webcam and DSLR only.
_TO_DECAF = [pair for pair in OFFICE_PAIRS if pair[1] in ("webcam", "dslr")]
_FIRST = (
    *_office("same", "surf", "surf", OFFICE_PAIRS),
    *_office("same", "resnet50", "resnet50", OFFICE_PAIRS),
    *_digits("same"),
    *_office("different", "surf", "resnet50", OFFICE_PAIRS[::2]),
    *_office("different", "resnet50", "decaf", tuple(_TO_DECAF[:4])),
    *_office("different", "resnet50", "surf", OFFICE_PAIRS[::3]),
    *_digits("different"),
)
TASKS = (*_FIRST, *_extra(_FIRST))
