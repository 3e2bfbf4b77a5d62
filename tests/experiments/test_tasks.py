import numpy as np
import pytest
from numpy.testing import assert_array_equal

from experiments import tasks
from experiments.paper.new_rows import draw_twice
from experiments.tasks import TASKS, Source, Task


@pytest.fixture
def numbered(monkeypatch):
    """A task whose rows hold their own number, and are positive if that is odd."""
    rows = np.arange(1000)
    monkeypatch.setattr(tasks, "load", lambda _: (rows[:, None] * 1.0, rows % 2, 1))
    return Task("numbered", 0.337, Source("a"), Source("a"), 50, 200)


def test_a_draw_is_disjoint_shuffled_and_seeded(numbered):
    draw = numbered.draw(3)
    assert len(np.unique(draw.X)) == 250
    assert (draw.X[draw.y == 1] % 2 == 1).all()
    assert_array_equal(draw.y_true, draw.unlabeled[:, 0] % 2)
    assert draw.y_true.sum() == 67
    assert 20 < draw.y_true[:100].sum() < 47
    assert_array_equal(draw.X, numbered.draw(3).X)
    assert not np.array_equal(draw.X, numbered.draw(4).X)


def test_fresh_rows_are_unseen_and_have_the_same_prior(numbered):
    seen, fresh = draw_twice(numbered, 0)
    assert not np.isin(fresh.unlabeled, seen.X).any()
    assert seen.y_true.sum() == fresh.y_true.sum() == 67
    assert_array_equal(fresh.y_true, fresh.unlabeled[:, 0] % 2)


def test_colored_mnist_has_all_of_u_and_a_tenth_of_p_in_green(data_home):
    draw = TASKS["colored MNIST"].draw(0)
    assert draw.X.shape == (1200, 392)
    assert draw.positives[:, 196:].any(axis=1).sum() == 40
    assert not draw.unlabeled[:, :196].any()


def test_office_domains_are_reduced_separately(data_home):
    draw = TASKS["SURF C to DeCAF D"].draw(0)
    assert (draw.positives.shape, draw.unlabeled.shape) == ((100, 10), (100, 40))
    assert draw.y_true.sum() == 10
