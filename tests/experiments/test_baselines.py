import numpy as np
import pytest

from experiments.paper.baselines import UnbiasedRiskPU, minimize_risk, risk
from skpuot.datasets import make_pu_blobs


def test_risk_is_the_logistic_loss_on_the_true_labels():
    """Exactly so if P is a copy of the positives in U."""
    scores = np.random.default_rng(0).normal(size=50)
    signs = np.repeat([1, -1], [15, 35])
    estimate = risk(np.r_[scores[:15], scores], np.repeat([1, 0], [15, 50]), 0.3)
    assert estimate == pytest.approx(np.log1p(np.exp(-signs * scores)).mean())


def test_no_step_lowers_the_minimised_risk():
    X, y, _ = make_pu_blobs(30, 90, n_features=3, separation=2, random_state=0)
    best = minimize_risk(X, y, 0.3, 0.1)
    steps = np.vstack([np.zeros(3), np.eye(3), -np.eye(3)]) * 0.01
    assert np.argmin([risk(X @ w, y, 0.3) + 0.05 * w @ w for w in best + steps]) == 0


@pytest.mark.parametrize("top_k", [False, True])
def test_separate_blobs_are_told_apart(top_k):
    X, y, y_true = make_pu_blobs(60, 150, prior=0.3, random_state=0)
    found = UnbiasedRiskPU(0.3, top_k=top_k, random_state=0).fit_predict(X, y)
    assert (found == y_true)[y == 0].mean() > 0.93


def test_pusb_flags_as_many_rows_as_the_prior_says():
    X, y, _ = make_pu_blobs(40, 100, separation=0.5, random_state=0)
    found = UnbiasedRiskPU(0.21, top_k=True, random_state=0).fit_predict(X, y)
    assert found[y == 0].sum() == 21
