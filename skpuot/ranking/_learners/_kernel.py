"""Learners on distances, whose held-out scores need no refit."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from skpuot._storage import stored
from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    row_blocks,
    stack_rows,
)
from skpuot.ranking._learners._landmark_ridge import LandmarkRidge
from skpuot.ranking._rows import CROWD_SIZE, TrainingSet, Views, crowd_means

_GAMMA = 2.0
_DENSE_SHARE = 0.1
_MAX_UNLABELED = 4_000
# A large P gets more landmarks, as far as the kernel's matrix stays small.
_MIN_LANDMARKS, _SMALL_MATRIX = 160, 500_000

Points = tuple[Matrix, FloatArray]


def inner_products(rows: Matrix, others: Matrix) -> FloatArray:
    """Multiply densely where that is quicker: in common words, and in embeddings."""
    if not sparse.issparse(others):
        return rows @ others.T
    n_filled = np.bincount(others.indices, minlength=others.shape[1])
    is_common = n_filled > _DENSE_SHARE * others.shape[0]
    products = rows[:, is_common].toarray() @ others[:, is_common].toarray().T
    return products + (rows[:, ~is_common] @ others[:, ~is_common].T).toarray()


def gaussian(rows: Matrix, landmarks: Matrix, gamma: float) -> FloatArray:
    """Return `rbf_kernel`, without its checks and copies, which cost more than it."""
    exponent = _scaled_squares(rows, landmarks, -gamma)
    return np.exp(exponent, out=exponent)


def _scaled_squares(rows: Matrix, others: Matrix, factor: float) -> FloatArray:
    """Return the squared distances, times a factor."""
    of_rows, of_others = (factor * row_norms(x, squared=True) for x in (rows, others))
    if sparse.issparse(rows):
        squares = inner_products(rows, -2 * factor * others)
        squares += of_rows[:, None] + of_others
        return squares
    # The norms ride along in the product, which saves two passes over it.
    left = np.column_stack([rows, of_rows, np.ones(len(rows))])
    right = np.column_stack([-2 * factor * others, np.ones(len(others)), of_others])
    return left @ right.T


def _kernel(rows: Points, landmarks: Points) -> FloatArray:
    """Return the mean of the views' Gaussian kernels, plus one for an intercept."""
    given, ranked = map(gaussian, rows, landmarks, [_GAMMA] * 2)
    given += ranked
    given /= 2
    given += 1
    return given


@stored("KernelModel")
@dataclass(frozen=True)
class KernelModel:
    """A weighted sum of kernels around the landmarks."""

    landmarks: Points
    coefficients: FloatArray
    gamma: float

    def __call__(self, views: Views) -> FloatArray:
        # The second round's model has the landmarks of the first.
        if (key := id(self.landmarks)) not in views.kernels:
            points = views.given, views.ranked
            gammas = [self.gamma] * 2
            views.kernels[key] = [*map(gaussian, points, self.landmarks, gammas)]
        given, ranked = (half @ self.coefficients for half in views.kernels[key])
        return (given + ranked) / 2 + self.coefficients.sum()


@stored("OneClassModel")
@dataclass(frozen=True)
class OneClassModel:
    """Minus a row's mean distance to the nearest quarter of the positives."""

    positives: FloatArray

    def __call__(
        self, views: Views, is_left_out: BoolArray | None = None
    ) -> FloatArray:
        rows = views.scaled.astype(np.float64)
        squares = _scaled_squares(rows, self.positives, 1)
        if is_left_out is not None:
            squares = np.where(is_left_out, squares.max(axis=1)[:, None], squares)
        squares.sort(axis=1)
        nearest = squares[:, : max(1, len(self.positives) // 4)]
        return -np.sqrt(nearest.clip(min=0)).mean(axis=1)


class KernelLearner:
    """The kernel on one sample, ready to learn any target."""

    def __init__(self, training: TrainingSet) -> None:
        sample, views, folds = training.sample, training.views, training.folds
        is_known = (sample.positive > 0) | (sample.refuted > 0)
        known, others = np.flatnonzero(is_known), np.flatnonzero(~is_known)
        self.rows = np.concatenate([known, others[:_MAX_UNLABELED]])
        self._rest, self._views = others[_MAX_UNLABELED:], views
        self._folds = np.where(folds.is_alone, -1, folds.of_row)[self.rows]
        self._reference = sample.negative[self.rows]

        # Up to half the landmarks are rows of P. Confirmed positives are rows of U, and
        # form the first crowds.
        of_p = np.flatnonzero(sample.in_p)
        n_landmarks = min(2 * len(of_p), _SMALL_MATRIX // len(self.rows))
        n_landmarks = max(n_landmarks, _MIN_LANDMARKS)
        of_p = of_p[: n_landmarks // 2]
        pool = np.flatnonzero(sample.pool)
        pool = pool[np.argsort(sample.confirmed[pool] == 0, kind="stable")]
        n_crowds = min(n_landmarks - len(of_p), len(pool) // CROWD_SIZE)
        pool, own = pool[: CROWD_SIZE * n_crowds], np.full(len(views), -1)
        # A landmark would tell a held-out positive from a new one.
        of_crowds = len(of_p) + np.arange(n_crowds).repeat(CROWD_SIZE)
        own[pool] = np.where(sample.confirmed[pool] > 0, of_crowds, -1)
        own[of_p] = np.arange(len(of_p))
        self._own = own[self.rows]
        self._landmarks = tuple(
            stack_rows([view[of_p], crowd_means(view[pool])])
            for view in (views.given, views.ranked)
        )
        self._kernel = _kernel(self._points(self.rows), self._landmarks)
        self._between = _kernel(self._landmarks, self._landmarks)

    def ridge(self, weights: FloatArray) -> LandmarkRidge:
        """Factorise for these weights of `rows`."""
        held_out = self._folds, self._own, self._reference
        return LandmarkRidge(self._kernel, self._between, weights, *held_out)

    def fit(
        self, ridge: LandmarkRidge, target: FloatArray
    ) -> tuple[KernelModel, FloatArray]:
        """Return the model, and the sample's held-out scores."""
        slopes, scores = ridge.coefficients(target), np.empty(len(self._views))
        scores[self.rows] = ridge.held_out(target)
        for block in row_blocks(len(self._rest), 16 * len(slopes), max_mib=4):
            rows = self._rest[block]
            scores[rows] = _kernel(self._points(rows), self._landmarks) @ slopes
        return KernelModel(self._landmarks, slopes, _GAMMA), scores

    def _points(self, rows: IndexArray) -> Points:
        return self._views.given[rows], self._views.ranked[rows]
