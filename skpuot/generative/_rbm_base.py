"""What a fitted restricted Boltzmann machine can do, however it was trained."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from skpuot._storage import Stored
from skpuot._utils import (
    FloatArray,
    IndexArray,
    Matrix,
    Seed,
    check_integer,
    check_memory,
    check_real,
    check_rows,
    gather,
    row_blocks,
)
from skpuot.generative._boltzmann import Machine, hamming
from skpuot.solvers._exact import SIMPLEX_BYTES_PER_PAIR, solve_transport
from skpuot.solvers._measures import dense_rows

_SCORE_SAMPLES = 500


def draw_seed(random_state: Seed) -> int:
    """Draw a seed for NumPy's `Generator`, which is quicker than `RandomState`."""
    return int(check_random_state(random_state).randint(2**31 - 1))


class BaseRBM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Stored, BaseEstimator):
    """Inference and sampling; a subclass supplies `fit`."""

    binarize: float | None
    random_state: Seed
    components_: FloatArray
    intercept_hidden_: FloatArray
    intercept_visible_: FloatArray
    chains_: FloatArray
    random_state_: np.random.RandomState

    def transform(self, X: ArrayLike) -> FloatArray:
        """Return the probability that each hidden unit is on.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        return expit(self._by_block(self._machine().hidden_field, X))

    def gibbs(self, v: ArrayLike) -> FloatArray:
        """Take one step of Gibbs sampling, with new random numbers at each call.

        Parameters
        ----------
        v : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Zeros and ones.
        """
        machine, rng = self._machine(), np.random.default_rng(self._next_seed())
        return self._by_block(partial(machine.gibbs, rng=rng), v)

    def sample(self, n_samples: int = 1, *, n_steps: int = 300) -> FloatArray:
        """Draw from the model, by running on from the chains that trained it.

        Parameters
        ----------
        n_samples : int, default=1
        n_steps : int, default=300
            Gibbs steps behind each sample. More make the samples less alike.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Zeros and ones.
        """
        machine = self._machine()
        n_samples = check_integer(n_samples, "n_samples")
        n_steps = check_integer(n_steps, "n_steps")
        rng = np.random.default_rng(draw_seed(self.random_state))
        check_memory(
            8 * n_samples * self.n_features_in_,
            what=f"Drawing {n_samples:,} samples",
            advice="Draw fewer at a time.",
        )
        samples = self.chains_[np.arange(n_samples) % len(self.chains_)]
        for rows in row_blocks(n_samples, self._row_bytes(), max_mib=4):
            samples[rows] = machine.gibbs(samples[rows], rng, n_steps)
        return samples

    def score_samples(self, X: ArrayLike) -> FloatArray:
        """Return each row's log-pseudo-likelihood, summed exactly over its bits.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        machine = self._machine()
        return self._by_block(machine.pseudo_likelihood, X, 24 * machine.weights.size)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Return minus the exact Wasserstein distance, in bits, from X to 500 samples.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : ignored

        Returns
        -------
        float
        """
        check_is_fitted(self)
        rows = check_rows(self, X, reset=False)
        check_memory(
            SIMPLEX_BYTES_PER_PAIR * _SCORE_SAMPLES * rows.shape[0],
            what=f"Scoring {rows.shape[0]:,} rows",
            advice="Score a few thousand of them.",
        )
        samples, blocks = (
            self.sample(_SCORE_SAMPLES),
            self._blocks(rows, self._row_bytes()),
        )
        cost = np.concatenate([hamming(bits, samples) for bits in blocks])
        a, b = (np.full(size, 1 / size) for size in cost.shape)
        return -solve_transport(a, b, cost).cost

    def complete(self, X: ArrayLike, *, n_steps: int = 250) -> FloatArray:
        """Replace each NaN by the probability that its bit is one, given the others.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            NaN marks a missing bit.
        n_steps : int, default=250
            Gibbs steps over which the probabilities are averaged.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Known bits are zero or one. Round the others for a best guess.
        """
        check_is_fitted(self)
        X = gather(X, type(self).__name__)
        rows = validate_data(
            self, X, reset=False, accept_sparse="csr", ensure_all_finite="allow-nan"
        )
        return self._posterior(rows, np.inf, n_steps)

    def denoise(
        self, X: ArrayLike, *, noise: float = 0.1, n_steps: int = 250
    ) -> FloatArray:
        """Return the probability that each bit was one, before some were flipped.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        noise : float, default=0.1
            The probability with which each bit was flipped, at most 0.5.
        n_steps : int, default=250
            Gibbs steps over which the probabilities are averaged.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Round it for a best guess.
        """
        check_is_fitted(self)
        noise = check_real(noise, "noise", low=0, high=0.5)
        return self._posterior(check_rows(self, X, reset=False), -logit(noise), n_steps)

    def _posterior(self, X: Matrix, trust: float, n_steps: int) -> FloatArray:
        """Infer the bits, if each one seen has the log-odds `trust` of being right."""
        machine, n_steps = self._machine(), check_integer(n_steps, "n_steps")
        seed, chances = draw_seed(self.random_state), []
        for bits in self._blocks(X, self._row_bytes()):
            evidence = np.select([bits == 1, bits == 0], [trust, -trust], 0.0)
            rng = np.random.default_rng(seed)
            chances.append(machine.posterior(evidence, rng, n_steps))
        return np.concatenate(chances)

    def _machine(self) -> Machine:
        check_is_fitted(self)
        return Machine(
            self.components_, self.intercept_hidden_, self.intercept_visible_
        )

    def _next_seed(self) -> int:
        return draw_seed(self.random_state_)

    def _row_bytes(self) -> int:
        return 40 * sum(self.components_.shape)

    def _by_block(
        self,
        function: Callable[[FloatArray], FloatArray],
        X: ArrayLike,
        row_bytes: int = 0,
    ) -> FloatArray:
        rows = check_rows(self, X, reset=False)
        blocks = self._blocks(rows, self._row_bytes() + row_bytes)
        return np.concatenate([function(bits) for bits in blocks])

    def _blocks(self, X: Matrix, row_bytes: int) -> Iterator[FloatArray]:
        for rows in row_blocks(X.shape[0], row_bytes, max_mib=4):
            yield self._bits(X, rows)

    def _bits(self, X: Matrix, rows: slice | IndexArray) -> FloatArray:
        """Return some rows as zeros and ones; NaN stays."""
        values = np.asarray(dense_rows(X, rows), dtype=np.float64)
        if self.binarize is not None:
            threshold = check_real(self.binarize, "binarize, if not None,")
            return np.where(np.isnan(values), np.nan, values > threshold)
        others = values[(values != 0) & (values != 1) & ~np.isnan(values)]
        if len(others):
            raise ValueError(
                f"With binarize=None, X must hold only 0 and 1, not {others[0]:g}. "
                "Set binarize to the threshold above which a value counts as 1."
            )
        return values

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
