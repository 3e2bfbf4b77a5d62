"""How much a set of rows looks like a sample of P, judged by distances alone.

The Gromov-Wasserstein loss is a poor judge between selections: it is lowest for
scattered rows that are picked to mimic P, and for any group with a narrow spread of
distances. So selections are compared with P through summaries that no isometry changes
and that need no matching, each against its own noise between samples of P.
"""

from functools import cached_property

import numpy as np

from skpuot._utils import FloatArray, IndexArray

_LEVELS = (np.arange(20) + 0.5) / 20
_N_AXES = 40
_MAX_ROWS = 128
_N_DRAWS_OF_P, _MAX_DRAWS_OF_U = 10, 3
# Keeps the logarithms finite when P's samples do not vary.
_MIN_NOISE = 1e-4
# The traits that are compared, and whether each keeps its unit of length.
_TERMS = [(trait, False) for trait in ("modes", "distances", "eccentricity", "spacing")]
_TERMS += [("axes", True), ("axes", True), ("distances", True)]
Shape = dict[str, FloatArray]


def describe(distances: FloatArray, rows: IndexArray) -> Shape:
    """Summarise some rows: their size, and five unit-free traits of their shape."""
    n_rows, distances = len(rows), distances[np.ix_(rows, rows)]
    pairs = distances[np.triu_indices(n_rows, 1)] if n_rows > 1 else np.zeros(1)
    size = np.sqrt(np.mean(pairs**2))
    distances = distances / (size or 1)
    squares = distances**2
    n_near = min(max(3, n_rows // 20), n_rows - 1)
    near = np.sort(distances, axis=1)[:, : n_near + 1].sum(axis=1) / max(n_near, 1)
    return {
        "size": np.array([size]),
        "axes": _spectrum(-squares / 2),
        "modes": _spectrum(np.exp(-3 * squares)),
        "distances": _quantiles(pairs / (size or 1)),
        "eccentricity": _quantiles(np.sqrt(squares.mean(axis=1))),
        "spacing": _quantiles(near),
    }


def describe_rows(distances: FloatArray, rows: IndexArray, n_rows: int) -> Shape:
    """Average the summaries of a few runs of `n_rows` among some shuffled rows."""
    n_draws = min(_MAX_DRAWS_OF_U, -(-len(rows) // n_rows))
    starts = np.linspace(0, len(rows) - n_rows, n_draws).astype(np.intp)
    return _average([describe(distances, rows[at : at + n_rows]) for at in starts])


def _quantiles(values: FloatArray) -> FloatArray:
    return np.sort(values)[(_LEVELS * len(values)).astype(np.intp)]


def _spectrum(kernel: FloatArray) -> FloatArray:
    """Return the deviations along the principal axes of a kernel's feature space."""
    means = kernel.mean(axis=0)
    centred = kernel - means - means[:, None] + means.mean()
    variances = np.linalg.eigvalsh(centred / len(kernel))[::-1][:_N_AXES]
    variances = np.where(variances > 1e-10, variances, 0)
    return np.pad(np.sqrt(variances), (0, _N_AXES - len(variances)))


def _rms(values: FloatArray) -> float:
    return float(np.sqrt(np.mean(values**2)))


class ShapeReference:
    """P's shape at the sample size of a selection, since the summaries depend on it."""

    def __init__(self, distances: FloatArray, size: int, *, rescale: bool) -> None:
        self.n_rows = min(size, len(distances), _MAX_ROWS)
        self._rescale = rescale
        rng = np.random.default_rng(0)

        def draw(n_rows: int) -> list[Shape]:
            orders = (rng.permutation(len(distances)) for _ in range(_N_DRAWS_OF_P))
            return [describe(distances, order[:n_rows]) for order in orders]

        draws = draw(self.n_rows)
        self._mean = _average(draws)
        # Draws from a small P overlap, and so vary less than fresh samples would.
        if 2 * self.n_rows > len(distances):
            draws = draw(max(1, len(distances) // 2))
        self._noise = {
            trait: _rms(np.std([each[trait] for each in draws], axis=0)) + _MIN_NOISE
            for trait in self._mean
        }

    @cached_property
    def least_mismatch(self) -> float:
        """The mismatch of P with itself, which is all sampling noise."""
        return self.mismatch(self._mean)

    def mismatch(self, shape: Shape) -> float:
        """Return the mean log deviation of a shape from P's; lower is closer."""
        sizes = shape["size"][0] + 1e-9, self._mean["size"][0] + 1e-9
        ratio = 1.0 if self._rescale else sizes[0] / sizes[1]

        def deviation(trait: str, has_unit: bool) -> float:
            error = _rms(shape[trait] * (ratio if has_unit else 1) - self._mean[trait])
            return float(np.log(error + self._noise[trait]))

        return float(np.mean([deviation(*term) for term in _TERMS]))


def _average(shapes: list[Shape]) -> Shape:
    return {trait: np.mean([s[trait] for s in shapes], axis=0) for trait in shapes[0]}
