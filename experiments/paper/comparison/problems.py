"""The seven same-space tasks of the paper, and five data sets kept out of tuning."""

from dataclasses import replace
from functools import cache

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.preprocessing import minmax_scale

from experiments.paper.new_rows import draw_twice
from experiments.tasks import DOMAINS, UCI_AND_MNIST, Draw, Floats, Labels, Source, load
from skpuot.datasets import make_pu

SEVEN = {task.name: task for task in UCI_AND_MNIST if not task.colored}
# "Many" positives, the size of U, and the prior. Two sets are too small for 400 / 800.
OTHERS = {
    "digits": (400, 800, 0.4),
    "cancer": (100, 300, 0.35),
    "diabetes": (100, 300, 0.4),
    "SURF": (400, 800, 0.5),
    "ResNet-50": (400, 800, 0.3),
}
FEW = 20


@cache
def _load_other(name: str) -> tuple[Floats, Labels]:
    """The rows, and whether each is positive."""
    if name == "digits":
        X, y = load_digits(return_X_y=True)
        return minmax_scale(X), y >= 5
    if name == "cancer":
        X, y = load_breast_cancer(return_X_y=True)
        return minmax_scale(X), y == 0
    if name == "diabetes":
        X, y = load_diabetes(return_X_y=True)
        return minmax_scale(X), y > np.median(y)
    features = {"SURF": "surf", "ResNet-50": "resnet50"}[name]
    X, y, _ = zip(
        *(load(Source(features, domain, pca=False)) for domain in DOMAINS), strict=True
    )
    return np.vstack(X), np.concatenate(y) <= 5


def draw(name: str, size: str, seed: int) -> Draw:
    """Draw a task with "many" or "few" labeled positives."""
    if name in SEVEN:
        task = SEVEN[name] if size == "many" else replace(SEVEN[name], n_positive=FEW)
        return task.draw(seed)
    many, n_unlabeled, prior = OTHERS[name]
    X, y, truth = make_pu(
        *_load_other(name),
        positive=True,
        n_positive=many if size == "many" else FEW,
        n_unlabeled=n_unlabeled,
        prior=prior,
        random_state=seed,
    )
    return Draw(X[y == 1], X[y == 0], truth[y == 0], prior)


def draw_with_wrong_labels(name: str, share: float, seed: int) -> tuple[Draw, Draw]:
    """One draw twice: clean, and with a share of P replaced by unseen negatives."""
    clean, spare = draw_twice(SEVEN[name], seed)
    wrong = spare.unlabeled[spare.y_true == 0][: round(share * len(clean.positives))]
    positives = np.vstack([wrong, clean.positives[len(wrong) :]])
    return clean, replace(clean, positives=positives)
