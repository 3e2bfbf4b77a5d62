import numpy as np
import pytest
from numpy.testing import assert_array_equal

from experiments.paper.comparison import peers, problems


def test_a_quick_run_needs_no_download(quick):
    figures = quick("accuracy", "--parts", "skpuot")["skpuot"]
    results = figures.set_index("measure")["mean"]
    assert results["guided"] > 0.85


def test_best_bin_reads_the_prior_from_separated_scores():
    y = np.repeat([1, 0, 0], [100, 60, 140])
    scores = np.concatenate([np.linspace(1, 2, 100), np.linspace(1, 2, 60), [0] * 140])
    assert peers.best_bin_prior(scores, y) == pytest.approx(0.3)


def test_wrong_labels_change_only_a_tenth_of_p(data_home):
    clean, noisy = problems.draw_with_wrong_labels("pageblocks", 0.1, 0)
    assert_array_equal(noisy.unlabeled, clean.unlabeled)
    assert (noisy.positives != clean.positives).any(axis=1).sum() == 40
