"""A bridge as evidence: carry P's ranking to the pool, and test it on held-out rows.

A guided `PartialWPU` finds the rows like P wherever P's columns are known: in the
source, and in the pool's shared columns. A coupling takes the first over to the pool.
There, both are smoothed over the pool's own columns, which P has never seen.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import normalize
from tqdm.auto import tqdm

from skpuot._graph import NeighborGraph, diffuse
from skpuot._utils import (
    FloatArray,
    IndexArray,
    Matrix,
    Workers,
    fit_metric_params,
    group_equal_rows,
)
from skpuot.pu._gw._calibration import calibrate_scores, over_chance
from skpuot.pu._gw._evidence._coupling import (
    Coordinates,
    Sides,
    align_pairs,
    align_shapes,
    carry,
    couple,
)
from skpuot.pu._gw._evidence._embedding import KernelEmbedding
from skpuot.pu._gw._evidence._ranking import Ranked, ask_for_prior, rank
from skpuot.pu._gw._input import EncodedRows, TwoSources
from skpuot.pu._gw._landmarks import resample
from skpuot.pu._gw._rule import SharedTerm, log_odds
from skpuot.pu._gw._space import MetricSpace
from skpuot.pu._inference import positive_probability

_WALK_STEPS = 10
# Smoothing noisy labels shrinks their contrast, which this power restores.
_OWN_POWER, _OWN_FLOOR = 3, 0.01
_ROWS_PER_START, _N_FOLDS = 500, 10
# So many pairs can all hit by luck, and are believed by half.
_FEW_PAIRS = 3
# A few columns cannot tell a common class from a broad region that holds a rare one.
_MAX_SHARED_PRIOR = 1 / 3
# This share of either side is matched. With all, the pool would get the source's prior.
_MASS = 0.7


class Bridge:
    """What the shared columns and the source say of the sampled rows."""

    def __init__(self, sources: TwoSources) -> None:
        assert sources.known is not None
        self._sources, self._known, U = sources, sources.known, sources.unlabeled
        self._rng = np.random.default_rng(sources.seed)
        self._pool = EncodedRows(U.space.X, sources.shared)
        self._of_shared: KernelEmbedding | None = None
        self._of_pool: KernelEmbedding | None = None
        self._by_shared: Ranked | None = None
        self._evidence = np.zeros(len(U.sample))
        # Each route gives chances, their precision, and whether they tell the prior.
        routes = []
        if sources.shared is not None:
            routes.append(self._through_shared(sources.shared))
        self._positives = np.hstack(self._locate(None, self._known))
        if sources.source:
            routes.append(self._through_source(sources.source))
        carried, precisions, pins_prior = zip(*routes, strict=True)
        self._carried, self._precision = np.mean(carried, axis=0), max(precisions)
        if not (sources.settings.prior or any(pins_prior)):
            ask_for_prior("the shared columns and pairs say too little about it")
        self.prior = sources.settings.prior or float(
            np.array(carried)[list(pins_prior)].mean()
        )

    def chances(self, graph: NeighborGraph) -> tuple[FloatArray, SharedTerm | None]:
        """Return the sample's chances, and their term in the rule for new rows."""
        relative = self._carried / (self._carried.mean() or 1)
        smoothed = diffuse(graph.walk, relative, _WALK_STEPS)
        own = _OWN_POWER * np.log(np.maximum(smoothed, _OWN_FLOOR))
        cut, curve = calibrate_scores(self._evidence + own, graph.size, self._precision)
        term = self._by_shared and SharedTerm(self._by_shared.model, own - cut, curve)
        return positive_probability(self._evidence + own - cut, curve), term

    def distances(self, rows: IndexArray, columns: IndexArray) -> FloatArray:
        """Return the distances from rows of U to rows of P, at most 2 of P's units."""
        pool = normalize(np.hstack(self._locate(self._of_pool, self._pool, rows)))
        distances = euclidean_distances(pool, normalize(self._positives[columns]))
        return distances * self._sources.positives.unit

    def _rank(
        self, positives: Matrix, rows: Matrix, counts: FloatArray, prior: float | None
    ) -> Ranked:
        weights = np.append(np.ones(positives.shape[0]), counts)
        settings = replace(self._sources.settings, prior=prior)
        seed = int(self._rng.integers(2**31 - 1))
        return rank(settings, positives, rows, weights, seed)

    def _locate(
        self,
        of_own: KernelEmbedding | None,
        table: EncodedRows,
        rows: IndexArray | None = None,
    ) -> Coordinates:
        rows = np.arange(table.own.shape[0]) if rows is None else rows
        nothing = np.zeros((len(rows), 0))
        shared = self._of_shared(table.shared, rows) if self._of_shared else nothing
        return Coordinates(of_own(table.own, rows) if of_own else nothing, shared)

    def _through_shared(self, shared: Matrix) -> tuple[FloatArray, float, bool]:
        U, prior = self._sources.unlabeled, self._sources.settings.prior
        ranked = self._rank(self._known.shared, shared, U.counts, prior)
        self._by_shared = ranked
        self._of_shared = KernelEmbedding(
            MetricSpace(shared, "euclidean", {}), U.sample
        )
        self._evidence = log_odds(ranked.model, shared[U.sample])
        pins_prior = ranked.pins_prior and ranked.model.prior_ < _MAX_SHARED_PRIOR
        return expit(self._evidence), ranked.precision, pins_prior

    def _through_source(self, source: EncodedRows) -> tuple[FloatArray, float, bool]:
        U, settings = self._sources.unlabeled, self._sources.settings
        counts, pairs = np.ones(source.own.shape[0]), self._sources.pairs
        # The source has a share of positives of its own, whatever the pool's is.
        known, rows = _all_columns(self._known), _all_columns(source)
        ranked = self._rank(known, rows, counts, None)
        drawn = self._rng.permutation(resample(counts, settings.max_samples, self._rng))
        params = fit_metric_params(settings.metric, settings.metric_params, source.own)
        space = MetricSpace(source.own, settings.metric, params)
        paired = np.flatnonzero((pairs >= 0) & (U.counts > 0))
        is_linked = len(paired) > 0 or source.shared is not None
        of_source = KernelEmbedding(space, drawn, whiten=not is_linked)
        self._of_pool = KernelEmbedding(U.space, U.sample, whiten=not is_linked)

        def locate(in_source: IndexArray, in_pool: IndexArray) -> Sides:
            first = self._locate(of_source, source, in_source)
            return first, self._locate(self._of_pool, self._pool, in_pool)

        # Pairs that have one row of the source, or copies of it, are one pair.
        paired = self._rng.permutation(paired)
        firsts, _ = group_equal_rows(rows[pairs[paired]])
        paired = paired[np.sort(firsts)][: settings.max_samples]
        sides, ends = locate(drawn, U.sample), locate(pairs[paired], paired)
        if is_linked:
            alignment, mass = align_pairs(ends[0].own, ends[1].own), _MASS
        else:  # Only their sizes tell the classes apart, so all mass moves.
            alignment, mass = self._align_shapes(sides), 1.0
        self._positives = carry(self._locate(of_source, self._known), alignment, sides)

        plan = couple(carry(sides[0], alignment, sides), np.hstack(sides[1]), mass)
        carried = ranked.chances[drawn] @ plan / plan.sum(axis=0, dtype=np.float64)
        partners = pairs[U.sample]
        carried = np.where(partners >= 0, ranked.chances[partners], carried)
        prior = settings.prior or float(carried.mean())
        agreement = _test_pairs(sides, ends, prior)
        precision = min(ranked.precision, prior + (1 - prior) * agreement)
        return carried, precision, ranked.pins_prior and agreement > 0.5

    def _align_shapes(self, sides: Sides) -> FloatArray:
        """With nothing else to go by, keep the best of some random starts."""
        X, Y = (side.own[:_ROWS_PER_START] for side in sides)
        settings = self._sources.settings
        starts = self._rng.normal(size=(settings.n_init, X.shape[1], Y.shape[1]))
        found = Workers(align_shapes, settings.n_jobs).map((X, Y, s) for s in starts)
        shown = tqdm(found, "Couplings", len(starts), disable=not settings.verbose)
        return max(shown, key=np.linalg.norm)


