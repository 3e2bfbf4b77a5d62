import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from skpuot import PartialGWPU, PartialWPU, PriorEstimate
from skpuot.datasets import make_pu_blobs, make_pu_two_spaces
from skpuot.plot._plan import TransportPlanDisplay
from skpuot.plot._prior_path import PriorPathDisplay


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def fitted():
    X, y, _ = make_pu_blobs(10, 40, prior=0.5, random_state=0)
    return PartialWPU(0.5, guide=None).fit(X, y), X, y


def test_lines_join_the_matched_rows(fitted):
    model, X, y = fitted
    display = TransportPlanDisplay.from_estimator(*fitted, colors="red")
    lengths = np.linalg.norm(np.diff(display.lines_.get_segments(), axis=1), axis=2)
    assert_allclose(lengths.sum() / 40, model.cost_)
    found = X[(y == 0) & (model.transduction_ == 1)]
    assert_array_equal(display.scatters_[1].get_offsets(), found)
    assert len(display.plot(max_lines=3).lines_.get_segments()) == 3


@pytest.mark.parametrize("n_features", [1, 2, 6])
@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_any_rows_in_a_pipeline(n_features, kind):
    X, y, _ = make_pu_blobs(10, 40, n_features=n_features, random_state=0)
    X, y = kind(X), np.where(y, "positive", "unlabeled")
    model = make_pipeline(MaxAbsScaler(), PartialWPU(0.25, guide=None)).fit(X, y)
    display = TransportPlanDisplay.from_estimator(model, X, y)
    assert [len(dots.get_offsets()) for dots in display.scatters_] == [30, 10, 10]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_positives_from_another_space_stand_apart():
    P, U, _ = make_pu_two_spaces(10, 30, random_state=0)
    model = PartialGWPU(0.3, positives=P, random_state=0).fit(U)
    display = TransportPlanDisplay.from_estimator(model, U)
    assert display.positives[:, 0].max() < display.unlabeled[:, 0].min()


def test_other_data_than_the_training_data_is_refused(fitted):
    model, X, y = fitted
    with pytest.raises(ValueError, match="the 50 training rows"):
        TransportPlanDisplay.from_estimator(model, X[:20], y[:20])
    with pytest.raises(ValueError, match="labels that the estimator was fitted on"):
        TransportPlanDisplay.from_estimator(model, X, y[::-1])
    with pytest.raises(NotFittedError):
        TransportPlanDisplay.from_estimator(PartialWPU(guide=None), X, y)


def test_the_marginal_cost_jumps_at_the_true_prior(fitted):
    estimate = PriorEstimate(0.5, 0.4, 0.6)
    display = PriorPathDisplay.from_estimator(*fitted, estimate=estimate)
    priors, slopes = display.line_.get_data()
    steps = np.diff(slopes)
    assert steps.min() > -1e-9
    assert slopes[priors > 0.55].min() > 2 * slopes[priors < 0.45].max()
    assert display.ax_.lines[1].get_xdata()[0] == 0.5


def test_totals_are_drawn_in_order_on_the_given_axes():
    ax = plt.subplots()[1]
    display = PriorPathDisplay(priors=[0.6, 0.2], costs=[3, 1]).plot(ax, marginal=False)
    assert display.ax_ is ax
    assert_array_equal(display.line_.get_xydata(), [[0.2, 1], [0.6, 3]])
