"""Compare WassersteinRBM with a tuned BernoulliRBM on small binarised MNIST.

As in Montavon, Müller and Cuturi (2016), the data are the 0s, at 14 x 14 pixels.
"""

import copy
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn.neural_network import BernoulliRBM

from experiments.common import Case, Options, Part, Picture, Record, grid
from experiments.models import histograms
from experiments.models.histograms import Array
from skpuot.generative import WassersteinRBM
from skpuot.plot import ComponentsDisplay
from skpuot.solvers import partial_wasserstein

SIDE, N_HIDDEN, NOISE, PATCH = 14, 64, 0.1, 3
# BernoulliRBM's learning rates and batch sizes, each judged after all these epochs.
GRID = list(itertools.product((0.003, 0.01, 0.03), (50, 200)))
EPOCHS = (100, 300, 1000)
PEER = "BernoulliRBM, tuned"
OURS = {
    "WassersteinRBM": {},
    "WassersteinRBM, likelihood only": {"likelihood_weight": 100.0},
}


def small_zeros(sizes: tuple[int, int, int]) -> list[Array]:
    """Training, validation and test images; a pixel is 1 above its training mean."""
    images = histograms.digits_by_class(sum(sizes))[0]
    X = images.reshape(-1, SIDE, 2, SIDE, 2).mean(axis=(2, 4)).reshape(len(images), -1)
    X = np.random.default_rng(0).permutation(X)
    return np.split(1.0 * (X[: sizes[0]].mean(axis=0) < X), np.cumsum(sizes[:2]))


def distance(samples: Array, X: Array) -> float:
    """The exact Wasserstein distance under the Hamming cost."""
    cost = samples @ (1 - X).T + (1 - samples) @ X.T
    a, b = (np.full(size, 1 / size) for size in cost.shape)
    return partial_wasserstein(a, b, cost, mass=1.0).cost


def with_our_sampler(peer: BernoulliRBM, train: Array) -> WassersteinRBM:
    """Hold the peer's weights, so that every model is sampled by the same code.

    Its chains start at training rows, which can only help it if it mixes slowly.
    """
    model = WassersteinRBM(N_HIDDEN, random_state=0).partial_fit(train[:2])
    for name in "components_", "intercept_hidden_", "intercept_visible_":
        setattr(model, name, copy.copy(getattr(peer, name)))
    model.chains_ = train[: model.batch_size]
    return model


def best_epoch(
    rate: float,
    batch: int,
    epochs: Sequence[int],
    seed: int,
    train: Array,
    valid: Array,
) -> tuple[float, str, WassersteinRBM]:
    peer = BernoulliRBM(
        N_HIDDEN, learning_rate=rate, batch_size=batch, random_state=seed
    )
    trials = []
    for epoch in range(1, max(epochs) + 1):
        for start in range(0, len(train), batch):
            peer.partial_fit(train[start : start + batch])
        if epoch in epochs:
            model = with_our_sampler(peer, train)
            setting = f"learning_rate={rate}, batch_size={batch}, n_iter={epoch}"
            trials.append((-model.score(valid), setting, model))
    return min(trials, key=lambda trial: trial[0])


def judge(model: WassersteinRBM, test: Array) -> dict[str, float]:
    """Distances and errors in bits an image; an error is that of the rounded guess."""
    rng = np.random.default_rng(0)
    offsets = np.arange(SIDE) - rng.integers(SIDE - PATCH + 1, size=(2, len(test), 1))
    rows, columns = (offsets >= 0) & (offsets < PATCH)
    is_hidden = (rows[:, :, None] & columns[:, None, :]).reshape(test.shape)
    completed = model.complete(np.where(is_hidden, np.nan, test))
    denoised = model.denoise(abs(test - (rng.random(test.shape) < NOISE)), noise=NOISE)
    samples = model.sample(len(test))
    means = samples.mean(axis=0)
    return {
        "distance": distance(samples, test),
        "spread": 2 * means @ (1 - means),
        "completion": abs(completed.round() - test).sum(axis=1).mean(),
        "denoising": abs(denoised.round() - test).sum(axis=1).mean(),
    }


def tuned_peers(
    train: Array, valid: Array, quick: bool, n_draws: int
) -> list[WassersteinRBM]:
    """For each seed, a BernoulliRBM with the settings that were best for the first."""
    settings, epochs = (GRID[:1], [2]) if quick else (GRID, EPOCHS)
    trials = {each: best_epoch(*each, epochs, 0, train, valid) for each in settings}
    best = min(trials, key=lambda each: trials[each][0])
    print("Best BernoulliRBM:", trials[best][1])
    repeats = [best_epoch(*best, epochs, k, train, valid) for k in range(1, n_draws)]
    return [trial[2] for trial in (trials[best], *repeats)]


def measure(name: str, quick: bool, n_draws: int) -> Iterator[Record | Picture]:
    train, valid, test = small_zeros((200, 50, 50) if quick else (2000, 500, 1000))
    if name == PEER:
        models = tuned_peers(train, valid, quick, n_draws)
    else:
        settings = OURS[name] | ({"max_iter": 2} if quick else {})
        models = [
            WassersteinRBM(N_HIDDEN, random_state=seed, **settings).fit(train)
            for seed in range(n_draws)
        ]
    yield pd.DataFrame([judge(model, test) for model in models]).mean().to_dict()
    if name == "WassersteinRBM":
        images, labels = [test[:12], models[0].sample(12)], ["Data", "Samples"]
        display = ComponentsDisplay(images, support=(SIDE, SIDE), labels=labels).plot()
        yield Picture("rbm", display.figure_, dpi=70)


def cases(options: Options) -> list[Case]:
    sizes = options.quick, options.draws
    return grid(*sizes, is_peer=True, model=[PEER]) + grid(*sizes, model=OURS)


PAGE = "docs/results/features.md"
PARTS = {"rbm": Part(measure, cases, draws=3)}
