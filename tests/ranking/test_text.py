"""Titles and abstracts, from the encoder to the ranking."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from skpuot import StackedRanker, TableEncoder
from skpuot._utils import read_data
from skpuot.preprocessing import _text
from skpuot.ranking._learners._linear import fit_ridge
from skpuot.ranking._rows import Bags, draw_training_set

N_PAPERS = 300
TRUTH = np.arange(N_PAPERS) < 40
Y = np.arange(N_PAPERS) < 5


def papers(in_title="", in_abstract="", otherwise=""):
    """Random words. Known papers get a phrase in the title, and hidden ones below."""
    rng = np.random.default_rng(0)
    words = [f"w{k}" for k in range(1500)]
    titles, abstracts = (
        np.array([" ".join(rng.choice(words, n)) for _ in TRUTH], object)
        for n in (5, 50)
    )
    titles[Y] += f" {in_title}"
    abstracts[TRUTH & ~Y] += f" {in_abstract}"
    abstracts[~TRUTH] += rng.choice(np.array(otherwise.split("|"), object), 260)
    return pd.DataFrame({"title": titles, "abstract": abstracts})


def area(frame):
    ranker = StackedRanker().fit(TableEncoder().fit_transform(frame), Y)
    return roc_auc_score(TRUTH[~Y], ranker.held_out_scores_[~Y]), set(ranker.weights_)


def test_a_word_in_a_title_finds_the_same_word_in_an_abstract():
    assert area(papers("beta blocker", "beta blocker"))[0] > 0.95


def test_a_pair_of_words_says_more_than_its_words():
    frame = papers("heart failure", "heart failure", " failure heart| w1")
    assert area(frame)[0] > 0.85  # Half of the others hold both words.


def test_an_embedding_finds_what_the_words_cannot():
    vectors = np.random.default_rng(0).normal(size=(N_PAPERS, 30)) + 2 * TRUTH[:, None]
    found, learners = area(papers().assign(embedding=list(vectors)))
    assert found > 0.95
    assert learners == {"ridge", "kernel"}


def test_a_number_beside_the_text_brings_the_other_learners_back():
    year = np.random.default_rng(0).normal(4 * TRUTH)
    found, learners = area(papers().assign(year=year))
    assert found > 0.95
    assert "forest" in learners


@pytest.mark.parametrize("max_texts", [20_000, 100])
def test_texts_are_encoded_alike_in_fit_and_later(max_texts, monkeypatch):
    monkeypatch.setattr(_text, "_MAX_TEXTS", max_texts)
    frame, encoder = papers("beta blocker", "beta blocker"), TableEncoder()
    frame.loc[7, "abstract"] = frame.loc[8, "title"] = None
    rows = encoder.fit_transform(frame)
    assert "title or abstract has beta blocker" in encoder.get_feature_names_out()
    assert_allclose(encoder.transform(frame[::-1])[::-1].toarray(), rows.toarray())
    turned = TableEncoder().fit_transform(frame[::-1])[::-1]
    assert_allclose(turned.toarray(), rows.toarray(), rtol=1e-6)


def test_one_text_is_scikit_learns_tf_idf():
    texts = papers()[["abstract"]]
    oracle = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    expected = oracle.fit_transform(texts["abstract"]).toarray()
    rows = TableEncoder().fit_transform(texts).toarray()
    assert_allclose(rows / np.linalg.norm(rows[0]), expected, atol=1e-6)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_the_ridge_is_scikit_learns_on_the_answers_and_the_mean(container):
    rows = np.arange(60)
    X = container(np.random.default_rng(0).normal(size=(60, 20)))
    data = read_data(StackedRanker(), X, rows < 8, None, None, None, (rows // 10) == 1)
    training = draw_training_set(data, 0)
    sample, views = training.sample, training.views
    model, _ = fit_ridge(views, Bags(sample, np.ones(60, bool), 0))
    given = sparse.csr_array(views.given).toarray()
    taught = np.vstack(
        [given[sample.in_p > 0], given[sample.refuted > 0], given.mean(0)]
    )
    weights = np.repeat([1, 8 / 110, 800 / 110], [8, 10, 1])
    oracle = Ridge(1e3).fit(taught, np.arange(19) < 8, weights)
    assert_allclose(model.slopes, oracle.coef_)
