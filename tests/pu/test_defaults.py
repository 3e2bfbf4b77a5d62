"""With no setting, `PartialWPU` gives its best answer, and gives it in silence."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

from skpuot import PartialWPU, StackedRanker, make_pu_pipeline
from skpuot.datasets import make_pu_blobs

pytestmark = pytest.mark.filterwarnings("error")
X, y, truth = make_pu_blobs(40, 400, prior=0.1, separation=4, random_state=0)


def precision(model):
    return average_precision_score(truth[y == 0], model.held_out_proba_[y == 0])


def test_a_loud_idle_column_does_not_spoil_the_ranking():
    rows = np.c_[X, np.random.default_rng(0).normal(0, 100, len(X))]
    assert precision(PartialWPU(guide=None).fit(rows, y)) < 0.5
    bare = precision(PartialWPU().fit(rows, y))
    assert bare > 0.9
    piped = precision(make_pu_pipeline().fit(rows, y)["pu"])
    assert bare == pytest.approx(piped, abs=0.02)


def test_precomputed_distances_get_the_papers_method():
    model = PartialWPU(0.1, metric="precomputed").fit(cdist(X, X), y)
    assert model.guide_ is model.reward_ is None
    assert_allclose(model.cost_, PartialWPU(0.1, guide=None).fit(X, y).cost_)


def test_a_few_rows_get_the_papers_method():
    model = PartialWPU(0.5).fit([[0], [1], [9], [2], [8], [3]], [1, 1, 0, 0, 0, 0])
    assert_array_equal(model.transduction_, [1, 1, 0, 1, 0, 1])
    assert model.cost_ == pytest.approx((2 + 2) / 4)


def test_a_metric_that_looks_rows_up_is_not_drowned_by_the_guide():
    distances, numbers = cdist(X, X), np.arange(len(X))[:, None]

    def look_up(a, b):
        return distances[int(a[0]), int(b[0])]

    model = PartialWPU(0.1, metric=look_up).fit(numbers, y)
    assert precision(model) > 0.9
    asked = PartialWPU(0.1, metric=look_up, guide=StackedRanker()).fit(numbers, y)
    assert precision(asked) < 0.5


def test_a_metric_that_adds_nothing_keeps_the_guide():
    rows = np.c_[X, np.random.default_rng(0).normal(0, 100, len(X))]
    assert precision(PartialWPU(0.1, metric="cityblock").fit(rows, y)) > 0.9
