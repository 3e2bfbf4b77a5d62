import numpy as np
import pytest
from scipy.special import expit

from skpuot import Review
from skpuot.pu import BasePU, TrainingScores
from skpuot.review._count import _posterior


class FirstColumn(BasePU):
    """Scores by the first column and learns nothing, so a test can set the ranking."""

    def __init__(self, prior=0.1, pos_label=None):
        self.prior, self.pos_label = prior, pos_label

    def fit(self, X, y, groups=None, reviewed=None, sample_weight=None):
        self.prior_ = 0.002 if self.prior == "auto" else self.prior
        self.y_, self.reviewed_, self.groups_ = y, reviewed, groups
        self.weights_ = sample_weight
        return self

    def _margin(self, X):
        return np.asarray(X)[:, 0]

    def _training_scores(self, X, is_labeled):
        margins = self._margin(X)
        return TrainingScores(margins, np.asarray(X)[:, 0], expit(2 * margins - 5))

    def _partners(self, X, rows, is_labeled):
        return np.zeros(len(rows), int)


@pytest.fixture(autouse=True)
def few_curves(monkeypatch):
    monkeypatch.setattr(_posterior, "_N_CURVES", 300)


def normal_scores(
    n_hidden=100, n_rows=2000, n_known=50, *, gap=2.5, lean=0.0, seed=0, tied=False
):
    """Return X, y and the truth. U comes first, sorted by label."""
    truth = np.repeat([False, True], [n_rows - n_hidden, n_hidden + n_known])
    y = (np.arange(len(truth)) >= n_rows).astype(int)
    scores = np.random.default_rng(seed).normal(gap * truth + lean * y)
    return (np.zeros_like(scores) if tied else scores)[:, None], y, truth


@pytest.fixture
def search():
    """Make a search of normal scores: its Review, and a function that answers rows.

    The function has every row's label in `truth`.
    """

    def make(*sizes, seed=0, prior=0.1, gap=2.5, lean=0.0, tied=False, **settings):
        X, y, truth = normal_scores(*sizes, seed=seed, gap=gap, lean=lean, tied=tied)
        review = Review(FirstColumn(prior), X, y, random_state=seed, **settings)

        def check(rows, reviewer=None):
            answers = dict(zip(rows, check.truth[rows], strict=True))
            review.record(answers, reviewer=reviewer)

        check.truth = truth
        return review, check

    return make
