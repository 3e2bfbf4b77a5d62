import itertools
import pickle

import numpy as np
import ot
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax, xlogy
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import BernoulliRBM
from sklearn.utils.estimator_checks import parametrize_with_checks

from skpuot.generative import WassersteinRBM
from skpuot.generative._boltzmann import Machine, loss_gradient

pytestmark = pytest.mark.filterwarnings("ignore:The fit did not converge")

STATES = np.array(list(itertools.product([0.0, 1.0], repeat=4)))
HIDDEN = STATES[:8, 1:]
TINY = WassersteinRBM(3, batch_size=4, n_gibbs_steps=1, max_iter=1, random_state=0)


def probabilities(weights, hidden_bias, visible_bias):
    """The chance of each of STATES, by summing over all hidden states."""
    joint = STATES @ weights.T @ HIDDEN.T + HIDDEN @ hidden_bias
    return softmax(logsumexp(joint, axis=1) + STATES @ visible_bias)


def random_machine():
    rng = np.random.default_rng(0)
    return Machine(rng.normal(size=(3, 4)), rng.normal(size=3), rng.normal(size=4))


def frequencies(samples):
    return np.bincount((samples @ [8, 4, 2, 1]).astype(int), minlength=16) / len(
        samples
    )


@pytest.fixture
def known():
    """A model with known weights, and its exact distribution."""
    model, machine = clone(TINY).partial_fit(STATES), random_machine()
    model.components_, model.intercept_hidden_, model.intercept_visible_ = machine
    return model, probabilities(*machine)


@parametrize_with_checks([TINY])
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setattr("skpuot.generative._rbm._UPDATES_PER_ITERATION", 2)
    check(estimator)


@pytest.mark.parametrize("likelihood_weight", [0, 0.7])
def test_gradient_matches_finite_differences(likelihood_weight):
    machine, rows = random_machine(), [1, 6, 6, 15]
    cost = cdist(STATES, STATES[rows], "cityblock")

    def loss(parameters):
        model = probabilities(*parameters)
        plan = ot.sinkhorn(model, np.full(4, 0.25), cost, 0.8, stopThr=1e-14)
        transport = np.sum(plan * cost + 0.8 * xlogy(plan, plan))
        return transport - likelihood_weight * np.log(model[rows]).mean()

    settings = {"reg": 0.8, "likelihood_weight": likelihood_weight, "tol": 1e-12}
    shares = probabilities(*machine)
    gradient, _ = loss_gradient(machine, STATES, shares, STATES[rows], **settings)
    for parameter, slopes in zip(machine, gradient, strict=True):
        for index in np.ndindex(parameter.shape):
            parameter[index] += 1e-5
            above = loss(machine)
            parameter[index] -= 2e-5
            slope = (above - loss(machine)) / 2e-5
            parameter[index] += 1e-5
            assert slopes[index] == pytest.approx(slope, abs=1e-7)


def test_transport_alone_learns_the_data(monkeypatch):
    monkeypatch.setattr("skpuot.generative._rbm._WARM_UP_UPDATES", 1e-9)
    settings = {"likelihood_weight": 0, "reg": 0.5, "learning_rate": 0.03}
    model = WassersteinRBM(3, batch_size=100, max_iter=8, random_state=0, **settings)
    model.fit(STATES[[0b0000, 0b0011, 0b0111]])
    learnt = probabilities(*model._machine())
    # Independent bits with the right means give these three 52% of the mass.
    assert learnt[[0b0000, 0b0011, 0b0111]].sum() > 0.85
    assert model.loss_curve_[-1] < model.loss_curve_[0] / 2


def test_samples_follow_the_exact_distribution(known):
    model, exact = known
    assert_allclose(frequencies(model.sample(20_000, n_steps=20)), exact, atol=0.01)
    states = np.zeros((20_000, 4))
    for _ in range(15):
        states = model.gibbs(states)
    assert_allclose(frequencies(states), exact, atol=0.01)


