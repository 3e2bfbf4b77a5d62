"""nnPU (Kiryo, Niu, du Plessis and Sugiyama, 2017), in NumPy to spare us PyTorch."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin

Weights = list[np.ndarray]
BATCH_SIZE = 512


@dataclass(eq=False)
class NonNegativePU(ClassifierMixin, BaseEstimator):
    """One hidden layer, trained by Adam on the non-negative PU risk.

    The loss is logistic: with rare positives the paper's sigmoid loss ranks far worse.
    Each step sees all of P and a batch of U. `prior` is the share of positives in U.
    """

    prior: float
    _: KW_ONLY
    n_hidden: int = 64
    n_steps: int = 300
    learning_rate: float = 1e-2
    weight_decay: float = 1e-3
    random_state: int | None = None

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        rng, X = np.random.default_rng(self.random_state), X.astype(np.float32)
        P, U = np.flatnonzero(y == 1), np.flatnonzero(y == 0)
        shapes = (X.shape[1], self.n_hidden), (self.n_hidden,), (self.n_hidden,), (1,)
        weights = [np.float32(rng.uniform(-1, 1, s) / s[0] ** 0.5) for s in shapes]
        weights[-1][:] = np.log(self.prior)
        means, squares = ([np.zeros_like(w) for w in weights] for _ in range(2))
        for step in range(1, self.n_steps + 1):
            rows = np.r_[P, rng.choice(U, BATCH_SIZE)]
            gradients = risk_gradient(weights, X[rows], len(P), self.prior)
            rate = self.learning_rate * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
            for w, g, mean, square in zip(
                weights, gradients, means, squares, strict=True
            ):
                g += self.weight_decay * w
                mean += 0.1 * (g - mean)
                square += 0.001 * (g * g - square)
                w -= rate * mean / (np.sqrt(square) + 1e-8)
        self.weights_, self.classes_ = weights, np.array([0, 1])
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return forward(self.weights_, X)[1]

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (self.decision_function(X) > 0).astype(int)


def forward(weights: Weights, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hidden layer, and the scores."""
    hidden = np.maximum(X @ weights[0] + weights[1], 0)
    return hidden, hidden @ weights[2] + weights[3]


def risk_gradient(weights: Weights, X: np.ndarray, n_p: int, prior: float) -> Weights:
    """The gradient of the risk on a batch whose first `n_p` rows are P.

    Where the negatives' estimated risk is below zero, the step raises that instead.
    """
    hidden, scores = forward(weights, X)
    in_positives = np.where(np.arange(len(scores)) < n_p, prior / n_p, 0)
    in_negatives = np.where(in_positives, -in_positives, 1 / (len(scores) - n_p))
    chances = expit(scores)
    slopes = in_negatives * chances
    if in_negatives @ np.logaddexp(0, scores) < 0:
        slopes = -slopes
    else:
        slopes += in_positives * (chances - 1)
    slopes = slopes.astype(scores.dtype)
    back = np.outer(slopes, weights[2]) * (hidden > 0)
    return [X.T @ back, back.sum(axis=0), slopes @ hidden, slopes.sum(keepdims=True)]
