import pickle
from collections import Counter

import numpy as np
import ot
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from skpuot.features import WordMoversFeatures, WordMoversNeighbors
from skpuot.features._text import _nearest_clouds

RNG = np.random.default_rng(0)
TOPICS = 2 * RNG.normal(size=(4, 8))
VECTORS = {f"w{k}": TOPICS[k % 4] + RNG.normal(size=8) for k in range(200)}
BOTH = pytest.mark.parametrize("kind", [WordMoversFeatures, WordMoversNeighbors])


def corpus(n_documents, seed=0):
    rng, topics = np.random.default_rng(seed), np.arange(n_documents) % 4
    words = [4 * rng.integers(50, size=rng.integers(1, 15)) + k for k in topics]
    return [" ".join(f"w{k}" for k in document) for document in words], topics


def by_pot(queries, documents, vectors=VECTORS):
    def cloud(text):
        bag = Counter(text.split())
        return np.array(list(bag.values())) / bag.total(), [vectors[w] for w in bag]

    clouds = [cloud(text) for text in documents]
    return np.array(
        [
            [ot.emd2(a, b, cdist(x, y)) for b, y in clouds]
            for a, x in map(cloud, queries)
        ]
    )


@pytest.mark.parametrize("normalize", [False, True])
def test_features_equal_pot_even_for_words_unseen_in_fit(normalize):
    training, queries = corpus(5)[0], corpus(6, seed=1)[0]
    features = WordMoversFeatures(VECTORS, n_references=3, normalize=normalize)
    found = features.fit(training).transform(queries)
    vectors = {w: v / np.linalg.norm(v) ** normalize for w, v in VECTORS.items()}
    references = [training[row] for row in features.reference_indices_]
    assert_allclose(found, by_pot(queries, references, vectors))


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-12, 0), (1e12, 0), (1, 1e6)])
@pytest.mark.parametrize(("memory", "n_jobs"), [(1024, None), (0.02, 2)])
def test_neighbours_are_exact(scale, shift, memory, n_jobs):
    training, queries = corpus(80)[0], corpus(6, seed=1)[0]
    vectors = {word: vector * scale + shift for word, vector in VECTORS.items()}
    with config_context(working_memory=memory):
        search = WordMoversNeighbors(vectors, n_jobs=n_jobs).fit(training)
        distances, rows = search.kneighbors(queries)
    expected = by_pot(queries, training)
    assert_array_equal(rows, expected.argsort(axis=1)[:, :5])
    assert_allclose(distances / scale, np.sort(expected)[:, :5])


def test_a_far_word_spoils_no_other_distance():
    vectors = VECTORS | {"far": np.full(8, 1e16)}
    training, queries = [*corpus(30)[0], "far"], [*corpus(3, seed=1)[0], "far"]
    distances = WordMoversNeighbors(vectors).fit(training).kneighbors(queries)[0]
    assert_allclose(distances, np.sort(by_pot(queries, training, vectors))[:, :5])


def test_bounds_spare_most_problems(monkeypatch):
    calls, solve = [], _nearest_clouds.exact_cost
    monkeypatch.setattr(
        _nearest_clouds, "exact_cost", lambda *x: calls.append(1) or solve(*x)
    )
    WordMoversNeighbors(VECTORS).fit(corpus(400)[0]).kneighbors(corpus(10, seed=1)[0])
    assert 50 <= len(calls) < 400


def test_graph_stores_zeros_and_breaks_ties_by_row():
    training = ["w1 w2", "w3", "w2 w1", "w1 w2 w1 w2", "w1 w2"]
    graph = WordMoversNeighbors(VECTORS, n_neighbors=2).fit_transform(training)
    assert_array_equal(np.diff(graph.indptr), 3)
    assert_array_equal(graph[4].indices, [0, 2, 3])
    assert_array_equal(graph[4].data, 0)


@pytest.mark.filterwarnings("error")
def test_feeds_a_classifier_under_grid_search():
    model = make_pipeline(
        WordMoversNeighbors(VECTORS, n_neighbors=3),
        KNeighborsClassifier(metric="precomputed"),
    )
    search = GridSearchCV(model, {"kneighborsclassifier__n_neighbors": [1, 3]}, cv=2)
    assert search.fit(*corpus(40)).score(*corpus(20, seed=1)) == 1


