"""What a user would try instead: classifiers of P against U.

Three of them need ``pip install ".[experiments]"``.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from experiments.field.nnpu import NonNegativePU
from experiments.field.suites import Draw, Rows


def make_encoder(X: Rows) -> BaseEstimator:
    """One-hot categories, and standardised numbers with the median in their gaps."""
    if sparse.issparse(X):
        return FunctionTransformer()
    return make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )


@dataclass(eq=False)
class DownsampledForest(ClassifierMixin, BaseEstimator):
    """Balanced trees, each on a bootstrap of P and `ratio` times as many rows of U."""

    n_trees: int
    ratio: int
    min_samples_leaf: int
    random_state: int

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        rng = np.random.RandomState(self.random_state)
        X = X.astype(np.float32)
        P, U = np.flatnonzero(y == 1), np.flatnonzero(y == 0)
        self.trees_, self.classes_ = [], np.array([0, 1])
        totals, votes = np.zeros((len(y), 2)), np.zeros((len(y), 1))
        for _ in range(self.n_trees):
            # More rows than U has would leave almost none out of bag.
            n_unlabeled = min(self.ratio * len(P), len(U))
            bag = np.r_[rng.choice(P, len(P)), rng.choice(U, n_unlabeled)]
            tree = DecisionTreeClassifier(
                max_features="sqrt",
                min_samples_leaf=self.min_samples_leaf,
                class_weight="balanced",
                random_state=rng,
            )
            self.trees_.append(tree.fit(X[bag], y[bag]))
            is_out = np.bincount(bag, minlength=len(y))[:, None] == 0
            totals += is_out * tree.predict_proba(X)
            votes += is_out
        self.oob_decision_function_ = totals / votes
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        X = X.astype(np.float32)
        return sum(tree.predict_proba(X) for tree in self.trees_) / self.n_trees


def forest(suite: str, draw: Draw, seed: int) -> BaseEstimator:
    if suite in ("screening", "species"):
        return DownsampledForest(200, ratio=1, min_samples_leaf=1, random_state=seed)
    return DownsampledForest(100, ratio=10, min_samples_leaf=3, random_state=seed)


def logistic(suite: str, draw: Draw, seed: int) -> BaseEstimator:
    C = 1.0 if suite == "screening" else 0.1
    return LogisticRegression(C=C, class_weight="balanced", max_iter=1000)


def lightgbm(suite: str, draw: Draw, seed: int) -> BaseEstimator:
    from lightgbm import LGBMClassifier

    return LGBMClassifier(
        n_estimators=150,
        learning_rate=0.05,
        num_leaves=8,
        min_child_samples=40,
        colsample_bytree=0.5,
        reg_lambda=10,
        random_state=seed,
        n_jobs=1,
        verbose=-1,
    )


def bagging(suite: str, draw: Draw, seed: int) -> BaseEstimator:
    """pulearn's bagging: each learner sees all of P, and as many rows of U."""
    from pulearn import BaggingPuClassifier

    learner = {
        "screening": LogisticRegression(),
        "species": DecisionTreeClassifier(max_features="sqrt"),
    }.get(suite, DecisionTreeClassifier())
    return BaggingPuClassifier(
        learner,
        n_estimators=100,
        max_samples=int(min(draw.y.sum(), (draw.y == 0).sum())),
        oob_score=suite != "species",
        random_state=seed,
    )


def nnpu(suite: str, draw: Draw, seed: int) -> BaseEstimator:
    """It needs a prior, and is told the true one: for a species, the survey's."""
    prior = draw.y_test.mean() if suite == "species" else draw.prior
    return NonNegativePU(prior, random_state=seed)


def maxent(suite: str, draw: Draw, seed: int) -> BaseEstimator:
    """elapid's Maxent with its defaults. It takes the raw frame."""
    from elapid import MaxentModel

    return MaxentModel(n_cpus=1, random_state=seed)


PEERS = {
    peer.__name__: peer for peer in (forest, logistic, lightgbm, bagging, nnpu, maxent)
}


def peer_scores(name: str, suite: str, draw: Draw, seed: int) -> np.ndarray:
    """Score a species' survey, or else each row of X by models that did not see it."""
    model = PEERS[name](suite, draw, seed)
    if name == "maxent":
        return model.fit(draw.X, draw.y).predict(draw.X_test)
    encoder = make_encoder(draw.X)
    X = encoder.fit_transform(draw.X)
    method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    if suite == "species":
        scores = getattr(model.fit(X, draw.y), method)(encoder.transform(draw.X_test))
    elif name in ("forest", "bagging"):
        scores = model.fit(X, draw.y).oob_decision_function_
    else:
        scores = cross_val_predict(model, X, draw.y, cv=5, method=method)
    return scores if scores.ndim == 1 else scores[:, 1]
