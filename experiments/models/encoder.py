"""The time that TableEncoder takes for long texts, and for one very long cell."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from experiments.common import Part, timed
from skpuot import TableEncoder

N_WORDS, N_TERMS = 250, 50_000


def make_texts(n_texts: int) -> pd.DataFrame:
    """Texts as long as abstracts, of made-up words that follow Zipf's law."""
    rng = np.random.default_rng(0)
    letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (N_TERMS, 10))
    terms = np.array(["".join(row[: rng.integers(2, 11)]) for row in letters])
    chances = 1 / np.arange(1, N_TERMS + 1)
    words = rng.choice(terms, (n_texts, N_WORDS), p=chances / chances.sum())
    return pd.DataFrame({"text": [" ".join(row) for row in words.tolist()]})


def seconds(model: object, method: str, X: object) -> float:
    return timed(partial(getattr(model, method), X), repeats=3)[1]


def measure(quick: bool) -> pd.DataFrame:
    n_texts, n_zeros = (20, 1000) if quick else (5000, 2_000_000)
    X, rows = make_texts(n_texts), []
    encoder = TableEncoder()
    peer = TfidfVectorizer(
        ngram_range=(1, 2), min_df=2, max_features=20_000, sublinear_tf=True
    )
    for method in "fit_transform", "transform":
        ours, other = seconds(encoder, method, X), seconds(peer, method, X["text"])
        case = f"`{method}` of {n_texts:,} texts"
        rows.append([case, ours, "`TfidfVectorizer`", ours / other])
    long, short = (
        seconds(encoder, "fit_transform", {"x": ["1", "2", "0" * n + "x"]})
        for n in (n_zeros, n_zeros // 10)
    )
    case = f"A cell of {n_zeros:,} zeros and an `x`"
    rows.append([case, long, "One a tenth as long", long / short])
    return pd.DataFrame(rows, columns=["Case", "CPU seconds", "Beside", "Ratio"])


PAGE = "docs/results/performance.md"
PARTS = {"encoder": Part(measure)}
