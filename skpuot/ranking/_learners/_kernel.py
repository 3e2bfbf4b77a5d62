"""Learners on distances, whose held-out scores need no refit."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from sklearn.utils.extmath import row_norms

from skpuot._storage import stored
from skpuot._utils import BoolArray, FloatArray, IndexArray, Matrix, row_blocks
from skpuot.ranking._rows import TrainingSet, Views

_GAMMA = 2.0
_NUGGET = 1e-5
_DENSE_SHARE = 0.1
_MAX_UNLABELED = 4_000
# Among documents, landmarks are dear and the ridge does most of the work.
_MAX_TEXT_LANDMARKS = 200
# Rows times landmarks. In a larger sample the other learners matter more.
_MAX_ENTRIES = 1_150_000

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

    def __call__(self, views: Views) -> FloatArray:
        # The second round's model has the landmarks of the first.
        if (key := id(self.landmarks)) not in views.kernels:
            points = views.given, views.ranked
            views.kernels[key] = [*map(gaussian, points, self.landmarks, [_GAMMA] * 2)]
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


class KernelRidge:
    """Ridge regression on landmarks, with held-out scores in closed form.

    A row is left out with the others of its fold, or alone if its fold is -1.
    After one factorisation, a new target costs a few products.
    """

    def __init__(
        self,
        to_landmarks: FloatArray,
        between: FloatArray,
        weights: FloatArray,
        folds: IndexArray,
    ) -> None:
        scaled = to_landmarks * np.sqrt(weights)[:, None]
        normal = scaled.T @ scaled + between + _NUGGET * np.eye(len(between))
        self._factor = cholesky(normal, lower=True)
        self._basis = solve_triangular(self._factor, to_landmarks.T, lower=True).T
        self._weights = weights
        self._leverage = weights * np.einsum("ij,ij->i", self._basis, self._basis)

        self._blocks = []
        for fold in np.unique(folds[folds >= 0]):
            rows = np.flatnonzero(folds == fold)
            scaled = self._basis[rows] * np.sqrt(weights[rows])[:, None]
            rest = cho_factor(np.eye(len(rows)) - scaled @ scaled.T)
            self._blocks.append((rows, rest))

    def held_out(self, target: FloatArray, reference: FloatArray) -> FloatArray:
        """Score each row by the model fitted without it.

        Leaving out some of few positives lowers every score. So each model is shifted
        back to the full model's mean over the rows weighted by `reference`.
        """
        basis, weighted = self._basis, self._weights * target
        moments, mean = weighted @ basis, reference @ basis / reference.sum()
        residual = target - basis @ moments
        unseen = residual / (1 - self._leverage)
        pull = (basis @ mean) * self._weights
        scores = target - unseen + pull * unseen
        for rows, rest in self._blocks:
            root = np.sqrt(self._weights[rows])
            unseen = cho_solve(rest, root * residual[rows]) / root
            scores[rows] = target[rows] - unseen + pull[rows] @ unseen
        return scores

    def coefficients(self, target: FloatArray) -> FloatArray:
        """Return the weight of each landmark's kernel in the full model."""
        moments = (self._weights * target) @ self._basis
        return solve_triangular(self._factor, moments, lower=True, trans="T")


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

        size = _MAX_ENTRIES // len(self.rows)
        size = min(size, _MAX_TEXT_LANDMARKS) if views.scaling.is_text else size
        # Up to half the landmarks go to the positives, however rare they are.
        is_first = sample.positive[self.rows] > 0
        is_first &= is_first.cumsum() <= size // 2
        chosen = np.lexsort([self.rows, ~is_first])[:size]
        self._landmarks = self._points(self.rows[chosen])
        self._kernel = _kernel(self._points(self.rows), self._landmarks)
        self._between = self._kernel[chosen]

    def ridge(self, weights: FloatArray) -> KernelRidge:
        """Factorise for these weights of `rows`."""
        return KernelRidge(self._kernel, self._between, weights, self._folds)

    def held_out(self, ridge: KernelRidge, target: FloatArray) -> FloatArray:
        """Return the held-out scores of `rows`."""
        return ridge.held_out(target, self._reference)

    def fit(
        self, ridge: KernelRidge, target: FloatArray
    ) -> tuple[KernelModel, FloatArray]:
        """Return the model, and the sample's held-out scores."""
        slopes, scores = ridge.coefficients(target), np.empty(len(self._views))
        scores[self.rows] = self.held_out(ridge, target)
        for block in row_blocks(len(self._rest), 16 * len(slopes), max_mib=4):
            rows = self._rest[block]
            scores[rows] = _kernel(self._points(rows), self._landmarks) @ slopes
        return KernelModel(self._landmarks, slopes), scores

    def _points(self, rows: IndexArray) -> Points:
        return self._views.given[rows], self._views.ranked[rows]
