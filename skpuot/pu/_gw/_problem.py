"""The two sources with a count to find, and the search that this poses on samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from skpuot._utils import FloatArray, IndexArray
from skpuot.pu._base import count_positives
from skpuot.pu._gw._input import Mode, TwoSources
from skpuot.pu._gw._landmarks import DIGITS
from skpuot.pu._gw._search import MultiStart
from skpuot.solvers._gromov import GromovResult

Between = Callable[[IndexArray, IndexArray], FloatArray]


@dataclass(frozen=True)
class SearchProblem:
    """Find a weight of `k` in U that matches P.

    `between` gives the distances from rows of U to rows of P, if there are any.
    `reviews` hold 1 for a confirmed row of U, -1 for a refuted one, and else 0. The
    search does not depend on them. It has P's typical distance as its unit.
    """

    sources: TwoSources
    prior: float
    k: float
    between: Between | None
    reviews: IndexArray

    @classmethod
    def pose(cls, sources: TwoSources, prior: float, between: Between | None) -> Self:
        """Return the problem at a prior, with the reviews that `fit` was given."""
        data, total = sources.data, float(sources.unlabeled.counts.sum())
        reviews = (data.is_confirmed.astype(np.intp) - data.is_refuted)[
            ~data.is_labeled
        ]
        k = min(count_positives(prior, total), total)
        return cls(sources, prior, k, between, reviews)

    @property
    def mass(self) -> float:
        """The share of U that moves."""
        return self.k / float(self.sources.unlabeled.counts.sum())

    @property
    def size(self) -> int:
        """How many sampled rows move."""
        U = self.sources.unlabeled
        return int(np.clip(round(self.mass * U.n_drawn), 1, len(U.sample)))

    def within_reviews(self) -> Self:
        """Return the problem with `k` moved as far as the reviews contradict it."""
        counts = self.sources.unlabeled.counts
        limits = counts[self.reviews > 0].sum(), counts[self.reviews >= 0].sum()
        k = float(np.clip(self.k, *limits))
        # With every row refuted there is nothing to search, and nothing will move.
        return self if k in (0, self.k) else replace(self, k=k)

    def left_to_find(self) -> tuple[float, int]:
        """Return the share of unreviewed rows to select, and how many sampled ones."""
        U = self.sources.unlabeled
        n_open = U.counts[self.reviews == 0].sum()
        left = min(self.k - U.counts[self.reviews > 0].sum(), n_open)
        n_sampled = np.count_nonzero(self.reviews[U.sample] == 0)
        n_drawn = n_sampled + U.n_drawn - len(U.sample)
        size = max(1, round(left / n_open * n_drawn)) if left > 0 else 0
        # The prior can be too low, so a positive may remain when k are confirmed.
        return float(max(left, 0.5) / max(n_open, 1)), int(min(size, n_sampled))

    @cached_property
    def ratio(self) -> float:
        """The factor on U's sampled distances in the search."""
        sources, settings = self.sources, self.sources.settings
        if settings.rescale and settings.mode is not Mode.STACKED:
            return 1.0
        return float(f"{sources.unlabeled.unit / sources.positives.unit:.6e}")

    @cached_property
    def search(self) -> MultiStart:
        """The problem on the samples."""
        U, P, direct = self.sources.unlabeled, self.sources.positives, None
        if self.between:
            direct = (self.between(U.sample, P.sample) / P.unit).round(DIGITS)
            # A far positive would otherwise drown the differences between selections.
            direct = np.minimum(direct, 1e3 * (np.median(direct) or 1))
        settings = self.sources.settings
        return MultiStart(
            U.distances * self.ratio,
            P.distances,
            direct,
            size=self.size,
            slack=settings.alpha / (self.mass + settings.alpha),
            fuse=settings.fuse,
            rescale=settings.rescale,
            by_loss=settings.selection == "loss",
        )

    def scale(self, result: GromovResult) -> float:
        """Return the factor that takes U's distances to P's unit."""
        if not self.sources.settings.rescale:
            return 1.0
        units = self.sources.positives.unit / self.sources.unlabeled.unit
        return result.scale * self.ratio * units
