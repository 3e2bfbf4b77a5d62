import numpy as np
import pytest

from experiments.models import dictionary, histograms, rbm


def test_the_dictionary_rebuilds_jittered_bumps_best(quick):
    table = quick("dictionary")["dictionary"].set_index("model")
    assert table["held-out_error"].idxmin() == "Wasserstein"
    assert table.loc["Wasserstein", "atom_error"] < dictionary.JITTERS[-1]


def test_two_geodesics_rebuild_bumps_that_move_and_widen(data_home, quick):
    errors = quick("geodesics")["geodesics"].set_index("data").loc["Bumps on 100 bins"]
    assert errors[["tangent", "geodesic"]].max() < 0.5  # half a bin
    assert errors["ordinary"] > 5


@pytest.mark.filterwarnings("ignore:The fit did not converge")
def test_the_rbm_learns_zeros(data_home, quick):
    ours = quick("rbm")["rbm"].set_index("model").loc["WassersteinRBM"]
    bits = rbm.SIDE**2
    assert ours["distance"] < bits / 5  # Coin flips lie at about bits / 2.
    assert ours["denoising"] < 0.6 * rbm.NOISE * bits
    assert ours["completion"] < rbm.PATCH**2 / 6


def test_the_errors_are_distances_in_bins_and_bits():
    X, moved = histograms.bumps(np.array([[30, 40], [33, 45]]), 2.0, 100)
    assert histograms.mean_distance(X, moved, (100,)) == pytest.approx(4)
    images = np.array([[0, 0, 0, 0], [1, 1, 1, 1.0]])
    assert rbm.distance(images, np.array([[1, 1, 1, 0], [0, 0, 0, 0.0]])) == 0.5