def _test_pairs(sides: Sides, ends: Sides, prior: float) -> float:
    """Return how often a held-out pair's source row leads to its pool row.

    Every pair so tests the alignment, though few of them are positives. One row is a
    rougher guide than all of P, so it may name about twice as many rows as k. The hits
    that this gives by chance are taken off.
    """
    share, everyone = 1 - (1 - prior) ** 2, np.hstack(sides[1])
    n_pairs, n_hits = len(ends[0].own), 0
    folds = np.arange(n_pairs) % _N_FOLDS
    for fold in np.unique(folds):
        alignment = align_pairs(*(end.own[folds != fold] for end in ends))
        of_source, of_pool = (end.take(folds == fold) for end in ends)
        carried = carry(of_source, alignment, sides)
        to_partner = np.sum(carried * np.hstack(of_pool), axis=1, keepdims=True)
        ranks = np.sum(carried @ everyone.T >= to_partner, axis=1)
        n_hits += np.sum(ranks <= share * len(everyone))
    sureness = n_pairs**2 / (n_pairs**2 + _FEW_PAIRS**2)
    return sureness * over_chance(n_hits / max(n_pairs, 1), share)


def _all_columns(table: EncodedRows) -> Matrix:
    if table.shared is None or table.shared is table.own:
        return table.own
    parts = table.own, table.shared
    if any(map(sparse.issparse, parts)):
        return sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")
    return np.hstack(parts)
