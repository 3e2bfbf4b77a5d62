"""Compare the Wasserstein dictionary with NMF on mixtures of three jittered bumps."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.base import BaseEstimator
from sklearn.decomposition import NMF

from experiments.common import (
    make_parser,
    run_cases,
)
from experiments.models import histograms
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


def measure(name: str, jitter: int, seed: int) -> tuple[dict[str, object], Array]:
    """Return the errors of one fit, and its atoms in the order of the true ones."""
    X, truth = jittered_mixtures(400, jitter, seed)
    train, test = np.split(X, 2)
    model = models(seed)[name].fit(train)
    rebuilt = model.inverse_transform(model.transform(test))
    atoms = model.components_ / model.components_.sum(axis=1, keepdims=True)
    distances = pairwise_wasserstein(truth, atoms, support=LINE)
    pairs = linear_sum_assignment(distances)
    return {
        "jitter": jitter,
        "model": name,
        "held-out_error": mean_distance(test, rebuilt, LINE),
        "atom_error": distances[pairs].mean(),
        "atom_overlap": np.minimum(truth, atoms[pairs[1]]).sum(axis=1).mean(),
    }, atoms[pairs[1]]


def main(arguments: Sequence[str] | None = None) -> None:
    options = make_parser("dictionary", __doc__).parse_args(arguments)
    quick, names = options.quick, list(models(0))
    cases = [
        (name, jitter, seed)
        for jitter in JITTERS[quick:]
        for name in names
        for seed in range(1 if quick else 5)
    ]
    fits = run_cases(measure, cases, options.n_jobs)
    errors = pd.DataFrame([row for row, _ in fits])
    results = errors.groupby(["jitter", "model"], sort=False).mean().reset_index()
    histograms.publish("dictionary", results, quick=quick)

    X, truth = jittered_mixtures(400, JITTERS[-1], seed=0)
    panels = {"Three rows": X[:3], "True atoms": truth} | {
        name.replace(", ", ",\n"): fits[cases.index((name, JITTERS[-1], 0))][1]
        for name in names
    }
    display = ComponentsDisplay(list(panels.values()), labels=list(panels)).plot()
    display.figure_.set_size_inches(8, 7)
    histograms.save_figure(display.figure_, "dictionary", quick=quick)
