"""Compare the Wasserstein dictionary with NMF on mixtures of three jittered bumps."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.base import BaseEstimator
from sklearn.decomposition import NMF

from experiments.common import Case, Options, Part, Picture, Record, grid
from experiments.models.histograms import Array, jittered_mixtures, mean_distance
from skpuot.decomposition import WassersteinDictionaryLearning
from skpuot.plot import ComponentsDisplay
from skpuot.solvers import pairwise_wasserstein

LINE = (100,)
JITTERS = (2, 5)


def models(seed: int) -> dict[str, BaseEstimator]:
    ours = {"support": LINE, "n_components": 3, "random_state": seed}
    theirs = {"n_components": 3, "max_iter": 5000, "random_state": seed}
    return {
        "Wasserstein": WassersteinDictionaryLearning(**ours),
        "Wasserstein, debias=False": WassersteinDictionaryLearning(
            debias=False, **ours
        ),
        "NMF, Kullback-Leibler": NMF(solver="mu", beta_loss=1, **theirs),
        "NMF, Frobenius": NMF(**theirs),
    }


def fit(name: str, jitter: int, seed: int) -> tuple[dict[str, object], Array]:
    """Return the errors of one fit, and its atoms in the order of the true ones."""
    X, truth = jittered_mixtures(400, jitter, seed)
    train, test = np.split(X, 2)
    model = models(seed)[name].fit(train)
    rebuilt = model.inverse_transform(model.transform(test))
    atoms = model.components_ / model.components_.sum(axis=1, keepdims=True)
    distances = pairwise_wasserstein(truth, atoms, support=LINE)
    pairs = linear_sum_assignment(distances)
    return {
        "held-out_error": mean_distance(test, rebuilt, LINE),
        "atom_error": distances[pairs].mean(),
        "atom_overlap": np.minimum(truth, atoms[pairs[1]]).sum(axis=1).mean(),
    }, atoms[pairs[1]]


def measure(jitter: int, n_draws: int) -> Iterator[Record | Picture]:
    """Each model's mean errors, and at the largest jitter its first draw's atoms."""
    X, truth = jittered_mixtures(400, jitter, seed=0)
    panels = {"Three rows": X[:3], "True atoms": truth}
    for name in models(0):
        fits = [fit(name, jitter, seed) for seed in range(n_draws)]
        yield {"model": name, **pd.DataFrame([errors for errors, _ in fits]).mean()}
        panels[name.replace(", ", ",\n")] = fits[0][1]
    if jitter == JITTERS[-1]:
        display = ComponentsDisplay(list(panels.values()), labels=list(panels)).plot()
        display.figure_.set_size_inches(8, 7)
        yield Picture("dictionary", display.figure_, dpi=70)


def cases(options: Options) -> list[Case]:
    return grid(options.draws, jitter=JITTERS[options.quick :])


PAGE = "docs/results/features.md"
PARTS = {"dictionary": Part(measure, cases, draws=5)}
