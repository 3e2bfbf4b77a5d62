"""Carry P's evidence to the pool, and test it on what was held out.

A guided `PartialWPU` finds the rows like P wherever P's columns are known: in the
source, and in the pool's shared columns. A coupling takes the first over to the pool.
There, both are smoothed over the pool's own columns, which P has never seen.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import Ridge
from tqdm.auto import tqdm

from skpuot._graph import NeighborGraph, diffuse
from skpuot._utils import FloatArray, IndexArray, Matrix, Workers, fit_metric_params
from skpuot.pu._gw._bridge._bridge import Bridge, log_odds
from skpuot.pu._gw._bridge._coupling import Coordinates, Coupling, align_pairs, couple
from skpuot.pu._gw._bridge._embedding import Embedding
from skpuot.pu._gw._calibration import calibrate_scores, over_chance
from skpuot.pu._gw._landmarks import Landmarks, resample
from skpuot.pu._gw._space import Space
from skpuot.pu._gw._tables import Parts, stack_rows
from skpuot.pu._inference import positive_probability
from skpuot.pu._partial_w import PartialWPU

_SMOOTHING_STEPS, _RIDGE = 10, 30
# Smoothing noisy labels shrinks their contrast, which this power restores.
_OWN_POWER, _OWN_FLOOR = 3, 0.01
_ROWS_PER_START, _N_FOLDS = 500, 10


@dataclass(frozen=True)
class Transfer:
    """The input of one fit with a bridge. `model` is read for its parameters."""

    model: Any
    pool: Landmarks
    graph: NeighborGraph
    shared: Matrix | None
    shared_names: list[str] | None
    positives: Parts
    source: Parts | None
    pairs: IndexArray
    fuse: float
    rng: np.random.Generator

    def build(self) -> Bridge:
        """Learn all that does not depend on the reviews."""
        sample, carried, precisions = self.pool.sample, [], [0.0]
        ranker, evidence = None, np.zeros(len(sample))
        positives = self._on_shared(self.positives.shared, self.positives.own.shape[0])
        if self.shared is not None:
            counts = self.pool.counts
            ranker, _, precision = self._rank(
                self.positives.shared, self.shared, counts, self.shared_names
            )
            evidence = log_odds(ranker, self.shared[sample])
            carried.append(expit(evidence))
            precisions.append(precision)
        if self.source is not None:
            values, precision, positives = self._transport(self.source)
            carried.append(values)
            precisions.append(precision)
        own = _OWN_POWER * np.log(self._smooth(np.mean(carried, axis=0)))
        cut, curve = calibrate_scores(evidence + own, self.graph.size, max(precisions))
        of_own = self._own_embedding if self.source else None
        embeddings = of_own, self._shared_embedding
        return Bridge(
            ranker,
            self.pool.space.keep(sample),
            self.pool.unit,
            own - cut,
            curve,
            positive_probability(evidence + own - cut, curve),
            [vars(embedding) if embedding else None for embedding in embeddings],
            positives,
        )

    def _rank(
        self,
        positives: Matrix,
        rows: Matrix,
        counts: FloatArray,
        names: list[str] | None = None,
    ) -> tuple[PartialWPU, FloatArray, float]:
        """Return a model, the rows' probabilities, and the precision of the best."""
        n_positives, prior = positives.shape[0], self.model.prior
        ranker = PartialWPU(prior, guide="auto", alpha=self.model.alpha)
        ranker.set_params(
            n_jobs=self.model.n_jobs,
            verbose=self.model.verbose,
            random_state=int(self.rng.integers(2**31 - 1)),
        )
        y = np.repeat([1, 0], [n_positives, len(counts)])
        weights = np.append(np.ones(n_positives), counts)
        X = stack_rows([positives, rows])
        if names and not sparse.issparse(X):
            # The names are for the fit's warnings. Later rows come as arrays.
            ranker.fit(pd.DataFrame(X, columns=names), y, weights)
            del ranker.feature_names_in_
        else:
            ranker.fit(X, y, weights)
        probabilities = ranker.held_out_proba_[n_positives:]
        is_found = ranker.transduction_[n_positives:] == 1
        precision = np.average(probabilities, weights=is_found * counts + 1e-12)
        return ranker, probabilities, float(precision)

    def _transport(self, source: Parts) -> tuple[FloatArray, float, FloatArray]:
        """Return the sample's probabilities, their precision, and P's coordinates."""
        n_source, limit = source.own.shape[0], self.model.max_samples
        known = _all_columns(self.positives), _all_columns(source)
        _, probabilities, precision = self._rank(*known, np.ones(n_source))

        drawn = self.rng.permutation(resample(np.ones(n_source), limit, self.rng))
        metric, given = self.model.metric, self.model.metric_params
        params = fit_metric_params(metric, given, source.own)
        embedding = Embedding.fit(Space(source.own, metric, params), drawn)

        def locate(parts: Parts, rows: IndexArray) -> Coordinates:
            own = embedding.transform(Space(parts.own, metric, params), rows)
            shared = None if parts.shared is None else parts.shared[rows]
            return Coordinates(own, self._on_shared(shared, len(rows)))

        paired = np.flatnonzero((self.pairs >= 0) & (self.pool.counts > 0))
        paired = self.rng.permutation(paired)[:limit]
        sides = locate(source, drawn), self._locate(self.pool.sample)
        ends = locate(source, self.pairs[paired]), self._locate(paired)
        start = self._best_start(*sides) if not len(paired) else 0.0
        keypoints = align_pairs(ends[0].own, ends[1].own)
        coupling = couple(*sides, keypoints, self.fuse, start)

        partners = self.pairs[self.pool.sample]
        values = coupling.transport(probabilities[drawn], sides[1])
        values = np.where(partners >= 0, probabilities[partners], values)
        precision = min(precision, self._held_out_recall(sides, ends))
        rows = np.arange(self.positives.own.shape[0])
        return values, precision, coupling.carry(locate(self.positives, rows))

    def _best_start(self, source: Coordinates, pool: Coordinates) -> FloatArray | float:
        """With nothing else to go by, keep the best of some random alignments."""
        if self.shared is not None:
            return 0.0
        source, pool = (side.take(slice(_ROWS_PER_START)) for side in (source, pool))
        shape = self.model.n_init, source.own.shape[1], pool.own.shape[1]
        tasks = (
            (source, pool, np.zeros_like(start), self.fuse, start)
            for start in self.rng.normal(size=shape)
        )
        couplings = Workers(couple, self.model.n_jobs).map(tasks)
        shown = tqdm(couplings, "Couplings", shape[0], disable=not self.model.verbose)
        best: Coupling = min(shown, key=lambda coupling: coupling.objective)
        return best.alignment

    def _held_out_recall(
        self,
        sides: tuple[Coordinates, Coordinates],
        ends: tuple[Coordinates, Coordinates],
    ) -> float:
        """Return how often a held-out pair's source row leads to its pool row.

        Every pair so tests the coupling, though few of them are positives. One row is
        a rougher guide than all of P, so it may name about twice as many rows as k.
        The hits that this gives by chance are taken off.
        """
        prior, n_rows = self.model.prior, len(self.pool.sample)
        share = 1 - (1 - prior) ** 2
        n_pairs, n_hits = len(ends[0].own), 0
        folds = np.arange(n_pairs) % _N_FOLDS
        source, pool = (side.take(slice(_ROWS_PER_START)) for side in sides)
        for fold in np.unique(folds):
            keypoints = align_pairs(*(end.own[folds != fold] for end in ends))
            coupling = couple(source, pool, keypoints, self.fuse)
            of_source, of_pool = (end.take(folds == fold) for end in ends)
            carried = coupling.carry(of_source)
            to_partner = np.sum(carried * np.hstack(of_pool), axis=1, keepdims=True)
            ranks = np.sum(carried @ np.hstack(sides[1]).T >= to_partner, axis=1)
            n_hits += np.sum(ranks <= share * n_rows)
        return prior + (1 - prior) * over_chance(
            (n_hits + share) / (n_pairs + 1), share
        )

    def _smooth(self, values: FloatArray) -> FloatArray:
        """Predict the sample's values from its own columns, relative to their mean."""
        values = values / (values.mean() or 1)
        rows = self.pool.space.keep(self.pool.sample)
        variance = self.pool.unit**2 / 2 / rows.shape[1]
        linear = Ridge(_RIDGE * variance).fit(rows, values).predict(rows)
        local = diffuse(self.graph.walk, values, _SMOOTHING_STEPS)
        return np.maximum((linear + local) / 2, _OWN_FLOOR)

    @cached_property
    def _own_embedding(self) -> Embedding:
        return Embedding.fit(self.pool.space, self.pool.sample)

    @cached_property
    def _shared_embedding(self) -> Embedding | None:
        if self.shared is None:
            return None
        return Embedding.fit(Space(self.shared, "euclidean", {}), self.pool.sample)

    def _on_shared(self, shared: Matrix | None, n_rows: int) -> FloatArray:
        if self._shared_embedding is None:
            return np.zeros((n_rows, 0))
        space = Space(shared, "euclidean", {})
        return self._shared_embedding.transform(space, np.arange(n_rows))

    def _locate(self, rows: IndexArray) -> Coordinates:
        own = self._own_embedding.transform(self.pool.space, rows)
        shared = None if self.shared is None else self.shared[rows]
        return Coordinates(own, self._on_shared(shared, len(rows)))


def _all_columns(parts: Parts) -> Matrix:
    if parts.shared is None or parts.shared is parts.own:
        return parts.own
    if any(map(sparse.issparse, parts)):
        return sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")
    return np.hstack([parts.own, parts.shared])
