"""Five nearest documents in word mover's distance, beside a loop of POT and gensim.

Times are CPU seconds a query, over 20 queries and after one warm-up call. POT's loop of
`emd2` is given its bags ready made, and one matrix of costs from the query to the whole
vocabulary. Differences are the largest among the distances found.
"""

import numpy as np
import ot
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from experiments.common import timed
from experiments.models.texts import CORPORA, load_task
from skpuot.features import WordMoversNeighbors

WORDS = CountVectorizer(stop_words="english", token_pattern=r"\w+")


def by_pot(queries: list[str], documents: list[str], vectors: dict) -> tuple:
    counts = WORDS.fit_transform([*documents, *queries])
    points = np.array([vectors[word] for word in WORDS.get_feature_names_out()])
    bags = [(row.indices, row.data) for row in normalize(counts, "l1")]

    def to_documents(words: np.ndarray, a: np.ndarray) -> list[float]:
        cost = ot.dist(points, points[words], metric="euclidean")
        return [ot.emd2(b, a, cost[i]) for i, b in bags[: len(documents)]]

    return timed(lambda: np.array([to_documents(*q) for q in bags[len(documents) :]]))


def by_gensim(
    queries: list[str], documents: list[str], rows: np.ndarray, vectors: dict
) -> np.ndarray:
    from gensim.models import KeyedVectors

    table = np.array(list(vectors.values()))
    keyed, words = KeyedVectors(table.shape[1]), WORDS.build_analyzer()
    keyed.add_vectors(list(vectors), table)
    return np.array(
        [
            [keyed.wmdistance(words(query), words(documents[row])) for row in nearest]
            for query, nearest in zip(queries, rows, strict=True)
        ]
    )


def measure(corpus: str, n_documents: int, n_queries: int) -> dict[str, object]:
    train, test, vectors = load_task(corpus, n_documents, n_queries)
    documents, queries = list(train["text"]), list(test["text"])
    search = WordMoversNeighbors(vectors, stop_words="english").fit(documents)
    search.kneighbors(queries[:1])
    (distances, rows), seconds = timed(lambda: search.kneighbors(queries))
    expected, pot_seconds = by_pot(queries, documents, vectors)
    result = {
        "Corpus": corpus,
        "Documents": n_documents,
        "Seconds": seconds / n_queries,
        "POT seconds": pot_seconds / n_queries,
        "Speed-up": pot_seconds / seconds,
        "Difference from POT": np.abs(distances - np.sort(expected)[:, :5]).max(),
    }
    if corpus in CORPORA:
        gensim = by_gensim(queries, documents, rows, vectors)
        result["Difference from gensim"] = np.abs(distances - gensim).max()
    return result


def run(quick: bool = False) -> pd.DataFrame:
    if quick:
        return pd.DataFrame([measure("made-up", 100, 2)])
    return pd.DataFrame([measure(corpus, 1500, 20) for corpus in CORPORA])
