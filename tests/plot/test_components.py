import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from skpuot.decomposition import WassersteinDictionaryLearning, WassersteinPCA
from skpuot.plot import ComponentsDisplay

X = np.random.default_rng(0).random((8, 12))


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_geodesics_on_a_line_are_curves_in_the_order_of_the_bins():
    pca = WassersteinPCA(-np.arange(12)).fit(X)
    display = ComponentsDisplay.from_estimator(pca, n_columns=4)
    assert display.axes_.shape == (2, 1)
    drawn = [line.get_ydata() for line in display.axes_[1, 0].lines]
    assert_allclose(drawn, pca.sample_component(1, n_steps=4)[:, ::-1])
    assert display.axes_[1, 0].get_ylabel().startswith("PC 2")


def test_atoms_on_a_grid_wrap_into_rows_of_images():
    model = WassersteinDictionaryLearning((3, 4), n_components=3, tol=0.1)
    pipeline = make_pipeline(Normalizer(), model).fit(X)
    axes = ComponentsDisplay.from_estimator(pipeline, n_columns=2, cmap="magma").axes_
    assert [len(ax.images) for ax in axes.flat] == [1, 1, 1, 0]
    assert_allclose(
        axes[1, 0].images[0].get_array(), model.components_[2].reshape(3, 4)
    )
    assert axes[0, 0].images[0].get_cmap().name == "magma"


def test_signed_components_are_centred_on_zero_in_the_given_axes():
    figure, axes = plt.subplots(1, 2)
    display = ComponentsDisplay.from_estimator(PCA(2).fit(X), support=(3, 4), ax=axes)
    assert display.figure_ is figure
    assert sum(axes[0].images[0].get_clim()) == 0


def test_scattered_bins_and_labels_that_look_like_maths():
    points = np.random.default_rng(0).random((12, 2))
    display = ComponentsDisplay(X[:1], support=points, labels=[r"$5 \to $^$"]).plot()
    assert_allclose(display.axes_[0, 0].collections[0].get_offsets(), points)
    display.figure_.canvas.draw()


def test_what_cannot_be_drawn_is_named():
    with pytest.raises(NotFittedError):
        ComponentsDisplay.from_estimator(WassersteinPCA())
    with pytest.raises(TypeError, match="Normalizer has no components_"):
        ComponentsDisplay.from_estimator(Normalizer().fit(X))
    with pytest.raises(ValueError, match="one or two dimensions"):
        ComponentsDisplay(X, support=(2, 2, 3)).plot()
    with pytest.raises(ValueError, match="labels must name 1 rows"):
        ComponentsDisplay(X, labels=["a", "b"]).plot()
    with pytest.raises(ValueError, match=r"ax must hold \(1, 8\) axes"):
        ComponentsDisplay(X, support=(3, 4)).plot(ax=plt.gca())
