import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

from skpuot import (
    PartialWPU,
    estimate_prior,
)
from skpuot.datasets import make_pu, make_pu_blobs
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
def test_the_interval_is_wide_when_the_data_cannot_tell(n_positive, separation):
    X, y, _ = make_pu_blobs(n_positive, 150, separation=separation, random_state=0)
    estimate = estimate_prior(X, y)
    assert 0 < estimate.low < estimate.prior < estimate.high < 1
    assert estimate.high > min(4 * estimate.low, estimate.low + 0.3)


@pytest.mark.parametrize("n_positive", [20, 400])
def test_the_interval_covers_for_scores_that_are_not_gaussian(n_positive):
    rng = np.random.default_rng(0)
    in_p = (np.arange(n_positive + 800) < n_positive) * 1.0
    hits = 0
    for prior in np.geomspace(0.01, 0.8, 30):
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
    estimate, model = estimate_prior(X, y), PartialWPU(guide=None).fit(X, y)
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


@pytest.mark.parametrize("seed", range(3))
def test_near_copies_of_positives_do_not_fool_it(seed):
    X, y, _ = make_pu_blobs(15, 800, prior=0.25, n_features=10, random_state=seed)
    copies = np.where(y, 10, 1)
    repeated, labels = X.repeat(copies, axis=0), y.repeat(copies)
    repeated[labels == 1] += np.random.default_rng(0).normal(0, 0.01, (150, 10))
    estimate = estimate_prior(repeated, labels)
    assert abs(estimate.prior - estimate_prior(X, y).prior) < 0.1
    assert estimate.low < 0.25 < estimate.high


def test_jitter_does_not_give_p_away_through_a_column_in_two_units():
    X, y, _ = make_pu_blobs(
        30, 800, prior=0.25, n_features=4, separation=3, random_state=0
    )
    X, copies = np.hstack([X, 2.54 * X]), np.where(y, 10, 1)
    repeated, labels = X.repeat(copies, axis=0), y.repeat(copies)
    repeated[labels == 1] += np.random.default_rng(0).normal(0, 0.02, (300, 8))
    estimate = estimate_prior(repeated, labels)
    assert abs(estimate.prior - estimate_prior(X, y).prior) < 0.1
    assert estimate.low < 0.25 < estimate.high


@pytest.mark.parametrize("noise", [0.001, 0.1])
def test_noise_that_moves_p_off_whole_numbers_is_named(noise):
    X, y, _ = make_pu(
        *load_digits(return_X_y=True),
        positive=(0, 4),
        n_positive=30,
        n_unlabeled=600,
        prior=0.25,
        random_state=0,
    )
    copies = np.where(y, 10, 1)
    repeated, labels = X.repeat(copies, axis=0), y.repeat(copies)
    repeated[labels == 1] += np.random.default_rng(0).normal(0, noise, (300, 64))
    with pytest.raises(ValueError, match="values there that no unlabeled row has"):
        estimate_prior(repeated, labels)


@pytest.mark.parametrize("spell", [np.asarray, lambda x: [f"site {n}" for n in x]])
def test_groups_keep_a_site_from_vouching_for_itself(spell):
    """Each site has a mark of its own, which its ten rows share loosely."""
    rng = np.random.default_rng(0)
    sites = np.arange(120).repeat(10)
    y, truth = sites < 20, sites < 50
    X = np.c_[rng.normal(4 * truth), rng.normal(size=(120, 12))[sites]]
    X[:, 1:] += rng.normal(0, 0.4, (1200, 12))
    grouped = estimate_prior(X, y, groups=spell(sites))
    assert estimate_prior(X, y).low < 0.01
    assert 0.05 < grouped.low < 0.3 < grouped.high


def test_a_rare_class_that_overlaps_gets_an_interval_that_reaches_down():
    X, y, _ = make_pu_blobs(100, 4000, prior=0.02, separation=1, random_state=0)
    estimate = estimate_prior(X, y)
    # With so weak a signal the lower end lies about at the truth, on either side.
    assert estimate.low < min(0.03, estimate.prior / 5)
    assert 0.02 < estimate.high < 0.6


def test_groups_of_another_length_are_named():
    with pytest.raises(
        ValueError, match="groups must have one value for each of the 2"
    ):
        estimate_prior([[0], [1]], [1, 0], groups=[1])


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


@pytest.mark.parametrize(
    "weigh",
    [
        lambda y: np.full(len(y), 100),
        lambda y: np.where(y, 1, 100),
        lambda y: np.random.default_rng(0).integers(90, 110, len(y)),
    ],
)
def test_large_whole_weights_are_no_more_evidence(weigh):
    X, y, _ = make_pu_blobs(40, 1000, prior=0.1, separation=2, random_state=0)
    plain, weighted = (estimate_prior(X, y, sample_weight=w) for w in (None, weigh(y)))
    assert weighted.prior == pytest.approx(plain.prior, rel=0.25)
    assert weighted.low < 0.1 < weighted.high


@pytest.mark.parametrize(("of_negatives", "of_positives"), [(5, 0), (0, 5), (5, 5)])
def test_rows_whose_class_was_known_beforehand(of_negatives, of_positives):
    X, y, truth = make_pu_blobs(60, 1000, prior=0.1, separation=3, random_state=1)
    reviewed = np.zeros(len(y), bool)
    for label, step in enumerate([of_negatives, of_positives]):
        if step:
            reviewed[np.flatnonzero((y == 0) & (truth == label))[::step]] = True
    estimate = estimate_prior(X, np.where(reviewed, truth, y), reviewed=reviewed)
    assert estimate.prior == pytest.approx(0.1, abs=0.025)


def test_top_rows_that_all_prove_negative_still_lower_the_estimate():
    X, y, _ = make_pu_blobs(60, 1000, prior=0.1, separation=3, random_state=1)
    scores = np.where(y, -np.inf, X @ (X[y == 1].mean(axis=0) - X.mean(axis=0)))
    reviewed = scores > np.sort(scores)[-80]
    assert estimate_prior(X, y, reviewed=reviewed).prior < 0.03
