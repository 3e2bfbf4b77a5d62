import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skpuot import PartialGWPU, PartialWPU, prior_path
from skpuot.datasets import make_pu_blobs

PRIORS = [0.5, 0.004, 0.23, 1.0, 0.5, 0.24]


@pytest.fixture
def data():
    return make_pu_blobs(30, 120, separation=3, random_state=0)[:2]


@pytest.mark.parametrize(
    "settings",
    [{}, {"alpha": 0.1}, {"group_constraints": False}, {"guide": "auto"}],
    ids=str,
)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_equals_separate_fits(data, settings, is_weighted):
    weights = np.arange(150) % 3 if is_weighted else None
    path = prior_path(
        PartialWPU(**{"guide": None} | settings), *data, PRIORS, sample_weight=weights
    )
    fits = [
        PartialWPU(prior, **{"guide": None} | settings).fit(*data, weights)
        for prior in PRIORS
    ]
    assert_array_equal(path.priors, PRIORS)
    assert_allclose(path.costs, [fit.relaxed_cost_ for fit in fits], rtol=1e-9)
    # Rounding rows of unequal weight is a local search, which depends on its start.
    agreement = (path.labels == [fit.transduction_ for fit in fits]).mean()
    assert agreement >= (0.98 if is_weighted else 1)


@pytest.mark.parametrize("kind", [PartialWPU, PartialGWPU])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pipelines_and_the_users_labels(data, kind):
    X, y = data[0] * [1, 100], np.where(data[1], "positive", "unlabeled")
    pipeline = make_pipeline(StandardScaler(), kind(0.4, random_state=0))
    path = prior_path(pipeline, X, y, [0.4, 0.2])
    assert not hasattr(pipeline[-1], "classes_")
    assert_array_equal(path.labels[0], clone(pipeline).fit_predict(X, y))
    assert (path.labels[1] == "positive").sum() == 30 + 24


@pytest.mark.parametrize(
    "priors", [[], 0.3, [[0.3]], [0.3, 0], [30], ["0.3"], [np.nan]]
)
def test_bad_priors_are_named(data, priors):
    with pytest.raises(ValueError, match=r"priors? must be"):
        prior_path(PartialWPU(guide=None), *data, priors)


def test_another_estimator_is_refused(data):
    with pytest.raises(ValueError, match="must be PartialWPU, PartialGWPU or"):
        prior_path(LogisticRegression(), *data, [0.3])


def test_large_problems_get_the_labels_of_separate_fits_without_rounding():
    X, y, _ = make_pu_blobs(701, 6000, random_state=0)
    path = prior_path(PartialWPU(guide=None), X, y, [0.2, 0.25])
    assert_array_equal(path.labels[0], PartialWPU(0.2, guide=None).fit_predict(X, y))
