"""Time and memory of the decompositions on MNIST, at n and 10 n digits.

Each model is fitted in a fresh process, whose peak resident memory is reported. Growth
is the ratio of the two CPU times. The peers are scikit-learn's PCA and KL-NMF.
"""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import NMF, PCA

from experiments.common import timed, with_peak_memory
from skpuot.datasets import fetch_mnist
from skpuot.decomposition import WassersteinDictionaryLearning, WassersteinPCA

IMAGE = (28, 28)
MODELS = {
    "PCA, geodesic": (WassersteinPCA(IMAGE, random_state=0), PCA(2)),
    "PCA, tangent": (WassersteinPCA(IMAGE, method="tangent", random_state=0), PCA(2)),
    "Dictionary, 10 atoms": (
        WassersteinDictionaryLearning(IMAGE, n_components=10, random_state=0),
        NMF(10, solver="mu", beta_loss=1, max_iter=1000, random_state=0),
    ),
}


def seconds(model: BaseEstimator, X: np.ndarray) -> float:
    return timed(lambda: clone(model).fit(X))[1]


def time_fits(name: str, X: np.ndarray) -> dict[str, object]:
    model, peer = MODELS[name]
    # Loads the compiled code.
    clone(model).set_params(n_components=1, tol=1.0).fit(X[:2])
    small, large = seconds(model, X[: len(X) // 10]), seconds(model, X)
    return {
        "model": name,
        "digits": len(X),
        "seconds_for_a_tenth": small,
        "seconds": large,
        "growth": large / small,
        "times_euclidean_peer": large / seconds(peer, X),
    }


def run(quick: bool = False) -> pd.DataFrame:
    X = fetch_mnist().data[: 30 if quick else 1000]
    names = ["PCA, tangent"] if quick else MODELS
    return pd.DataFrame([with_peak_memory(time_fits, name, X) for name in names])
