"""Compare Wasserstein PCA with PCA, and draw principal geodesics of MNIST digits."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.utils.parallel import Parallel, delayed

from experiments.common import (
    make_parser,
)
from experiments.models import histograms
from experiments.models.histograms import Array, mean_distance, moving_bumps
from skpuot.decomposition import WassersteinPCA
from skpuot.plot import ComponentsDisplay

IMAGE = (28, 28)


def compare(name: str, X: Array, support: tuple[int, ...]) -> dict[str, object]:
    """Fit two components on the first half of X, and rebuild the second."""
    train, test = np.array_split(X / X.sum(axis=1, keepdims=True), 2)
    models = {"ordinary": PCA(2, random_state=0)} | {
        method: WassersteinPCA(support, method=method, random_state=0)
        for method in ("tangent", "geodesic")
    }
    errors = {}
    for label, model in models.items():
        rebuilt = model.fit(train).inverse_transform(model.transform(test))
        errors[label] = mean_distance(test, rebuilt, support)
    return {"data": name, **errors, "ratio": errors["geodesic"] / errors["ordinary"]}


def first_geodesic(X: Array) -> Array:
    pca = WassersteinPCA(IMAGE, n_components=1, random_state=0)
    return pca.fit(X).sample_component()


def main(arguments: Sequence[str] | None = None) -> None:
    options = make_parser("geodesics", __doc__).parse_args(arguments)
    quick, parallel = options.quick, Parallel(options.n_jobs)
    size = 10 if quick else 400
    digits = histograms.digits_by_class(size)
    problems = [
        ("Bumps on 100 bins", moving_bumps(size, (100,), seed=0), (100,)),
        ("Bumps on 24 x 16 bins", moving_bumps(size, (24, 16), seed=0), (24, 16)),
        ("MNIST 2s", digits[2], IMAGE),
    ][: 1 if quick else None]
    results = pd.DataFrame(parallel(delayed(compare)(*each) for each in problems))
    histograms.publish("geodesics", results, quick=quick)

    groups = {} if quick else {str(digit): X for digit, X in enumerate(digits)}
    groups["2 and 4"] = np.vstack([digits[2], digits[4]])
    curves = parallel(delayed(first_geodesic)(X) for X in groups.values())
    display = ComponentsDisplay(curves, support=IMAGE, labels=list(groups)).plot()
    histograms.save_figure(display.figure_, "geodesics", quick=quick)
