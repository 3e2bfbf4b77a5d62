import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from skpuot import PartialWPU
from skpuot.datasets import make_pu_blobs
from skpuot.pu._inference import calibrate, gather_evidence, positive_probability


def fit_curve(P, U, prior):
    in_p = np.repeat([1.0, 0.0], [len(P), len(U)])
    in_u = [1 - in_p, 0 * in_p, 0 * in_p]
    return calibrate(gather_evidence(np.append(P, U), in_p, in_u, len(U)), prior)


@pytest.mark.parametrize("prior", [0.01, 0.1, 0.8])
@pytest.mark.parametrize("gap", [1.0, 2.0, 5.0])
@pytest.mark.parametrize("distort", [np.positive, np.cbrt, np.sinh])
def test_recovers_the_closed_form_from_a_distorted_margin(prior, gap, distort):
    x = np.random.default_rng(0).normal(size=11_000)
    x[: 1000 + round(prior * 10_000)] += gap
    P, U = np.split(x, [1000])
    exact = expit(gap * U - gap**2 / 2 + np.log(prior / (1 - prior)))
    chance = positive_probability(distort(U), fit_curve(distort(P), distort(U), prior))
    assert np.abs(chance - exact).mean() < 0.2 * prior * (1 - prior)
    assert_allclose(chance.mean(), prior, rtol=0.05)


@pytest.mark.parametrize("prior", [0.001, 0.5, 1.0])
@pytest.mark.parametrize(
    ("P", "U"),
    [
        ([1.0], [-1.0]),
        ([1.0], [1.0, 1.0]),
        ([-3.0, -2.0], [1.0, 2.0, 3.0]),
        ([5.0] * 500, [-5.0] * 500 + [5.0] * 500),
    ],
)
def test_rises_strictly_whatever_the_sample(P, U, prior):
    margins = np.array([-1e16, -50, -5, -1, -1e-300, 1e-300, 1, 5, 50, 1e16])
    chance = positive_probability(margins, fit_curve(P, U, prior))
    assert np.all(np.diff(chance) > 0)
    assert 0 < chance[0] < chance[-1] < 1


@pytest.mark.parametrize("guide", [None, "auto"])
@pytest.mark.parametrize("n_positive", [30, 200])
def test_noise_promises_nothing(guide, n_positive):
    X = np.random.default_rng(0).normal(size=(n_positive + 3000, 8))
    model = PartialWPU(0.02, guide=guide).fit(X, np.arange(len(X)) < n_positive)
    assert model.predict_proba(X)[:, 1].max() < 0.2


@pytest.mark.parametrize("guide", [None, "auto"])
@pytest.mark.parametrize("population", ["unlabeled", "all"])
def test_probabilities_and_labels_add_up_to_the_population(guide, population):
    settings = {"prior": 0.1, "separation": 2, "n_features": 4}
    X, y, truth = make_pu_blobs(120, 1200, **settings, random_state=0)
    model = PartialWPU(0.1, guide=guide, population=population).fit(X, y)
    rows = slice(None) if population == "all" else y == 0
    chance = model.held_out_proba_[rows]
    found = chance > model.threshold_
    assert_allclose([chance.mean(), found.mean()], truth[rows].mean(), rtol=0.1)
    assert np.mean((chance - truth[rows]) ** 2) < truth[rows].var()
    assert_array_equal(
        model.predict_proba(X)[:, 1] > model.threshold_, model.predict(X)
    )
    assert model.transduction_[y == 0].sum() == 120

    # Rows that the model has never seen, in the same mix.
    fresh = make_pu_blobs(600, 6000, **settings, random_state=1)
    rows = slice(None) if population == "all" else fresh[1] == 0
    mean = model.predict_proba(fresh[0][rows])[:, 1].mean()
    assert_allclose(mean, fresh[2][rows].mean(), rtol=0.15)


def test_rare_positives_are_flagged_far_below_one_half():
    X, y, _ = make_pu_blobs(100, 3000, prior=0.02, separation=1, random_state=0)
    model = pickle.loads(pickle.dumps(PartialWPU(0.02, guide="auto").fit(X, y)))
    assert 0.02 < model.threshold_ < 0.25


def test_the_threshold_is_for_the_positive_label_wherever_it_sorts():
    X, y, _ = make_pu_blobs(50, 300, prior=0.1, separation=2, random_state=0)
    model = PartialWPU(0.1, pos_label="a", guide=None).fit(X, np.where(y, "a", "b"))
    is_above = model.predict_proba(X)[:, 0] > model.threshold_
    assert_array_equal(is_above, model.predict(X) == "a")


def test_an_unknown_population_is_named():
    with pytest.raises(ValueError, match="population"):
        PartialWPU(0.5, population="pool", guide=None).fit([[0], [1]], [1, 0])
