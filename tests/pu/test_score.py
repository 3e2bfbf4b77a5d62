"""A sweep by the estimators' own `score` finds the prior."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skpuot import PartialWPU
from skpuot.datasets import make_pu_blobs
from skpuot.pu._base import markedness

GRID = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9])


def score_of_shares(of_p, of_u, n_p=1):
    """The score of flags that reach these shares of P and U."""
    weights = np.array([n_p * of_p, n_p * (1 - of_p), of_u, 1 - of_u])
    return markedness(np.arange(4) < 2, np.arange(4) % 2 == 0, weights)


def best_prior(prior, separation):
    """The choice on endless rows of two Gaussian classes."""
    cuts = np.linspace(12, -6, 2000)
    of_p = norm.sf(cuts - separation)
    of_u = prior * of_p + (1 - prior) * norm.sf(cuts)
    return GRID[np.argmax([score_of_shares(np.interp(q, of_u, of_p), q) for q in GRID])]


@pytest.mark.parametrize("prior", GRID)
def test_it_peaks_at_the_prior_where_the_classes_lie_apart(prior):
    assert best_prior(prior, separation=5) == prior


@pytest.mark.parametrize("separation", [0.5, 1, 2])
def test_a_weak_signal_does_not_make_it_flag_everything(separation):
    assert 0.05 <= best_prior(0.05, separation) <= 0.1


def test_its_scale():
    assert score_of_shares(1, 0) == pytest.approx(1)
    assert score_of_shares(0.7, 0.7) == pytest.approx(0)
    assert score_of_shares(0.8, 0.1, n_p=1e-3) == pytest.approx(0.7 * 0.0525 / 0.1425)
    assert markedness(np.zeros(3, bool), np.ones(3, bool), np.ones(3)) == 0


@pytest.mark.filterwarnings("error")
def test_a_plain_sweep_with_few_known_positives(tmp_path):
    X, y, _ = make_pu_blobs(30, 600, prior=0.3, random_state=0)
    model = make_pipeline(StandardScaler(), PartialWPU(memory=tmp_path))
    search = GridSearchCV(model, {"partialwpu__prior": [0.03, 0.3, 0.7]}, cv=3)
    assert search.fit(X, y).best_params_ == {"partialwpu__prior": 0.3}
