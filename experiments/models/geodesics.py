"""Compare Wasserstein PCA with PCA, and draw principal geodesics of MNIST digits."""

from collections.abc import Iterator

import numpy as np
from sklearn.decomposition import PCA

from experiments.common import Case, Options, Part, Picture, Record, grid
from experiments.models import histograms
from experiments.models.histograms import Array, mean_distance, moving_bumps
from skpuot.decomposition import WassersteinPCA
from skpuot.plot import ComponentsDisplay

IMAGE = (28, 28)
BUMPS = {"Bumps on 100 bins": (100,), "Bumps on 24 x 16 bins": (24, 16)}


def compare(X: Array, support: tuple[int, ...]) -> dict[str, float]:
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
    return errors


def first_geodesic(X: Array) -> Array:
    pca = WassersteinPCA(IMAGE, n_components=1, random_state=0)
    return pca.fit(X).sample_component()


def measure(data: str, size: int) -> Iterator[Record | Picture]:
    if data in BUMPS:
        yield compare(moving_bumps(size, BUMPS[data], seed=0), BUMPS[data])
        return
    digits = histograms.digits_by_class(size)
    yield compare(digits[2], IMAGE)
    groups = {str(digit): X for digit, X in enumerate(digits)}
    groups["2 and 4"] = np.vstack([digits[2], digits[4]])
    curves = [first_geodesic(X) for X in groups.values()]
    display = ComponentsDisplay(curves, support=IMAGE, labels=list(groups)).plot()
    yield Picture("geodesics", display.figure_, dpi=70)


def cases(options: Options) -> list[Case]:
    names = [*BUMPS, "MNIST 2s"]
    return grid(10, data=names[:1]) if options.quick else grid(400, data=names)


PAGE = "docs/results/features.md"
PARTS = {"geodesics": Part(measure, cases)}
