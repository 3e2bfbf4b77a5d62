"""Time and memory of the decompositions on MNIST, at n and 10 n digits.

Each model is fitted in a fresh process, whose whole resident memory is watched. Growth
is the ratio of the two CPU times. The peers are scikit-learn's PCA and KL-NMF.
"""

import os
import time
from concurrent.futures import ProcessPoolExecutor, wait
from multiprocessing import get_context

import numpy as np
import pandas as pd
import psutil
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import NMF, PCA
from threadpoolctl import threadpool_limits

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
    start = time.process_time()
    clone(model).fit(X)
    return time.process_time() - start


@threadpool_limits.wrap(limits=1)
def time_fits(name: str, X: np.ndarray) -> dict[str, float]:
    model, peer = MODELS[name]
    # Loads the compiled code.
    clone(model).set_params(n_components=1, tol=1.0).fit(X[:2])
    small, large = seconds(model, X[: len(X) // 10]), seconds(model, X)
    return {
        "seconds_for_a_tenth": small,
        "seconds": large,
        "growth": large / small,
        "times_euclidean_peer": large / seconds(peer, X),
    }


def measure(name: str, X: np.ndarray) -> dict[str, object]:
    """Fit in a fresh process, and watch all of its resident memory."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        worker = psutil.Process(pool.submit(os.getpid).result())
        job, peak = pool.submit(time_fits, name, X), 0
        while not wait([job], timeout=0.02).done:
            peak = max(peak, worker.memory_info().rss)
        return {"model": name, "digits": len(X), **job.result(), "peak_gb": peak / 1e9}


def run(quick: bool = False) -> pd.DataFrame:
    X = fetch_mnist().data[: 30 if quick else 1000]
    names = ["PCA, tangent"] if quick else MODELS
    return pd.DataFrame([measure(name, X) for name in names])
