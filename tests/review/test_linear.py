import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from skpuot import PartialWPU, Review
from skpuot.review._linear import suits_ridge

N = 400
Y = (np.arange(N) < 20).astype(int)
TRUTH = np.arange(N) < 80


def words(lift):
    """Rows of 1,200 rare words, of which positives use 100 `lift` times as often."""
    chances = np.full((N, 1200), 0.02)
    chances[TRUTH, :100] *= lift
    return 1.0 * (np.random.default_rng(0).random(chances.shape) < chances)


def check(review, n):
    rows = review.suggest(n)
    review.record({row: TRUTH[row] for row in rows})
    return TRUTH[rows].sum()


@pytest.fixture
def fits(monkeypatch):
    calls, fit = [], PartialWPU.fit
    monkeypatch.setattr(
        PartialWPU, "fit", lambda *args, **kw: calls.append(1) or fit(*args, **kw)
    )
    return calls


def test_text_is_searched_with_a_fit_only_when_the_answers_double(fits):
    X = sparse.csr_array(words(5))
    review = Review(PartialWPU(0.15, guide="auto"), X, Y, groups=np.arange(N) // 2)
    assert review.suggest(10).equals(review.shortlist(10).index)
    assert sum(check(review, 10) for _ in range(8)) >= 54
    assert len(fits) == 4  # After 0, 10, 20 and 40 answers.
    check(review, 10)
    resumed = pickle.loads(pickle.dumps(review))
    review.shortlist(1)
    assert review.suggest(10).equals(resumed.suggest(10))
    assert review.estimate().low <= 60 <= review.estimate().high


def test_the_model_ranks_what_no_linear_model_can():
    band = np.where(TRUTH, 0, np.where(np.arange(N) % 2, 9, -9))
    X = np.column_stack([words(1), band])
    review = Review(PartialWPU(0.15, guide="auto"), X, Y)
    assert sum(check(review, 15) for _ in range(3)) >= 43
    assert review.suggest(10).equals(review.shortlist(10).index)


@pytest.mark.parametrize(
    ("params", "width", "expected"),
    [
        ({"guide": "auto"}, 1001, True),
        ({"guide": "auto"}, 1000, False),
        ({"guide": None}, 1001, False),
        ({"guide": LogisticRegression()}, 1001, False),
        ({"guide": "auto", "metric": "nan_euclidean"}, 1001, False),
    ],
)
def test_a_chosen_learner_is_not_overruled(params, width, expected):
    assert suits_ridge(PartialWPU(**params), np.zeros((2, width))) == expected
