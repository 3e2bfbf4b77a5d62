"""Accuracy with Wasserstein features, against raw pixels and against TF-IDF.

Every classifier has scikit-learn's default settings unless its name says otherwise,
and none is tuned. The command also draws the pictures of the docs.
"""

from collections.abc import Iterator

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, normalize
from sklearn.svm import SVC, LinearSVC

from experiments.common import (
    Case,
    Options,
    Part,
    Picture,
    Results,
    Table,
    grid,
    table_of,
)
from experiments.models.texts import CORPORA, load_task
from skpuot.datasets import fetch_mnist
from skpuot.features import (
    LinearOTEmbedding,
    WassersteinFeatures,
    WordMoversFeatures,
    WordMoversNeighbors,
)
from skpuot.plot import BarycenterDisplay
from skpuot.solvers import mccann_interpolation

MAX_SHIFT = 4
Score = tuple[str, str, float]


def load_digits(size: int, shifted: bool) -> tuple[np.ndarray, np.ndarray]:
    """The first `size` training images and as many test images."""
    X, y = fetch_mnist(download_if_missing=False, return_X_y=True)
    rows = np.r_[:size, 60_000 : 60_000 + size]
    images = X[rows].reshape(-1, 28, 28) / 255
    if shifted:
        images = np.pad(images, [(0, 0), *2 * [(MAX_SHIFT, MAX_SHIFT)]])
        rng = np.random.default_rng(0)
        for image in images:
            shift = rng.integers(-MAX_SHIFT, MAX_SHIFT + 1, size=2)
            image[:] = np.roll(image, shift, axis=(0, 1))
    return images, y[rows]


def centre(images: np.ndarray) -> np.ndarray:
    middle = (np.array(images.shape[1:]) - 1) / 2
    shifts = [np.rint(middle - ndimage.center_of_mass(x)).astype(int) for x in images]
    return np.array(
        [np.roll(x, s, axis=(0, 1)) for x, s in zip(images, shifts, strict=True)]
    )


def score_digits(name: str, quick: bool) -> Iterator[Score]:
    size, n_references = (50, 2) if quick else (1000, 30)
    images, y = load_digits(size, shifted=name == "shifted MNIST")
    X, shape = images.reshape(len(y), -1), images.shape[1:]
    distances = WassersteinFeatures(
        shape, references="clusters", n_references=n_references, reg=4, random_state=0
    )
    # Distances to references are strongly correlated.
    whitened = make_pipeline(distances, PCA(whiten=True))
    embedding = LinearOTEmbedding(shape, n_points=8 if quick else 64, random_state=0)
    features = {
        "pixels": X,
        "pixels, centred": centre(images).reshape(X.shape),
        "WassersteinFeatures": whitened.fit(X[:size]).transform(X),
        "LinearOTEmbedding": make_pipeline(embedding, StandardScaler())
        .fit(X[:size])
        .transform(X),
    }
    models = {"logistic": LogisticRegression(max_iter=2000), "RBF SVM": SVC()}
    for kind, table in features.items():
        for label, model in models.items():
            model.fit(table[:size], y[:size])
            yield kind, label, model.score(table[size:], y[size:])


def score_texts(name: str, quick: bool) -> Iterator[Score]:
    train, test, vectors = load_task(name, *((40, 10) if quick else (1500, 500)))
    words = {"stop_words": "english", "token_pattern": r"\w+"}
    split = TfidfVectorizer(**words).build_analyzer()

    def mean_vectors(texts: pd.Series) -> np.ndarray:
        return normalize([sum(vectors[word] for word in split(x)) for x in texts])

    features = {
        "TF-IDF": TfidfVectorizer(**words),
        "mean vector": FunctionTransformer(mean_vectors),
        "WordMoversFeatures": make_pipeline(
            WordMoversFeatures(
                vectors,
                n_references=5 if quick else 100,
                stop_words="english",
                random_state=0,
            ),
            PCA(whiten=True),
        ),
    }
    models = {"5 neighbours": KNeighborsClassifier(), "linear SVM": LinearSVC()}
    for kind, transformer in features.items():
        seen = transformer.fit_transform(train["text"])
        fresh = transformer.transform(test["text"])
        for label, model in models.items():
            yield (
                kind,
                label,
                model.fit(seen, train["label"]).score(fresh, test["label"]),
            )

    # The vote of KNeighborsClassifier, without its graph of the training set.
    search = WordMoversNeighbors(vectors, stop_words="english").fit(train["text"])
    votes = pd.DataFrame(train["label"].to_numpy()[search.kneighbors(test["text"])[1]])
    is_right = votes.mode(axis=1)[0].to_numpy() == test["label"].to_numpy()
    yield "WordMoversNeighbors", "5 neighbours", is_right.mean()


def measure(name: str, quick: bool) -> pd.DataFrame:
    scores = (score_digits if "MNIST" in name else score_texts)(name, quick)
    return pd.DataFrame(scores, columns=["features", "classifier", "accuracy"])


def cases(options: Options) -> list[Case]:
    if options.quick:
        return grid(True, data=["shifted MNIST", "made-up"])
    return grid(False, data=["MNIST", "shifted MNIST", *CORPORA])


def tables(results: Results) -> dict[str, Table]:
    found, scores = {}, results["features"]
    for is_digits, rows in scores.groupby(scores["data"].str.contains("MNIST")):
        columns = rows["data"] + ", " + rows["classifier"]
        wide = 100 * rows.pivot_table("accuracy", "features", columns, sort=False)
        title = "digits" if is_digits else "documents"
        found[title] = table_of(wide.reset_index(names="Accuracy, %"), ".1f")
    return found


def draw() -> Iterator[Picture]:
    """A barycenter of shifted threes, and the way from one digit to another."""
    images, y = load_digits(400, shifted=True)
    X, shape = images.reshape(len(y), -1), images.shape[1:]
    threes = X[y == 3][:30]
    mosaic = [["a", "b", "mean", "center"], ["c", "d", "mean", "center"]]
    figure, axes = plt.subplot_mosaic(
        mosaic, figsize=(7.5, 2.7), width_ratios=[1, 1, 2, 2], layout="constrained"
    )
    for key, row in zip("abcd", threes, strict=False):
        axes[key].imshow(row.reshape(shape), cmap="gray_r")
        axes[key].set(xticks=[], yticks=[])
    BarycenterDisplay.from_histograms(
        threes, support=shape, reg=1, debias=True, axes=[axes["mean"], axes["center"]]
    )
    yield Picture("barycenter", figure, dpi=80)

    times = np.linspace(0, 1, 6)
    path = mccann_interpolation(X[y == 1][0], X[y == 0][0], support=shape, t=times)
    figure, row = plt.subplots(1, len(times), figsize=(7.5, 1.6), layout="constrained")
    for ax, time, histogram in zip(row, times, path, strict=True):
        ax.imshow(histogram.reshape(shape), cmap="gray_r")
        ax.set(xticks=[], yticks=[], title=f"t = {time:.1f}")
    yield Picture("interpolation", figure, dpi=80)


PAGE = "docs/results/features.md"
PARTS = {"features": Part(measure, cases), "pictures": Part(draw, lambda _: grid())}
