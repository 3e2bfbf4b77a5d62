import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from skpuot import PartialWPU, Review


class FirstColumn(PartialWPU):
    """Scores by the first column and learns nothing, so a test can set the ranking."""

    def fit(self, X, y, reviewed=None):
        is_known = (y == 1) & (True if reviewed is None else ~reviewed)
        self._held_out, self._own_fold = X[:, 0], None
        self._independent_positives = np.flatnonzero(is_known)
        self.plan_ = sparse.csr_array((np.sum(~is_known), np.sum(is_known)))
        self.prior_ = self.prior
        return self

    def _margin(self, X):
        return X[:, 0]

    def _probability(self, margins):
        return expit(margins)

    def _partners(self, X, rows, is_labeled):
        return np.zeros(len(rows), int)


@pytest.fixture
def search():
    """Make a search of normal scores: its Review, and a function that answers rows.

    The function has every row's label in `truth`. U comes first, sorted by label.
    """

    def make(
        n_hidden=100, n_rows=2000, n_known=50, *, gap=2.5, lean=0.0, seed=0, tied=False
    ):
        rng = np.random.default_rng(seed)
        truth = np.repeat([False, True], [n_rows - n_hidden, n_hidden + n_known])
        y = (np.arange(len(truth)) >= n_rows).astype(int)
        scores = rng.normal(gap * truth + lean * y)
        scores = np.zeros_like(scores) if tied else scores
        review = Review(FirstColumn(0.1), scores[:, None], y, random_state=seed)

        def check(rows):
            review.record(dict(zip(rows, truth[rows], strict=True)))

        check.truth = truth
        return review, check

    return make
