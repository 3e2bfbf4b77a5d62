"""Fill gaps with values that suit the rest of their row."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from skpuot._storage import stored
from skpuot._utils import FloatArray, IndexArray, Matrix, column_quantiles, row_blocks

# A gap is told from its block of so many columns, which keeps the cost linear.
_N_COLUMNS = 64
_N_ROWS, _MIN_ROWS_PER_COLUMN = 10_000, 10
_OUTER, _RIDGE = 0.01, 0.01


@stored("GapFiller")
@dataclass(frozen=True)
class GapFiller:
    """A normal law for some columns, with the inverse of their correlations.

    A lone gap takes its mean given the other cells. But a row of means is more central
    than any real row, so several gaps step aside by nearly one deviation each.
    """

    columns: IndexArray
    low: FloatArray
    high: FloatArray
    center: FloatArray
    unit: FloatArray
    precision: FloatArray

    def fill(self, values: FloatArray) -> FloatArray:
        """Return the rows of these columns without their NaNs."""
        is_gap, low, high = np.isnan(values), self.low, self.high
        scores = np.nan_to_num((values.clip(low, high) - self.center) / self.unit)
        pulls, n_gaps = -scores @ self.precision, is_gap.sum(axis=1)
        for n in np.unique(n_gaps[n_gaps > 0]):
            rows = np.flatnonzero(n_gaps == n)[:, None]
            gaps = is_gap[rows[:, 0]].nonzero()[1].reshape(-1, n)
            among = self.precision[gaps[:, :, None], gaps[:, None]]
            steps = np.resize([-1, 1], n) * (1 - 1 / n) ** 0.5
            sides = pulls[rows, gaps] + np.linalg.cholesky(among) @ steps
            scores[rows, gaps] = np.linalg.solve(among, sides[..., None])[..., 0]
        filled = (self.center + self.unit * scores).clip(low, high)
        return np.where(is_gap, filled, values)


def fit_fillers(X: Matrix, columns: IndexArray) -> list[GapFiller]:
    """Learn to fill the NaNs in some columns of X."""
    sample, fillers = X[:: 1 + X.shape[0] // _N_ROWS], []
    for start in range(0, len(columns), _N_COLUMNS):
        values = _dense(sample[:, (block := columns[start : start + _N_COLUMNS])])
        values[np.isinf(values)] = np.nan
        low, high = (sign * column_quantiles(sign * values, _OUTER) for sign in (1, -1))
        unit = np.where(high > low, high - low, 1)
        scores = (values.clip(low, high) - low) / unit
        # Each column's moments come from its own values, or gaps would shrink them.
        n_values = (~np.isnan(scores)).sum(axis=0).clip(min=1)
        mean = np.nansum(scores, axis=0) / n_values
        scores = np.nan_to_num(scores - mean)
        deviation = ((scores**2).sum(axis=0) / n_values) ** 0.5 + 1e-9
        scores /= deviation * n_values**0.5
        # Correlations of a few rows would be noise, and would give those rows away.
        are_many = len(scores) >= _MIN_ROWS_PER_COLUMN * len(block)
        correlations = scores.T @ scores * are_many
        np.fill_diagonal(correlations, 1 + _RIDGE + len(block) / len(scores))
        # The side to which a gap steps must not depend on the order of the columns.
        order = np.argsort(mean.round(5), kind="stable")
        center, unit = (low + unit * mean)[order], (unit * deviation)[order]
        precision = np.linalg.inv(correlations[np.ix_(order, order)])
        fillers.append(
            GapFiller(block[order], low[order], high[order], center, unit, precision)
        )
    return fillers


def fill_gaps(X: Matrix, fillers: list[GapFiller], usual: FloatArray) -> None:
    """Replace the NaNs of an array or a sorted CSR array. Others take the `usual`."""
    if not np.isnan(X.data if sparse.issparse(X) else X).any():
        return
    for filler in fillers:
        for rows in row_blocks(X.shape[0], 24 * len(filler.columns) ** 2):
            values = _dense(X[rows][:, filler.columns])
            if len((gaps := np.isnan(values).nonzero())[0]):
                places = rows.start + gaps[0], filler.columns[gaps[1]]
                X[places] = filler.fill(values)[gaps]
    if sparse.issparse(X):
        np.copyto(X.data, usual[X.indices], where=np.isnan(X.data))
    else:
        np.copyto(X, usual, where=np.isnan(X))


def _dense(X: Matrix) -> FloatArray:
    return (X.toarray() if sparse.issparse(X) else X).astype(float)
