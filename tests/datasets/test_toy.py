import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from skpuot.datasets import make_pu_blobs, make_pu_moons, make_pu_two_spaces


@pytest.mark.parametrize("make", [make_pu_blobs, make_pu_moons])
@pytest.mark.parametrize(("prior", "n_hidden"), [(0, 0), (0.33, 16), (1, 49)])
def test_sizes_and_labels(make, prior, n_hidden):
    X, y_pu, y_true = make(7, 49, prior=prior, random_state=0)
    assert X.shape == (56, 2)
    assert y_pu.sum() == y_true[y_pu == 1].sum() == 7
    assert y_true[y_pu == 0].sum() == n_hidden


@pytest.mark.parametrize("make", [make_pu_blobs, make_pu_moons, make_pu_two_spaces])
def test_the_seed_decides_the_draw(make):
    assert_array_equal(make(random_state=1)[0], make(random_state=1)[0])
    assert not np.array_equal(make(random_state=1)[0], make(random_state=2)[0])


def test_blobs_lie_the_asked_distance_apart():
    X, _, y = make_pu_blobs(2000, 4000, n_features=3, separation=2.5, random_state=0)
    assert_allclose(X[y == 1].mean(0) - X[y == 0].mean(0), [2.5, 0, 0], atol=0.1)
    assert_allclose(X[y == 1].std(0), 1, atol=0.05)


def test_moons_are_half_circles():
    X, _, y = make_pu_moons(noise=0, random_state=0)
    for half in (X[y == 1], [1, 0.5] - X[y == 0]):
        assert_allclose(np.linalg.norm(half, axis=1), 1)
        assert half[:, 1].min() >= 0


def test_two_spaces_hold_the_same_shape_up_to_the_scale():
    P, U, y = make_pu_two_spaces(400, 1200, n_features=6, scale=10, random_state=0)
    deciles = np.linspace(0.1, 0.9, 9)
    shape = np.quantile(pdist(P), deciles) / 10
    assert_allclose(np.quantile(pdist(U[y == 1]), deciles), shape, rtol=0.1)
    assert np.median(pdist(U[y == 0])) < 0.6 * shape[4]


@pytest.mark.parametrize(
    ("make", "argument", "value"),
    [
        (make_pu_blobs, "prior", 30),
        (make_pu_blobs, "n_positive", 0),
        (make_pu_blobs, "separation", np.nan),
        (make_pu_moons, "noise", -1),
        (make_pu_moons, "n_unlabeled", 2.5),
        (make_pu_two_spaces, "n_features", 1),
    ],
)
def test_bad_arguments_are_named(make, argument, value):
    with pytest.raises(ValueError, match=f"{argument} must be"):
        make(**{argument: value})
