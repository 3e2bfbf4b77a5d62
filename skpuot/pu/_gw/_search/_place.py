"""What shared columns add to shape: which rows of U lie where P does, despite a shift.

Everything is computed from distances, so it holds for any metric and for sparse rows.
"""

from dataclasses import dataclass

import numpy as np

from skpuot._utils import FloatArray
from skpuot.pu._gw._search._graph import top_k
from skpuot.solvers._gromov import LinearStep

_MAX_VOTING_POSITIVES = 500
# Half of P may stay unmatched: the other domain need not have all of its kinds.
_ROOM = 2
_COSINE_SHARPNESS, _RIDGE = 2, 0.005
# Energy distances that differ by less than this do not tell two voters apart.
_ENERGY_FLOOR = 0.02
_HALF_TRUST_ENERGY = 0.8


@dataclass(frozen=True)
class Place:
    """The distances within and between shuffled samples, of which `size` rows move."""

    unlabeled: FloatArray
    positives: FloatArray
    direct: FloatArray
    size: int

    @property
    def energy_noise(self) -> float:
        """The expected energy distance between two samples of one distribution."""
        return 1 / self.size + 1 / len(self.positives)

    def energy(self, selection: FloatArray) -> float:
        """Return the energy distance to P, over the mean distance within the two."""
        weights = selection / self.size
        within = weights @ self.unlabeled @ weights + self.positives.mean()
        between = 2 * (weights @ self.direct).mean()
        return max(between - within, 0.0) / (within / 2 + 1e-9)

    def trust(self, selection: FloatArray) -> float:
        """Return 1 for rows that lie where P does, falling to 0 as they lie apart."""
        shift = max(self.energy(selection) - self.energy_noise, 0)
        return 1 / (1 + (shift / _HALF_TRUST_ENERGY) ** 4)

    def votes(self) -> FloatArray:
        """Return each row's share of the votes of four ways to select rows near P.

        Transport and a kernel classifier each vote by distance and by direction from
        U's mean. Direction withstands a shift better, but is blind to a class in the
        middle of U, so a vote counts less the further its rows lie from P.
        """
        direct = self.direct[:, :_MAX_VOTING_POSITIVES]
        n_rows, n_positives = direct.shape
        among_p = self.positives[:n_positives, :n_positives]
        squares = np.block([[self.unlabeled, direct], [direct.T, among_p]]) ** 2
        cosines = _centred_cosines(squares, n_rows)
        width = np.quantile(direct, self.size / n_rows / 2) ** 2 + 1e-9
        scores = (
            self._moved(direct, room=1),
            self._moved(1 - cosines[:n_rows, n_rows:], room=_ROOM),
            _kernel_ridge(np.exp(-squares / width), n_rows),
            _kernel_ridge(np.exp(_COSINE_SHARPNESS * (cosines - 1)), n_rows),
        )
        selections = np.array([top_k(score.round(9), self.size) for score in scores])
        energies = np.array([self.energy(selection) for selection in selections])
        weights = (energies + self.energy_noise + _ENERGY_FLOOR) ** -2
        return weights @ selections / weights.sum()

    def _moved(self, cost: FloatArray, room: float) -> FloatArray:
        """Return the mass that partial Wasserstein transport moves from each row."""
        a = np.full(len(cost), 1 / self.size)
        b = np.full(cost.shape[1], room / cost.shape[1])
        return LinearStep(a, b, min(1.0, a.sum(), b.sum()))(cost).sum(axis=1)


def _centred_cosines(squares: FloatArray, n_unlabeled: int) -> FloatArray:
    """Return the cosines between rows as seen from U's mean, by the law of cosines."""
    to_pool = squares[:n_unlabeled].mean(axis=0)
    radii = np.maximum(to_pool - to_pool[:n_unlabeled].mean() / 2, 1e-9)
    products = (radii[:, None] + radii - squares) / 2
    return np.clip(products / np.sqrt(np.outer(radii, radii)), -1, 1)


def _kernel_ridge(kernel: FloatArray, n_unlabeled: int) -> FloatArray:
    """Score U by a least-squares classifier of P against U, in equal shares."""
    sizes = [n_unlabeled, len(kernel) - n_unlabeled]
    penalty = _RIDGE * np.repeat(sizes, sizes)
    labels = np.repeat([-1.0, 1.0], sizes)
    weights = np.linalg.solve(kernel + 1 + np.diag(penalty), labels)
    return (labels - penalty * weights)[:n_unlabeled]
