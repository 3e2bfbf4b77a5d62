import warnings

import numpy as np
import pandas as pd
import pytest

from skpuot import PartialWPU, estimate_prior
from skpuot.datasets import make_pu_blobs
from skpuot.pu._inference import gather_evidence, prior_posterior
from skpuot.pu._prior import summarise


@pytest.mark.parametrize("prior", [0.02, 0.3, 0.8])
def test_separated_classes_pin_the_prior_down(prior):
    X, y, _ = make_pu_blobs(100, 300, prior=prior, random_state=0)
    with warnings.catch_warnings(action="error"):
        estimate = estimate_prior(X, y)
    assert estimate.low < prior < estimate.high
    assert abs(estimate.prior - prior) < 0.04


@pytest.mark.parametrize(("n_positive", "separation"), [(100, 0.0), (1, 6.0)])
def test_warns_when_the_data_cannot_tell(n_positive, separation):
    X, y, _ = make_pu_blobs(n_positive, 150, separation=separation, random_state=0)
    with pytest.warns(UserWarning, match="cannot pin the prior down"):
        estimate = estimate_prior(X, y)
    assert 0 < estimate.low < estimate.prior < estimate.high < 1


@pytest.mark.parametrize("n_positive", [20, 400])
def test_the_interval_covers_for_scores_that_are_not_gaussian(n_positive):
    rng = np.random.default_rng(0)
    in_p = (np.arange(n_positive + 800) < n_positive) * 1.0
    hits = 0
    for prior in rng.uniform(0.05, 0.9, 30):
        is_positive = np.arange(len(in_p)) < n_positive + round(prior * 800)
        scores = np.where(
            is_positive, *rng.beta([[5], [2]], [[2], [5]], (2, len(in_p)))
        )
        evidence = gather_evidence(scores, in_p, [1 - in_p, 0 * in_p, 0 * in_p], 800)
        estimate = summarise(*prior_posterior(evidence))
        hits += estimate.low < prior < estimate.high
    assert hits >= 26


def test_the_default_estimator_uses_it():
    X, y, truth = make_pu_blobs(50, 150, random_state=0)
    estimate, model = estimate_prior(X, y), PartialWPU().fit(X, y)
    assert model.prior_ == estimate.prior
    assert model.prior_interval_ == (estimate.low, estimate.high)
    assert (model.transduction_ == truth).mean() > 0.97


def test_frames_and_labels_that_sort_backwards():
    X, y, _ = make_pu_blobs(50, 150, random_state=0)
    frame, words = pd.DataFrame(X, dtype="Float64"), np.where(y, "case", "pool")
    assert estimate_prior(frame, words, pos_label="case") == estimate_prior(X, y)


@pytest.mark.parametrize("repeat", ["P", "P in U"])
def test_copies_of_positives_do_not_fool_it(repeat):
    X, y, _ = make_pu_blobs(60, 240, prior=0.25, n_features=10, random_state=0)
    X, y = np.vstack([X, X[y == 1]]), np.append(y, np.full(60, repeat == "P"))
    expected = 0.25 if repeat == "P" else 0.4
    assert abs(estimate_prior(X, y).prior - expected) < 0.05


def test_weights_change_the_share():
    X, y, truth = make_pu_blobs(100, 200, prior=0.25, random_state=0)
    estimate = estimate_prior(X, y, sample_weight=np.where(truth, 0.3, 0.1))
    assert abs(estimate.prior - 0.5) < 0.05


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0], [np.nan]], [1, 0], "NaN"),
        (pd.DataFrame({"town": ["a", "b"]}), [1, 0], "town"),
        ([[0], [1]], [0, 0], "no labeled positives"),
        ([[0], [1]], [1, 0, 0], "inconsistent numbers"),
    ],
)
def test_bad_input_is_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        estimate_prior(X, y)