@BOTH
@pytest.mark.parametrize("blank", ["", "nothing known!", []])
def test_an_empty_document_is_far_and_warns_once(kind, blank):
    documents = [blank, *corpus(8)[0], blank]
    with pytest.warns(UserWarning, match="2 of the 10 documents") as caught:
        out = (transformer := kind(VECTORS)).fit_transform(documents)
    assert len(caught) == 1
    if kind is WordMoversNeighbors:
        assert 0 not in out[1:-1].indices
        assert_array_equal(out[0].data[:2], 0)
        blank_row, other_row = out[0].data[2:], out[1].data
    else:
        blank_row, other_row = out[:2]
    assert other_row.max() <= transformer.empty_distance_ <= blank_row.min() < np.inf
    with pytest.warns(UserWarning, match="1 of the 1 documents"):
        assert np.isfinite(transformer.transform([blank]).max())


@pytest.mark.parametrize(
    "convert",
    [
        iter,
        np.array,
        pl.Series,
        lambda X: pd.Series(X, index=[5, 3, 4, 1], dtype="string"),
        lambda X: pd.DataFrame({"text": X}),
        lambda X: pl.DataFrame({"text": X}),
        lambda X: [text.split() for text in X],
        lambda X: [text.encode() for text in X],
        lambda X: [f"{text.upper()}, unknown." for text in X],
    ],
)
def test_forms_of_input_agree(convert):
    documents = corpus(4)[0]
    found = WordMoversFeatures(VECTORS).fit_transform(convert(documents))
    assert_allclose(found, by_pot(documents, documents), atol=1e-12)


def test_words_are_read_as_asked():
    vectors = {"Paris": [0], "us": [1], "US": [2], "the": [4], "new-york": [8]}

    def place(text, **settings):
        features = WordMoversFeatures(vectors, references=["Paris"], **settings)
        return features.fit_transform([text]).item()

    assert place("US") == 1
    assert place("US", lowercase=False) == 2
    assert place("The Paris") == 2
    assert place("The Paris", stop_words="english") == 0
    assert place("New-York", tokenizer=str.split) == 8


def test_names_and_frames_out():
    features = WordMoversFeatures(VECTORS, n_references=2).set_output(
        transform="pandas"
    )
    out = clone(features).fit_transform(pd.DataFrame(corpus(3)[0], index=[7, 8, 9]))
    assert out.columns.tolist() == ["wordmoversfeatures0", "wordmoversfeatures1"]
    assert out.index.tolist() == [7, 8, 9]
    search = WordMoversNeighbors(VECTORS).fit(corpus(6)[0])
    assert len(search.get_feature_names_out()) == 6


@BOTH
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_mixin_order,
        estimator_checks.check_valid_tag_types,
    ],
)
def test_estimator_checks_that_need_no_table(kind, check):
    check(kind.__name__, kind({"a": (0.0,)}))


@BOTH
def test_clones_share_the_vectors_and_pickles_work(kind):
    documents = corpus(8)[0]
    fitted = kind(VECTORS).fit(documents)
    assert clone(fitted).vectors is VECTORS
    with pytest.raises(NotFittedError):
        clone(fitted).transform(documents)
    restored = pickle.loads(pickle.dumps(fitted))
    assert abs(restored.transform(documents) - fitted.transform(documents)).max() == 0


@BOTH
@pytest.mark.parametrize(
    ("vectors", "X", "message"),
    [
        (VECTORS, "w1 w2", "list of documents"),
        (VECTORS, [], "no documents"),
        (VECTORS, ["w1", None], "Document 1 of X is None"),
        (VECTORS, pd.Series(["w1", np.nan]), "Document 1 of X is nan"),
        (VECTORS, np.ones((3, 2)), "one column"),
        (VECTORS, ["other words"], "No word of X has a vector"),
        ("glove.txt", ["w1"], "vectors must map"),
        ({"a": [1], "b": [1, 2]}, ["a b"], "one length"),
        ({"a": [1], "b": [np.nan]}, ["a b"], "'b' contains NaN"),
    ],
)
def test_bad_input(kind, vectors, X, message):
    with pytest.raises(ValueError, match=message):
        kind(vectors).fit(X)


def test_bad_settings():
    with pytest.raises(ValueError, match="only 2 documents"):
        WordMoversNeighbors(VECTORS).fit_transform(["w1", "w2"])
    with pytest.raises(ValueError, match="reference 1"):
        WordMoversFeatures(VECTORS, references=["w1", ""]).fit(["w1"])
