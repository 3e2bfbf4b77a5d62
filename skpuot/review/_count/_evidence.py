"""The log, boiled down to counts that the curve can be fitted to.

All rows of U stand in one line: those read down the ranking, and then the others by
rank. No row that is evidence is placed by a model that has seen its answer. The line is
cut into *cells*, each with one rate of positives. A *group* is the rows of a cell that
have the same answers.

- Rows read down the ranking show where the curve has come to.
- A random draw shows the rate in each stratum of the ranking that it was drawn from.
  So do answers of the user's own choice, if they are spread as a draw would be.
- P's held-out ranks show how the positives are spread, unless P leans to the top.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from skpuot._utils import BoolArray, FloatArray, IndexArray
from skpuot.review._count._samples import random_samples
from skpuot.review._log import (
    COUNT,
    FIND,
    NEGATIVE,
    NEVER,
    Log,
    Reading,
    strata_by_rank,
)

# The probabilities that a positive is called negative, and a negative positive.
ErrorRates = tuple[float, float]


def answer_log_odds(log: Log, error_rates: ErrorRates) -> FloatArray:
    """Return what each row's answers add to the log-odds that it is positive."""
    if not any(error_rates):
        return np.select([log.answers == NEGATIVE, log.is_found], [-np.inf, np.inf])
    return np.where(
        log.is_marked, np.inf, vote_log_odds(log.opinions.votes, error_rates)
    )


def vote_log_odds(votes: IndexArray, error_rates: ErrorRates) -> FloatArray:
    """Return the same for some numbers of "no" and of "yes"."""
    missed, invented = np.clip(error_rates, 1e-9, None)
    return np.log([missed / (1 - invented), (1 - missed) / invented]) @ votes


class Tally(NamedTuple):
    """`counts` of answers that weigh the same, at each of some `places`."""

    places: IndexArray
    weights: FloatArray
    counts: IndexArray


