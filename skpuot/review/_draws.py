"""Random draws for counting: stratified by rank, and denser near the top."""

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from skpuot._utils import FloatArray, IndexArray
from skpuot.review._ledger import pending_draws

_FIRST_STRATUM = 6
_GROWTH = 1.35
_DECAY = 0.75
_FLAT = 1.0


def next_draw(
    ledger: Bunch, ranking: IndexArray, n: int, rng: np.random.RandomState
) -> IndexArray:
    """Return the drawn rows that await an answer, after drawing until there are `n`."""
    pending = pending_draws(ledger)
    ranking = ranking[~np.isin(ranking, pending)]
    n_new = min(n - len(pending), len(ranking))
    if n_new > 0:
        strata = np.full(len(ledger.answers), -1, dtype=np.int8)
        strata[ranking] = strata_by_rank(np.arange(len(ranking)))
        rows = ranking[draw(len(ranking), n_new, rng)]
        ledger.draws.append(Bunch(rows=rows, strata=strata))
    return pending_draws(ledger)


def strata_by_rank(ranks: IndexArray) -> NDArray[np.int8]:
    """Number strata that each hold a fixed share more rows than the one before."""
    size = np.log1p(ranks * (_GROWTH - 1) / _FIRST_STRATUM)
    return (size / np.log(_GROWTH)).astype(np.int8)


def draw_chances(n_rows: int, n: int) -> FloatArray:
    """Return each rank's chance of being among `n` drawn: one value a stratum."""
    ranks = np.arange(n_rows)
    strata = strata_by_rank(ranks)
    middles = np.bincount(strata, ranks) / np.bincount(strata)
    weights = (middles[strata] + _FLAT * n) ** -_DECAY
    # The top rows whose chance would pass 1 are taken, and the others share the rest.
    scales = (n - ranks) / weights[::-1].cumsum()[::-1]
    return np.minimum(1, weights * scales.max())


def draw(n_rows: int, n: int, rng: np.random.RandomState) -> IndexArray:
    """Return `n` distinct ranks in random order, so that any start is a sample too."""
    strata = strata_by_rank(np.arange(n_rows))
    shuffled = np.argsort(strata + rng.random_sample(n_rows))
    ends = draw_chances(n_rows, n).cumsum()
    marks = rng.uniform(1e-6, 1 - 1e-6) + np.arange(n)
    return rng.permutation(shuffled[np.searchsorted(ends, marks)])
