import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from skpuot.plot import BarycenterDisplay

X = np.eye(6)[[0, 2]]
MEAN, CENTER = [0.5, 0, 0.5, 0, 0, 0], np.eye(6)[1]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_curves_on_given_axes():
    axes = plt.subplots(2)[1]
    display = BarycenterDisplay.from_histograms(
        sparse.csr_array(X), support=(6,), axes=axes
    )
    assert display.figure_ is axes[0].figure
    assert_allclose([ax.lines[0].get_ydata() for ax in axes], [MEAN, CENTER])


@pytest.mark.parametrize(
    "support", [(2, 3), [[0, 0], [1, 1], [2, 2], [0, 5], [5, 0], [9, 9]]]
)
def test_images_and_dots_share_a_scale(support):
    artists = BarycenterDisplay.from_histograms(X, support=support).artists_
    shown = [artist.get_array().ravel() for artist in artists]
    assert_allclose(shown, [MEAN, CENTER], atol=1e-7)
    assert artists[0].get_clim() == artists[1].get_clim()


def test_weights_apply_to_both():
    display = BarycenterDisplay.from_histograms(X, support=(6,), weights=[0, 3])
    assert_allclose([display.mean, display.barycenter], [X[1], X[1]])


def test_three_dimensions_are_refused():
    with pytest.raises(ValueError, match="support has 3"):
        BarycenterDisplay.from_histograms(X, support=(1, 2, 3))
