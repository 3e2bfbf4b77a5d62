"""A restricted Boltzmann machine trained under a Wasserstein loss."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.utils import gen_batches
from tqdm.auto import tqdm

from skpuot._utils import (
    FloatArray,
    Matrix,
    Seed,
    check_integer,
    check_memory,
    check_real,
    check_rows,
    warn_unconverged,
)
from skpuot.generative._boltzmann import Machine, descend, loss_gradient
from skpuot.generative._rbm_base import BaseRBM, draw_seed

_UPDATES_PER_ITERATION = 25
_REG_SHARE = 0.1
_CENTRE_RATE = 0.02
# Chains far from the data get little signal from transport, so the likelihood leads
# at first. Its extra weight falls by a factor of e in this many updates.
_WARM_UP_UPDATES = 150
_WARM_UP_ITERATIONS = 20
_PATIENCE = 10
_N_PLATEAUS = 4
_SLOWDOWN = 3
_DIVERGED = 1.2


class WassersteinRBM(BaseRBM):
    """A restricted Boltzmann machine whose samples are near the data in Hamming cost.

    The likelihood only asks that the data be probable. This loss also asks how many
    bits separate the model's samples from the data, which favours typical
    samples over varied ones. Each update solves entropic transport from persistent
    Gibbs chains to a batch of rows, and follows the gradient of its dual.

    Parameters
    ----------
    n_components : int, default=64
        Number of hidden units.
    reg : float or "auto", default="auto"
        Strength of the entropy, in bits of Hamming cost. "auto" is a tenth of the mean
        distance between two rows.
    likelihood_weight : float, default=0.03
        Weight of the negative log-likelihood, beside the transport cost in units of
        that mean distance. It keeps the chains mixing; a large value gives an
        ordinary RBM. An extra weight of 1 fades out over the first 500 updates.
    weight_decay : float, default=1e-5
        Weight of half the squared norm of `components_`.
    learning_rate : float, default=0.01
        About the largest change of a weight in one update, at the start.
    batch_size : int, default=200
        Number of chains, and of rows in an update.
    n_gibbs_steps : int, default=5
        Steps that the chains take between updates.
    max_iter : int, default=300
        Most iterations. Each is 25 updates on random batches, whatever the size of X.
    tol : float, default=1e-3
        After ten iterations that do not lower the best loss by this share, the
        learning rate is divided by three. The fourth time, the fit has converged.
    binarize : float or None, default=0.5
        Values above this count as 1, and the others as 0. With None, any value
        but 0 and 1 is an error.
    random_state : int, RandomState instance or None, default=None
        Seeds the fit, and each call of `sample`, `score`, `complete` and `denoise`.
        With None, each draws anew.
    verbose : int, default=0
        Show progress if positive.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The weights.
    intercept_hidden_ : ndarray of shape (n_components,)
        Biases of the hidden units.
    intercept_visible_ : ndarray of shape (n_features,)
        Biases of the visible units.
    chains_ : ndarray of shape (batch_size, n_features)
        The last states of the persistent chains.
    mean_distance_ : float
        The mean Hamming distance between two rows, or 1 if that is more.
    reg_ : float
        The strength of entropy used.
    loss_curve_ : ndarray of shape (n_iter_,)
        Mean transport cost from the chains to the batches in each iteration, in bits.
    loss_ : float
        The last of them.
    n_iter_ : int
        Iterations made; a call of `partial_fit` counts as one.
    converged_ : bool
        Whether `fit` met `tol`.
    random_state_ : RandomState instance
        The source of randomness for `gibbs` and `partial_fit`.
    n_features_in_ : int
        Number of visible units.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had column names.

    References
    ----------
    G. Montavon, K.-R. Müller and M. Cuturi, "Wasserstein Training of Restricted
    Boltzmann Machines", NeurIPS 2016.

    Examples
    --------
    >>> import numpy as np
    >>> from skpuot.generative import WassersteinRBM
    >>> X = [[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]]
    >>> rbm = WassersteinRBM(4, batch_size=20, n_gibbs_steps=1, random_state=0).fit(X)
    >>> rbm.complete([[1, 1, np.nan, 0, np.nan, 0]]).round()
    array([[1., 1., 1., 0., 0., 0.]])
    >>> rbm.denoise([[0, 1, 0, 1, 1, 1]]).round()
    array([[0., 0., 0., 1., 1., 1.]])
    """

    def __init__(
        self,
        n_components: int = 64,
        *,
        reg: float | str = "auto",
        likelihood_weight: float = 0.03,
        weight_decay: float = 1e-5,
        learning_rate: float = 0.01,
        batch_size: int = 200,
        n_gibbs_steps: int = 5,
        max_iter: int = 300,
        tol: float = 1e-3,
        binarize: float | None = 0.5,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.reg = reg
        self.likelihood_weight = likelihood_weight
        self.weight_decay = weight_decay
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.n_gibbs_steps = n_gibbs_steps
        self.max_iter = max_iter
        self.tol = tol
        self.binarize = binarize
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Train the machine.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Binary rows, or values that `binarize` makes binary.
        y : ignored

        Returns
        -------
        self
        """
        rows = check_rows(self, X, reset=True)
        self._check_parameters()
        self._start(rows)
        rng = np.random.default_rng(self._next_seed())
        best, n_stalled, n_plateaus = np.inf, 0, 0
        with tqdm(desc="Wasserstein RBM", disable=not self.verbose) as progress:
            while self.n_iter_ < self.max_iter and n_plateaus < _N_PLATEAUS:
                rate = self.learning_rate / _SLOWDOWN**n_plateaus
                shape = _UPDATES_PER_ITERATION, self.batch_size
                batches = rng.integers(rows.shape[0], size=shape)
                self._record(
                    [self._update(self._bits(rows, at), rate, rng) for at in batches]
                )
                progress.set_postfix(loss=self.loss_, rate=rate, refresh=False)
                progress.update()
                is_better = self.loss_ < best * (1 - self.tol)
                if is_better or self.n_iter_ <= _WARM_UP_ITERATIONS:
                    best, n_stalled = self.loss_, 0
                elif (n_stalled := n_stalled + 1) == _PATIENCE:
                    n_plateaus, n_stalled = n_plateaus + 1, 0
        has_diverged = self.loss_ > _DIVERGED * self.loss_curve_[0] + 1
        self.converged_ = n_plateaus == _N_PLATEAUS and not has_diverged
        if not self.converged_:
            reason = (
                ": the loss rose. Lower learning_rate, or raise likelihood_weight."
                if has_diverged
                else f" in max_iter={self.max_iter} iterations. Raise max_iter or tol."
            )
            warn_unconverged(f"The fit did not converge{reason}")
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Make one update for each `batch_size` rows, at the full `learning_rate`.

        The first call sets `reg_`, so give it a fair sample of the data.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : ignored

        Returns
        -------
        self
        """
        is_first = not hasattr(self, "components_")
        rows = check_rows(self, X, reset=is_first)
        self._check_parameters()
        if is_first:
            self._start(rows)
        rng, rate = np.random.default_rng(self._next_seed()), self.learning_rate
        batches = gen_batches(rows.shape[0], self.batch_size)
        self._record([self._update(self._bits(rows, at), rate, rng) for at in batches])
        self.converged_ = False
        return self

    def _check_parameters(self) -> None:
        for name in "n_components", "batch_size", "n_gibbs_steps", "max_iter":
            check_integer(getattr(self, name), name, low=1 + (name == "batch_size"))
        for name in "likelihood_weight", "weight_decay", "tol":
            check_real(getattr(self, name), name, low=0)
        check_real(self.learning_rate, "learning_rate", low=0, closed="neither")
        if self.reg != "auto":
            check_real(self.reg, 'reg, if not "auto",', low=0, closed="neither")

    def _start(self, X: Matrix) -> None:
        """Begin with independent bits that have the data's means."""
        n_samples, n_features = X.shape
        shape = self.n_components, n_features
        check_memory(
            64 * (self.n_components + self.batch_size) * (n_features + self.batch_size),
            what=f"Training {shape[0]:,} x {shape[1]:,} weights on batches of "
            f"{self.batch_size:,}",
            advice="Lower n_components or batch_size.",
        )
        counts = np.zeros(n_features)
        for bits in self._blocks(X, 32 * n_features):
            counts += bits.sum(axis=0)
        means = counts / n_samples
        self.mean_distance_ = max(float(2 * means @ (1 - means)), 1.0)
        is_auto = self.reg == "auto"
        self.reg_ = _REG_SHARE * self.mean_distance_ if is_auto else float(self.reg)

        rng = self.random_state_ = np.random.RandomState(draw_seed(self.random_state))
        self.components_ = rng.normal(scale=0.01, size=shape)
        self.intercept_hidden_ = np.zeros(self.n_components)
        self.intercept_visible_ = logit((counts + 1) / (n_samples + 2))
        self.chains_ = (rng.random((self.batch_size, n_features)) < means) * 1.0
        self._moments = [np.zeros_like(array) for array in self._machine()]
        self._centres = [np.full(self.n_components, 0.5), means]
        self._n_updates, self.n_iter_, self.loss_curve_ = 0, 0, np.empty(0)

    def _update(
        self, batch: FloatArray, rate: float, rng: np.random.Generator
    ) -> float:
        machine, unit = self._machine(), self.mean_distance_
        self.chains_ = machine.gibbs(self.chains_, rng, self.n_gibbs_steps)
        weight = self.likelihood_weight + np.exp(-self._n_updates / _WARM_UP_UPDATES)
        gradient, transport = loss_gradient(
            machine,
            self.chains_,
            np.full(len(self.chains_), 1 / len(self.chains_)),
            batch,
            reg=self.reg_,
            likelihood_weight=weight * unit,
        )
        gradient.weights[:] += unit * self.weight_decay * machine.weights
        self._n_updates += 1
        moments = Machine._make(self._moments)
        descend(
            machine,
            gradient,
            moments,
            self._centres,
            rate=rate,
            n_updates=self._n_updates,
        )
        # Centres from this batch alone would share the gradient's noise, and bias it.
        activity = expit(machine.hidden_field(batch))
        for centre, units in zip(self._centres, (activity, batch), strict=True):
            centre += _CENTRE_RATE * (units.mean(axis=0) - centre)
        return float(transport.cost)

    def _record(self, costs: list[float]) -> None:
        self.loss_ = float(np.mean(costs))
        self.loss_curve_ = np.append(self.loss_curve_, self.loss_)
        self.n_iter_ += 1
