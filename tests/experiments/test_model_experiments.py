import numpy as np
import pandas as pd
import pytest

from experiments.models import dictionary, geodesics, histograms, rbm


def printed_table(module, capsys, index):
    """The table of a quick run."""
    module.main(["--quick"])
    lines = [x for x in capsys.readouterr().out.splitlines() if x.startswith("|")]
    head, _, *rows = ([x.strip() for x in line.split("|")[1:-1]] for line in lines)
    return pd.DataFrame(rows, columns=head).set_index(index).astype(float)


def test_the_dictionary_rebuilds_jittered_bumps_best(capsys):
    table = printed_table(dictionary, capsys, "Model")
    assert table["Held-out error"].idxmin() == "Wasserstein"
    assert table.loc["Wasserstein", "Atom error"] < dictionary.JITTERS[-1]


def test_two_geodesics_rebuild_bumps_that_move_and_widen(data_home, capsys):
    errors = printed_table(geodesics, capsys, "Data").loc["Bumps on 100 bins"]
    assert errors[["Tangent", "Geodesic"]].max() < 0.5  # half a bin
    assert errors["Ordinary"] > 5
    ratio = errors["Geodesic"] / errors["Ordinary"]
    assert errors["Ratio"] == pytest.approx(ratio, abs=0.01)


@pytest.mark.filterwarnings("ignore:The fit did not converge")
def test_the_rbm_learns_zeros(data_home, capsys):
    ours = printed_table(rbm, capsys, "Model").loc["WassersteinRBM"]
    bits = rbm.SIDE**2
    assert ours["Distance"] < bits / 5  # Coin flips lie at about bits / 2.
    assert ours["Denoising"] < 0.6 * rbm.NOISE * bits
    assert ours["Completion"] < rbm.PATCH**2 / 6


def test_the_errors_are_distances_in_bins_and_bits():
    X, moved = histograms.bumps(np.array([[30, 40], [33, 45]]), 2.0, 100)
    assert histograms.mean_distance(X, moved, (100,)) == pytest.approx(4)
    images = np.array([[0, 0, 0, 0], [1, 1, 1, 1.0]])
    assert rbm.distance(images, np.array([[1, 1, 1, 0], [0, 0, 0, 0.0]])) == 0.5