def test_transform_and_pseudo_likelihood(known):
    model, exact = known
    peer = BernoulliRBM(3).fit(STATES)
    peer.components_, peer.intercept_hidden_, _ = model._machine()
    assert_allclose(model.transform(STATES), peer.transform(STATES))
    flipped = exact[np.arange(16)[:, None] ^ [8, 4, 2, 1]]
    conditionals = exact[:, None] / (exact[:, None] + flipped)
    assert_allclose(model.score_samples(STATES), np.log(conditionals).sum(axis=1))


def test_score_is_minus_the_distance_to_samples(known):
    model, _ = known
    cost = cdist(STATES[:5], model.sample(500), "cityblock")
    assert model.score(STATES[:5]) == pytest.approx(-ot.emd2([], [], cost))


def test_completion_is_the_exact_conditional(known):
    model, exact = known
    fits = exact * (STATES[:, 0] == 1) * (STATES[:, 3] == 0)
    rows = pd.DataFrame([[1, None, None, 0], [None] * 4], dtype="Int64")
    result = model.complete(rows, n_steps=3000)
    assert_allclose(result, [fits @ STATES / fits.sum(), exact @ STATES], atol=0.03)
    assert_array_equal(result[0, [0, 3]], [1, 0])
    assert_allclose(model.complete(rows[1:], n_steps=3000), result[1:])


def test_denoising_is_the_exact_posterior(known):
    model, exact = known
    posterior = exact * (0.2 / 0.8) ** cdist(STATES, STATES, "cityblock")
    expected = posterior @ STATES / posterior.sum(axis=1, keepdims=True)
    assert_allclose(model.denoise(STATES, noise=0.2, n_steps=3000), expected, atol=0.03)
    assert_array_equal(model.denoise(STATES, noise=0), STATES)
    with pytest.raises(ValueError, match=r"noise must be a number in \[0, 0.5\]"):
        model.denoise(STATES, noise=10)


def test_every_form_of_input_gives_the_same_model():
    X = STATES[3:9]
    expected = clone(TINY).fit(X).components_
    for form in (
        X.astype(bool),
        (255 * X).astype(np.uint8),
        2 * X - 1,
        sparse.coo_matrix(X),
        pd.DataFrame(X).astype("boolean"),
    ):
        assert_array_equal(clone(TINY).fit(form).components_, expected)


def test_partial_fit_resumes_from_a_pickle():
    model = clone(TINY).partial_fit(STATES)
    before, restored = model.components_.copy(), pickle.loads(pickle.dumps(model))
    model.partial_fit(STATES)
    assert_array_equal(restored.partial_fit(STATES).components_, model.components_)
    assert not np.allclose(model.components_, before)


def test_convergence_is_reported(monkeypatch, capsys):
    monkeypatch.setattr("skpuot.generative._rbm._UPDATES_PER_ITERATION", 1)
    model = clone(TINY).set_params(max_iter=300, verbose=1).fit(np.ones((1, 4)))
    assert model.converged_
    assert len(model.loss_curve_) == model.n_iter_ < 300
    assert "loss=" in capsys.readouterr().err
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        assert not model.set_params(max_iter=3).fit(STATES).converged_


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"binarize": None}, "only 0 and 1, not 2"),
        ({"binarize": "0.5"}, "binarize"),
        ({"n_components": 0}, "n_components"),
        ({"batch_size": 1}, "batch_size must be an integer of at least 2"),
        ({"likelihood_weight": -1}, "likelihood_weight"),
        ({"learning_rate": 0}, "learning_rate"),
        ({"reg": None}, "reg"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        clone(TINY).set_params(**settings).fit(2 * STATES)


def test_too_large_a_batch_is_refused_at_once():
    with pytest.raises(MemoryError, match="Lower n_components or batch_size"):
        WassersteinRBM(batch_size=10**7).fit(STATES)


def test_a_rising_loss_is_not_called_convergence(monkeypatch):
    losses = itertools.count()
    monkeypatch.setattr(WassersteinRBM, "_update", lambda *_: next(losses))
    with pytest.warns(ConvergenceWarning, match="the loss rose"):
        assert not clone(TINY).set_params(max_iter=300).fit(STATES).converged_