class CurveEvidence:
    """What the likelihood needs, for a count of the rows that `is_chosen` marks.

    A weight is the probability that a row is positive by its answers alone: 1 or 0 if
    answers are never wrong, and a half if it has none.
    """

    def __init__(
        self, log: Log, reading: Reading, error_rates: ErrorRates, is_chosen: BoolArray
    ) -> None:
        self._log, self._reading, self._is_chosen = log, reading, is_chosen
        self._weights = expit(answer_log_odds(log, error_rates))
        self._samples = list(random_samples(log, reading))
        read, ahead = self._line()
        line, cells = np.append(read, ahead), self._make_cells(read, ahead)

        codes, weights = pd.factorize(self._weights[line], sort=True)
        keys, groups = np.unique(cells * len(weights) + codes, return_inverse=True)
        self.cell_of_group, codes = np.divmod(keys, len(weights))
        self.weights, self.sizes = weights[codes], np.bincount(groups)
        self.groups = np.full(len(log.answers), -1)
        self.groups[line] = groups

        is_answered = log.is_reviewed[read]
        self.read = self._tally(read[is_answered], cells[: len(read)][is_answered])
        self.drawn, self.undrawn = self._tally_samples()

        baseline = log.numbers["baseline"][0]
        self.baseline, strata = log.events[baseline].details, log.strata(baseline)
        members = self._members(np.where(log.in_u, strata, -1))
        of_p, at_first = (
            np.bincount(strata[rows & (strata >= 0)], minlength=strata.max() + 1)
            for rows in (log.is_known, ~log.roster.is_known)
        )
        # Where rows have left U, as great a share of P no longer speaks for it.
        used = np.flatnonzero(sizes := members.sum(axis=0))
        self.pool_by_stratum = members[:, used]
        self.known = of_p[used] * (sizes[used] / at_first[used])

    def _line(self) -> tuple[IndexArray, IndexArray]:
        """Return the rows that were read down the ranking, and all the others."""
        log, reading, source = self._log, self._reading, self._reading.source
        # A list that nobody has answered must not matter, and nor must its ranking.
        last_list = reading.read_in[np.isin(source, [FIND, COUNT])].max(initial=NEVER)
        first_whole = log.ranking_after(log.entries[-1])
        strata = log.strata(max(log.ranking_before(last_list), first_whole))
        # A row that the model no longer ranks has an answer, and keeps its first place.
        strata = np.where(strata < 0, log.strata(log.numbers["baseline"][0]), strata)
        for sample in self._samples:
            strata[sample.rows] = sample.strata[sample.rows]
        ahead = np.flatnonzero(log.in_u & (source != FIND))
        ahead = ahead[np.argsort(strata[ahead] + log.tie_breakers[ahead])]
        return reading.line[source[reading.line] == FIND], ahead

    def _make_cells(self, read: IndexArray, ahead: IndexArray) -> IndexArray:
        """Cut the line into bands that are small at the top and where reading ends."""
        rows = np.append(read, ahead)
        ranks = np.arange(len(rows))
        distances = np.minimum(ranks, np.abs(ranks - len(read)))
        bands = np.cumsum(np.diff(strata_by_rank(distances), prepend=0) != 0)
        places = self._places_of_doubtful_answers()[rows]
        ranks = np.where(places < len(read), places, ranks)
        bands = bands[ranks]
        is_chosen = self._is_chosen[rows]
        is_skipped = self._reading.is_skipped[rows]
        keys = 4 * bands + 2 * is_skipped + is_chosen
        keys, cells = np.unique(keys, return_inverse=True)
        heights = -ndtri((ranks + 0.5) / len(rows))
        share_chosen = np.bincount(bands, is_chosen) / np.bincount(bands).clip(min=1)
        self.cells = (
            np.bincount(cells, heights) / np.bincount(cells),
            keys // 2 % 2,
            keys % 2 - share_chosen[keys // 4],
        )
        return cells

    def _places_of_doubtful_answers(self) -> IndexArray:
        """Say where the reading would have come to the rows that were drawn or picked.

        An answer that may be wrong is weighed against the rate at that place. All other
        rows get a place beyond the line.
        """
        log, reading = self._log, self._reading
        baseline = log.numbers["baseline"][0]
        is_doubtful = log.opinions.votes.any(axis=0) & ~np.isin(self._weights, [0, 1])
        is_doubtful &= log.in_u & (reading.source != FIND)
        places = np.full(log.n_rows, log.n_rows)
        for number in np.unique(log.drawn_in[is_doubtful]):
            ranking = log.ranking_before(number)
            strata = log.strata(baseline if ranking == NEVER else ranking)
            keys, is_ranked = strata + log.tie_breakers, log.in_u & (strata >= 0)
            was_read = (reading.source == FIND) & (reading.read_in < number)
            others = np.sort(keys[is_ranked & ~was_read & ~is_doubtful])
            is_own = is_doubtful & is_ranked & (log.drawn_in == number)
            places[is_own] = was_read.sum() + np.searchsorted(others, keys[is_own])
        return places

    def _tally(self, rows: IndexArray, places: IndexArray) -> Tally:
        pairs = np.array([places, self._weights[rows]])
        (places, weights), counts = np.unique(pairs, axis=1, return_counts=True)
        return Tally(places.astype(np.intp), weights, counts)

    def _members(self, strata: IndexArray) -> FloatArray:
        """Count each group's rows in each stratum, given each row's stratum or -1."""
        rows, shape = np.flatnonzero(strata >= 0), (len(self.sizes), strata.max() + 1)
        keys = np.ravel_multi_index((self.groups[rows], strata[rows]), shape)
        return np.bincount(keys, minlength=np.prod(shape)).reshape(shape).astype(float)

    def _tally_samples(self) -> tuple[Tally, FloatArray]:
        """Return the answers in each sample's strata, and each stratum's rest."""
        log = self._log
        places = np.full(log.n_rows, -1)
        undrawn, n_places = [np.empty((len(self.sizes), 0))], 0
        for rows, strata, is_rest in self._samples:
            strata = np.where(
                strata < 0, -1, 2 * strata.astype(np.intp) + self._is_chosen
            )
            is_rest = is_rest & np.isin(strata, strata[rows]) & (strata >= 0)
            # A stratum with no unknown row has nothing left to say.
            used = np.unique(strata[is_rest & ~log.is_reviewed])
            rows = rows[np.isin(strata[rows], used)]
            places[rows] = n_places + np.searchsorted(used, strata[rows])
            if len(used):
                undrawn.append(self._members(np.where(is_rest, strata, -1))[:, used])
            n_places += len(used)
        rows = np.flatnonzero(places >= 0)
        return self._tally(rows, places[rows]), np.hstack(undrawn)
