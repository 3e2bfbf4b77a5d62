"""One search of a pool. Pickles name this module and its classes."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, get_tags

from skpuot._storage import Stored
from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Seed,
    check_choice,
    check_integer,
    check_real,
    check_row_order,
)
from skpuot.inspection import find_reasons
from skpuot.review import _doubts, _status, _suggestions
from skpuot.review._answers import (
    answer_events,
    check_error_rate,
    check_in_u,
    check_reviewer,
)
from skpuot.review._count import Count, Posterior, infer_posterior
from skpuot.review._log import (
    NEVER,
    UNANSWERED,
    Event,
    Journal,
    Log,
    find_reading,
    history,
    new_event,
)
from skpuot.review._model import Ranker, check_model
from skpuot.review._names import read_rows
from skpuot.review._pool import Pool
from skpuot.review._stopping import RecallTest


@dataclass(frozen=True)
class CountEstimate(Stored):
    """How many rows are positive: the result of :meth:`Review.estimate`.

    Attributes
    ----------
    count : float
        The estimate, which includes those found. With an `error_rate` it may be less
        than `found`, as some of those may be wrong.
    low, high : float
        A 90% interval.
    found : int
        How many are confirmed so far.

    Examples
    --------
    >>> from skpuot import CountEstimate
    >>> estimate = CountEstimate(count=120.0, low=95.0, high=160.0, found=80)
    >>> estimate.count - estimate.found
    40.0
    """

    count: float
    low: float
    high: float
    found: int


class Review(Stored):
    """Search a pool for its positives: check some rows, learn, count and stop.

    Rows are named by X's pandas index, or else by their position. The search keeps a
    log of all that it has handed out and been told, and works from that alone.

    Parameters
    ----------
    model : PartialWPU, PartialGWPU or Pipeline
        It is cloned, and fitted again when the answers warrant it. A Pipeline must end
        in one of the two. Its other steps are fitted at the start, and by `add`.
    X : {dataframe, array-like, sparse matrix} with n_samples rows
        P and U together, as the model takes them.
    y : array-like of shape (n_samples,), default=None
        One label for the rows of P and another for those of U. Not read by a
        :class:`PartialGWPU` that has `positives`.
    groups : array-like of shape (n_samples,), default=None
        Rows with the same value are held out together; see :meth:`PartialWPU.fit`.
    pairs : array-like of int of shape (n_samples,), default=None
        Each row's position in the model's `source`; see :meth:`PartialGWPU.fit`.
    journal : str or path, default=None
        An SQLite file in which each call saves what it changes before it returns. If
        the file exists, its search is resumed, and any rows of X that are new to it are
        added. It holds no model, so any later release opens it. Several processes may
        work on one file.
    error_rate : float or pair of floats, default=0.0
        The probability that an answer is wrong, below 0.5. A pair gives it for a
        positive, and then for a negative. Counts and stopping allow for it.
    random_state : int or RandomState, default=None
        Seeds the draws for counting and the order of tied rows. None is a fixed seed.
        A resumed search keeps the seed of its journal.

    Examples
    --------
    >>> from skpuot import PartialWPU, Review
    >>> from skpuot.datasets import make_pu_blobs
    >>> X, y, y_true = make_pu_blobs(30, 1000, prior=0.1, random_state=0)
    >>> review = Review(PartialWPU(prior=0.1), X, y)
    >>> while not review.can_stop(recall=0.9):
    ...     rows = review.suggest(100)
    ...     review.record({row: y_true[row] for row in rows})
    >>> len(review.labels_), review.estimate().found
    (400, 100)
    """

    def __init__(
        self,
        model: BaseEstimator,
        X: Any,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        pairs: ArrayLike | None = None,
        journal: str | os.PathLike[str] | None = None,
        error_rate: float | tuple[float, float] = 0.0,
        random_state: Seed = None,
    ) -> None:
        self._error_rates = check_error_rate(error_rate)
        rng = check_random_state(0 if random_state is None else random_state)
        check_row_order(X, y=y, groups=groups, pairs=pairs)
        pool = Pool.read(check_model(model), X, y, groups=groups, pairs=pairs)
        self._enter(model, pool, [], journal, seed=int(rng.randint(2**31 - 1)))

    def __repr__(self) -> str:
        log = self._log
        return (
            f"<Review: {log.is_reviewed.sum()} of {np.sum(~log.is_known)} rows "
            f"checked, {log.is_found.sum()} positive>"
        )

    def _repr_html_(self) -> str:
        return self.status()._repr_html_()

    @property
    def model_(self) -> BaseEstimator:
        """A copy of the model, fitted on all that is known now."""
        self._save(self._ranker.catch_up(self._latest(), on_any_news=True))
        return deepcopy(self._ranker.model)

    @property
    def labels_(self) -> pd.Series:
        """Whether each reviewed row is positive, in the order of reading."""
        log = self._latest()
        order = find_reading(log).order
        rows = order[log.is_reviewed[order]]
        return pd.Series(log.is_found[rows], self._names[rows], name="positive")

    @property
    def history_(self) -> pd.DataFrame:
        """The log, with a line for each time that something happened to a row.

        `event` is "offered", "answered", "set aside", "forgotten" or "added". `round`
        counts the lists handed out until then, and `time` is in UTC. An answer's `aim`
        is that of the last list that showed its `row`: "find", "count", "verify" or
        "shortlist". `reviewer` and `answer` are missing where there is none.
        """
        return history(self._latest(), self._names)

    def shortlist(
        self, n: int | None = None, *, recall: float | None = None, reasons: int = 0
    ) -> pd.DataFrame:
        """List the unreviewed rows of U, best first.

        Parameters
        ----------
        n : int, default=None
            List this many rows. Without `n` and `recall`, all are listed.
        recall : float in (0, 1], default=None
            List as few rows as, with those found already, hold this share of U's
            positives on average. That needs no prior, but a random P of at least
            ``recall / (1 - recall)`` rows. With fewer, it warns and lists all rows.
        reasons : int, default=0
            How many reasons to give for each row.

        Returns
        -------
        pandas.DataFrame
            The index names the rows. The columns are `probability`,
            `matched_positive` (the known positive that transport pairs the row with)
            and `reason_1` onwards, such as "calls = 7 (usually 1)".

        Warns
        -----
        BiasedPositivesWarning
            If the reviews show that P is no random sample. The length for `recall`
            then comes from the reviews.
        """
        if n is not None and recall is not None:
            raise ValueError("Pass n or recall, not both.")
        n = None if n is None else check_integer(n, "n")
        reasons = check_integer(reasons, "reasons", low=0)
        if recall is not None:
            recall = check_real(recall, "recall", low=0, high=1, closed="right")
        log, ranker = self._latest(), self._ranker
        if not log.is_open.any():
            titles = [f"reason_{k + 1}" for k in range(reasons)]
            titles = ["probability", "matched_positive", *titles]
            return pd.DataFrame(index=self._names[:0], columns=titles)
        fitted = ranker.catch_up(log)
        rows, scores = ranker.order[log.is_open[ranker.order]], ranker.scores()
        if recall is not None:
            self._save(fitted)
            fitted, n = [], self._length(rows, scores.margins, recall)
        rows = rows[:n]
        columns = {
            "probability": scores.probabilities[rows],
            "matched_positive": ranker.matched_positives(rows).array,
        }
        if reasons:
            shuffled = np.argsort(log.tie_breakers)
            pool = shuffled[~log.is_known[shuffled]]
            positives = shuffled[(log.is_known | log.is_found)[shuffled]]
            X = ranker.pool.X
            columns |= find_reasons(ranker.model, X, rows, pool, positives, reasons)
        with self._transaction() as events:
            offer = _suggestions.offer(
                log, rows[log.is_open[rows]], len(rows), "shortlist"
            )
            events += fitted + _suggestions.unless_repeated(log, offer, fitted)
        return pd.DataFrame(columns, index=self._names[rows])

    def suggest(
        self, n: int, *, aim: str = "find", reviewer: str | None = None
    ) -> pd.Index:
        """Name the rows to check next.

        Rows that were suggested and left blank are suggested again.

        Parameters
        ----------
        n : int
            How many rows. There are fewer only when fewer are left.
        aim : {"find", "count", "verify"}, default="find"
            "find" gives the best rows, to find the most positives. "count" draws rows
            at random, the better ones more readily, to make `estimate` precise.
            "verify" gives reviewed rows whose answers look most doubtful.
        reviewer : str, default=None
            Who gets the rows, and holds them until they are answered or forgotten.
            Rows that another reviewer holds are left out.

        Returns
        -------
        pandas.Index
            The rows' names, in the order in which to check them.
        """
        n, reviewer = check_integer(n, "n"), check_reviewer(reviewer)
        aim = check_choice(aim, "aim", ("find", "count", "verify"))
        log, ranker = self._latest(), self._ranker
        if not np.any(log.is_reviewed if aim == "verify" else log.is_open):
            return self._names[:0]
        posterior = self._posterior() if aim == "verify" else None
        fitted = ranker.catch_up(log)  # Before the lock, as a fit takes its time.
        with self._transaction() as events:
            if posterior is not None:
                rates = self._error_rates
                rows = _suggestions.doubtful_rows(log, ranker, posterior, rates)
            elif aim == "count":
                rows = _suggestions.drawn_rows(log, ranker, n, reviewer)
            else:
                rows = _suggestions.best_rows(log, ranker, n)
            offer = _suggestions.offer(log, rows, n, aim, reviewer)
            doubts = list(_doubts.about_blanks(log, offer, self._names))
            events += fitted + _suggestions.unless_repeated(log, offer, fitted)
        _warn(doubts)
        return self._names[offer.rows[offer.values == 1]]

    def record(self, labels: Any, *, reviewer: str | None = None) -> None:
        """Take answers. A later answer for a row replaces the earlier one.

        Parameters
        ----------
        labels : pandas.Series or dict
            From a row's name to whether it is positive: true or false, 1 or 0, yes or
            no, y or n, in any letter case. Blanks are rows not yet checked. "maybe",
            "unsure", "skip" and "?" set a row aside: it is not offered again, nothing
            is learned from it, and its label counts as unknown.
        reviewer : str, default=None
            Who gave the answers, for `history_`.

        Raises
        ------
        ValueError
            If a row is unknown or a label unclear. Then nothing is recorded.
        """
        reviewer = check_reviewer(reviewer)
        with self._transaction() as events:
            events += answer_events(self._log, labels, self._names, reviewer)

    def forget(self, rows: Any) -> None:
        """Withdraw the answers of some rows, so that they are open again.

        That also frees rows that a reviewer holds. `history_` keeps the old answers.

        Parameters
        ----------
        rows : array-like or pandas.DataFrame
            Names of rows of U, a frame such as a shortlist, or a boolean mask over X.
        """
        log, is_chosen = self._log, read_rows(rows, self._names)
        check_in_u(log, np.flatnonzero(is_chosen), self._names)
        with self._transaction() as events:
            is_chosen &= (log.answers != UNANSWERED) | (log.held_in != NEVER)
            if is_chosen.any():
                events.append(new_event("forget", np.flatnonzero(is_chosen)))

    def add(
        self, X: Any, y: ArrayLike | None = None, *, groups: ArrayLike | None = None
    ) -> None:
        """Add rows to the search. The evidence about the old rows stands.

        Parameters
        ----------
        X : {dataframe, array-like, sparse matrix} with n_new rows
            With the same columns as the old rows. Where rows go by their position, the
            new ones are numbered on from the last.
        y : array-like of shape (n_new,), default=None
            Marks any that are known positives, in the labels that the search began
            with. By default all join U.
        groups : array-like of shape (n_new,), default=None
            Needed if the search began with `groups`.
        """
        model, old = self._ranker.model, self._ranker.pool
        if get_tags(model).input_tags.pairwise:
            raise ValueError("Rows cannot be added to a matrix of distances.")
        check_row_order(X, y=y, groups=groups)
        if (pool := old.extended(X, y, groups)) is not old:
            path = self._journal.path if self._journal else None
            self._enter(model, pool, self._log.events, path)

    def estimate(self, rows: Any = None) -> CountEstimate:
        """Estimate how many rows are positive, those found included.

        The answers to ``suggest(aim="count")`` help most. Without them the count leans
        on P being a random sample, and is too low if it is not. Rows that were never
        suggested or listed count for themselves alone.

        Parameters
        ----------
        rows : array-like or pandas.DataFrame, default=None
            Names of rows, a frame such as a shortlist, or a boolean mask over X. By
            default all of U. Any rows of P among them count as found.

        Returns
        -------
        CountEstimate
            Its attributes are `count`, `low`, `high` and `found`.

        Warns
        -----
        BiasedPositivesWarning
            If the reviews show that P is no random sample, or that answers are wrong.
            P is then left out of the evidence.
        UserWarning
            If skipped rows, or a list with only its hits recorded, may mislead it.
        """
        log = self._latest()
        is_chosen = ~log.is_known if rows is None else read_rows(rows, self._names)
        count, doubts = self._count(is_chosen & ~log.is_known)
        _warn(doubts)
        n_known = int(np.sum(is_chosen & log.is_known))
        median, low, high = (n_known + x for x in (count.median, *count.interval()))
        found = n_known + int(np.sum(is_chosen & log.is_found))
        return CountEstimate(median, low, high, found)

    def can_stop(
        self, recall: float = 0.95, confidence: float = 0.95, *, method: str = "test"
    ) -> bool:
        """Say whether the confirmed positives are at least `recall` of all in U.

        Parameters
        ----------
        recall : float in (0, 1], default=0.95
            The share of U's positives that must have been found.
        confidence : float in (0, 1), default=0.95
            How sure that must be.
        method : {"test", "estimate"}, default="test"
            "test" may be asked as often as you like: its confidence holds for the whole
            search, provided that the ranking is no worse than chance. It trusts neither
            P nor the prior, and fears that skipped rows are positive. "estimate" stops
            when the upper bound of `estimate`'s count allows it. That comes sooner, but
            rests on the fitted curve, and its confidence is that of one look.

        Returns
        -------
        bool
        """
        recall, confidence = _check_demand(recall, confidence)
        method = check_choice(method, "method", ("test", "estimate"))
        log = self._latest()
        if method == "estimate":
            count, doubts = self._count(~log.is_known)
            is_done = count.recall(1 - confidence) >= recall - 1e-9
        else:
            reading = find_reading(log)
            test = RecallTest.of(log, reading, recall, confidence)
            if any(self._error_rates) and test.without_fear().passes():
                count, _ = self._count(~log.is_known)
                test = test.with_errors(count, recall, self._error_rates[0])
            is_done, doubts = test.passes(), []
            if not is_done:
                doubts += _doubts.about_hits(reading, self._names)
                doubts += _doubts.about_fears(test, self._names)
        _warn(doubts if is_done else [*doubts, *_doubts.about_dead_end(log)])
        return is_done

    def status(self, recall: float = 0.95, confidence: float = 0.95) -> _status.Status:
        """Sum up the search. A notebook shows this for a `Review`.

        Parameters
        ----------
        recall, confidence : float, default=0.95
            The goal, as for `can_stop`.

        Returns
        -------
        Status
            A frozen result. Its `str` is a paragraph for a report, which also holds
            any warnings about the count. Its attributes are:

            - `n_read`, the rows with a yes or a no, and `found`, those with a yes;
            - `count`, the estimated positives in U, those found included;
            - `recall_interval`, a 90% interval for the share of them that is found;
            - `can_stop`, by the method "test";
            - `rows_to_stop`, how many more rows that takes if no more positives turn
              up. It is None if more reading alone cannot get there.
        """
        recall, confidence = _check_demand(recall, confidence)
        log = self._latest()
        self._save(self._ranker.prepare_count(log))
        count, doubts = self._count(~log.is_known)
        test = RecallTest.of(log, find_reading(log), recall, confidence)
        if any(self._error_rates):
            test = test.with_errors(count, recall, self._error_rates[0])
        goal = recall, confidence
        return _status.sum_up(log, count, test, goal, self._error_rates, doubts)

    @property
    def _names(self) -> pd.Index:
        return self._ranker.pool.names

    def _enter(
        self,
        model: BaseEstimator,
        pool: Pool,
        events: list[Event],
        path: str | os.PathLike[str] | None,
        **details: Any,
    ) -> None:
        """Go on with a search on `pool`, adding the rows that are new to its log."""
        ranker, log = Ranker.start(model, pool), Log(len(pool.names), events)
        journal = None if path is None else Journal(path, pool)
        if journal:
            journal.read(log)  # To read a finished search takes no right to write.
        if np.any(log.added_in == NEVER):
            with _transaction(log, journal) as added:
                if len(rows := np.flatnonzero(log.added_in == NEVER)):
                    added.append(new_event("add", rows, pool.is_known[rows], **details))
        self._ranker, self._log, self._journal = ranker, log, journal

    def _latest(self) -> Log:
        """Return the log, with all that other processes have written."""
        if self._journal:
            self._journal.read(self._log)
        return self._log

    def _transaction(self) -> AbstractContextManager[list[Event]]:
        return _transaction(self._log, self._journal)

    def _save(self, events: list[Event]) -> None:
        if events:
            with self._transaction() as saved:
                saved += events

    def _posterior(self, is_chosen: BoolArray | None = None) -> Posterior:
        log = self._log
        self._save(self._ranker.prepare_count(log))
        is_chosen = ~log.is_known if is_chosen is None else is_chosen
        return infer_posterior(log, find_reading(log), self._error_rates, is_chosen)

    def _count(self, is_chosen: BoolArray) -> tuple[Count, list[UserWarning]]:
        """Count the positives among some rows of U, and say what is in doubt."""
        log = self._log
        is_sure = log.is_reviewed & (not any(self._error_rates))
        if is_sure[is_chosen].all():
            return Count.exactly(int(np.sum(log.is_found & is_chosen))), []
        posterior = self._posterior(is_chosen)
        count = posterior.count(log, is_chosen)
        reading, doubts = find_reading(log), list[UserWarning]()
        if posterior.is_biased:
            doubts.append(_doubts.about_bias(self._error_rates))
        doubts += _doubts.about_hits(reading, self._names)
        doubts += _doubts.about_skips(reading, self._names, count, is_chosen)
        return count, doubts

    def _length(self, rows: IndexArray, margins: FloatArray, recall: float) -> int:
        """Return how many of the open rows it takes to reach `recall`."""
        log = self._log
        if log.is_found.any() and not np.isnan(margins[log.is_known]).all():
            posterior = self._posterior()
            if posterior.is_biased:
                warnings.warn(_doubts.about_bias(self._error_rates), stacklevel=3)
                return _suggestions.length_by_posterior(log, posterior, rows, recall)
        return _suggestions.length_by_known(log, margins, rows, recall)

    def _state(self) -> dict[str, Any]:
        return {
            "events": list(map(tuple, self._log.events)),
            "pool": dict(vars(self._ranker.pool)),
            "ranker": {k: v for k, v in vars(self._ranker).items() if k != "pool"},
            "journal": str(self._journal.path) if self._journal else None,
            "error_rates": self._error_rates,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        pool = Pool(**state["pool"])
        self._ranker = Ranker(pool, **state["ranker"])
        self._error_rates = state["error_rates"]
        self._log = Log(len(pool.names), map(Event._make, state["events"]))
        self._journal = Journal(state["journal"], pool) if state["journal"] else None


@contextmanager
def _transaction(log: Log, journal: Journal | None) -> Iterator[list[Event]]:
    """Yield a list for new events. They reach the log once the journal has them."""
    events: list[Event] = []
    if journal is None:
        yield events
    else:
        with journal.transaction(log) as events:
            yield events
    log.extend(events)


def _check_demand(recall: object, confidence: object) -> tuple[float, float]:
    return (
        check_real(recall, "recall", low=0, high=1, closed="right"),
        check_real(confidence, "confidence", low=0, high=1, closed="neither"),
    )


def _warn(doubts: Iterable[UserWarning]) -> None:
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=3)
