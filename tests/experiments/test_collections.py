"""The Collections suite's draws and scorers, on made-up cells."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs

from experiments.collections import measures
from experiments.collections.suite import UNLABELED, Task


@pytest.fixture
def task(tmp_path):
    X, labels = make_blobs(300, 10, centers=4, random_state=0)
    (tmp_path / "cells").mkdir()
    np.savez(tmp_path / "cells" / "toy.npz", rna=X, y=labels)
    return Task("rna", "toy", None, set_aside=False, folder=tmp_path)


def test_examples_pool_and_new_rows_share_no_row(task):
    draw = task.draw(5, seed=0, several=True)
    assert len(np.unique(np.vstack([draw.X, draw.X_new]), axis=0)) == 300
    known = draw.y != UNLABELED
    np.testing.assert_array_equal(draw.y[known], draw.y_true[known])
    assert np.unique(draw.y[known], return_counts=True)[1].tolist() == [5, 5]


@pytest.mark.parametrize("method", measures.SCORERS)
def test_a_method_without_transport_finds_clean_clusters(task, method):
    assert measures.several_kinds(task, 5, method, seed=0)["given"] > 0.95
    assert measures.one_kind(task, 5, method, seed=0)["precision"] > 0.95
