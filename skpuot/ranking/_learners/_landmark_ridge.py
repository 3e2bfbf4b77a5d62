"""Kernel ridge regression on landmarks, with held-out scores in closed form.

The `KernelRidge` of scikit-learn keeps every row as a landmark, takes cubic time in the
rows, and must be fitted again for each fold and each target.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular

from skpuot._utils import FloatArray, IndexArray

_NUGGET = 1e-5


class LandmarkRidge:
    """After one factorisation, a new target costs a few products.

    A row is left out with the others of its fold, or alone if its fold is -1. Its
    `own` landmark is left out with it, unless that is -1.

    Leaving out some of few positives lowers every score. So each model is shifted back
    to the full model's mean over the rows weighted by `reference`.
    """

    def __init__(
        self,
        to_landmarks: FloatArray,
        between: FloatArray,
        weights: FloatArray,
        folds: IndexArray,
        own: IndexArray,
        reference: FloatArray,
    ) -> None:
        self._to_landmarks, self._weights = to_landmarks, weights
        scaled, eye = to_landmarks * np.sqrt(weights)[:, None], np.eye(len(between))
        normal = scaled.T @ scaled + between + _NUGGET * eye
        self._whitening = solve_triangular(cholesky(normal), eye)
        basis = to_landmarks @ self._whitening
        mean = reference @ basis / reference.sum()

        # In this basis, dropping a landmark projects one direction away. What the mean
        # loses by that is `_lost`.
        self._lost = np.zeros_like(basis)
        rows = np.flatnonzero((folds < 0) & (own >= 0))
        alone = self._whitening[own[rows]]
        alone /= np.linalg.norm(alone, axis=1, keepdims=True)
        basis[rows] -= np.vecdot(basis[rows], alone)[:, None] * alone
        self._lost[rows] = (alone @ mean)[:, None] * alone
        self._blocks = []
        for fold in np.unique(folds[folds >= 0]):
            rows = np.flatnonzero(folds == fold)
            dropped = np.linalg.qr(self._whitening[np.setdiff1d(own[rows], -1)].T).Q
            basis[rows] -= basis[rows] @ dropped @ dropped.T
            self._lost[rows] = dropped @ (mean @ dropped)
            scaled = basis[rows] * np.sqrt(weights[rows])[:, None]
            self._blocks.append((rows, scaled, cho_factor(eye - scaled.T @ scaled)))
        self._basis, self._pull = basis, weights * (basis @ mean)
        self._leverage = weights * np.vecdot(basis, basis)

    def held_out(self, target: FloatArray) -> FloatArray:
        """Score each row by the model fitted without it."""
        moments = self._moments(target)
        residual = target - self._basis @ moments
        unseen = residual / (1 - self._leverage)
        shift = self._pull * unseen
        for rows, scaled, rest in self._blocks:
            moved = cho_solve(rest, (np.sqrt(self._weights) * residual)[rows] @ scaled)
            unseen[rows] = residual[rows] + self._basis[rows] @ moved
            shift[rows] = self._pull[rows] @ unseen[rows]
        return target - unseen + shift + self._lost @ moments

    def coefficients(self, target: FloatArray) -> FloatArray:
        """Return the weight of each landmark's kernel in the full model."""
        return self._whitening @ self._moments(target)

    def _moments(self, target: FloatArray) -> FloatArray:
        return (self._weights * target) @ self._to_landmarks @ self._whitening
