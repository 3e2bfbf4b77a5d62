"""Columns of a batch whose values no mix of P and U explains."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from skpuot._storage import stored
from skpuot._utils import FloatArray, IndexArray, Matrix

_MAX_COLUMNS = 128
_LEVELS_OF_U = np.r_[0.005, 0.02, np.arange(1, 16) / 16, 0.98, 0.995]
_LEVELS_OF_P = np.array([0.1, 0.3, 0.5, 0.7, 0.9])


@stored("ColumnSummary")
@dataclass(frozen=True)
class ColumnSummary:
    """Some `columns`, their `knots`, and the shares of U and P below and up to those.

    A gap counts as the highest value. `sizes` are the independent rows of U and P. In
    the share `false_alarms` of batches without drift, some column may stand out.
    Columns that carry up to `max_reliance` of the evidence may be put back.
    """

    columns: IndexArray
    knots: FloatArray
    of_u: FloatArray
    of_p: FloatArray
    sizes: tuple[float, float]
    false_alarms: float = 0.01
    max_reliance: float = 0.1

    @classmethod
    def of(cls, pool: Matrix, positives: Matrix, sizes: tuple[float, float]) -> Self:
        """Summarise the columns in which P and U differ most."""
        gaps = np.abs(np.ravel(pool.mean(axis=0) - positives.mean(axis=0)))
        columns = np.sort(np.argsort(-gaps, kind="stable")[:_MAX_COLUMNS])
        pool, positives = _sorted(pool, columns), _sorted(positives, columns)
        knots = np.hstack([_at(pool, _LEVELS_OF_U), _at(positives, _LEVELS_OF_P)])
        knots.sort(axis=1)
        of_u, of_p = _shares_at(pool, knots), _shares_at(positives, knots)
        return cls(columns, knots, of_u, of_p, sizes)

    def shares_in(self, rows: Matrix) -> FloatArray:
        """Return for some rows what `of_u` is for U."""
        return _shares_at(_sorted(rows, self.columns), self.knots)

    def moved(self, seen: FloatArray, n_rows: int, prior: float) -> IndexArray:
        """Return the places in `columns` of those that moved, the clearest first.

        A column has moved if no weight on P explains it, or only one that the other
        columns contradict.
        """
        gaps = self.of_p - self.of_u
        tells = (gaps**2).sum(axis=1) + 1e-12
        weights = ((seen - self.of_u) * gaps).sum(axis=1) / tells
        weights = weights.clip(-prior / max(1 - prior, 1e-6), 1)
        misfits = self._misfits(seen, n_rows, weights[:, None])
        if (fits := misfits <= 1).any():
            median = {"q": 0.5, "weights": tells[fits], "method": "inverted_cdf"}
            common = np.quantile(weights[fits], **median)
            misfits[fits] = self._misfits(seen, n_rows, common)[fits]
        return _worst_first(misfits)

    def contradicting(
        self, seen: FloatArray, n_rows: int, prior: float, shares: FloatArray
    ) -> IndexArray:
        """Return the places of the columns that none of these shares explains."""
        weights = (shares - prior) / max(1 - prior, 1e-6)
        misfits = [self._misfits(seen, n_rows, weight) for weight in weights]
        return _worst_first(np.min(misfits, axis=0))

    def _misfits(self, seen: FloatArray, n_rows: int, weight: FloatArray) -> FloatArray:
        """Return each column's distance from a mix; chance explains up to one."""
        (n_u, n_p), expected = self.sizes, (1 - weight) * self.of_u + weight * self.of_p
        either = (_variance(x.clip(0, 1), n_rows) for x in (seen, expected))
        variance = np.maximum(*either) / n_rows
        variance += (1 - weight) ** 2 * _variance(self.of_u, n_u) / n_u
        variance += weight**2 * _variance(self.of_p, n_p) / n_p
        limit = -ndtri(self.false_alarms / seen.size) * np.sqrt(variance)
        return (np.abs(seen - expected) / limit).max(axis=1)

    def restored(self, rows: Matrix, places: IndexArray, weight: float) -> Matrix:
        """Give some columns the values that a mix of U and P has at the same ranks."""
        columns, n_knots = self.columns[places], self.knots.shape[1]
        old = _dense(rows, columns)
        new, levels = np.empty_like(old), (np.arange(len(old)) + 0.5) / len(old)
        mixed = (1 - weight) * self.of_u + weight * self.of_p
        for at, place in enumerate(places):
            middles = (mixed[place, 1:n_knots] + mixed[place, n_knots:-1]) / 2
            order = old[:, at].argsort(kind="stable")
            new[order, at] = self.knots[place, middles.searchsorted(levels)]
        rows = sparse.lil_array(rows) if sparse.issparse(rows) else rows.copy()
        rows[:, columns] = new
        return rows.tocsr() if sparse.issparse(rows) else rows


def _worst_first(misfits: FloatArray) -> IndexArray:
    return np.argsort(-misfits, kind="stable")[: np.sum(misfits > 1)]


def _dense(rows: Matrix, columns: IndexArray) -> FloatArray:
    return rows[:, columns].toarray() if sparse.issparse(rows) else rows[:, columns]


def _sorted(rows: Matrix, columns: IndexArray) -> FloatArray:
    """Return each column's values as a row. Single precision hides rounding errors."""
    with np.errstate(over="ignore"):
        return np.sort(_dense(rows, columns).T.astype(np.float32, order="C"), axis=1)


def _at(values: FloatArray, levels: FloatArray) -> FloatArray:
    return values[:, (levels * values.shape[1]).astype(np.intp)]


def _shares_at(values: FloatArray, knots: FloatArray) -> FloatArray:
    """Return each column's shares below its knots, and then those up to them."""
    counts = [
        [column.searchsorted(own, side) for side in ("left", "right")]
        for column, own in zip(values, knots, strict=True)
    ]
    return np.reshape(counts, (len(knots), -1)) / values.shape[1]


def _variance(shares: FloatArray, n_rows: float) -> FloatArray:
    """Return that of one row, given shares that were seen in so many rows."""
    shares = (shares * n_rows + 2) / (n_rows + 4)
    return shares * (1 - shares)
