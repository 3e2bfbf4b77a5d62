"""The public face of a search. Pickles name this module and its classes."""

import os
import warnings
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, get_tags

from skpuot._storage import Stored
from skpuot._utils import (
    Seed,
    check_choice,
    check_flag,
    check_integer,
    check_real,
    check_row_order,
)
from skpuot.review import _shortlist, _status, _suggestions
from skpuot.review._answers import (
    answer_events,
    check_error_rate,
    check_in_u,
    check_reviewer,
)
from skpuot.review._judge import Judge
from skpuot.review._log import (
    PASSED,
    Event,
    Journal,
    Log,
    disputes,
    history,
    labels_by_thing,
    new_event,
)
from skpuot.review._model import Ranker, check_model
from skpuot.review._report import ReviewReport, write_report
from skpuot.review._rows import Pool
from skpuot.review._search import Search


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
        the file exists, its search is resumed. It then notes the rows that are new,
        have left X, or have become known positives. It holds no model, so any later
        release opens it. Several processes may work on one file.
    readers : int, default=1
        Each row is suggested to this many different reviewers. A resumed search keeps
        the most that it has had.
    duplicates : array-like of shape (n_samples,), default=None
        A key for each row, such as a DOI. Rows with one key are one thing: offered
        once, answered together and counted once. A gap is a key of its own.
    error_rate : "auto", float or pair of floats, default="auto"
        The probability that an answer is wrong, below 0.5. A pair gives it for a
        positive, and then for a negative. Counts and stopping allow for it. "auto"
        learns both from the rows that were read twice, and is 0 until two answers
        differ.
    random_positives : bool, default=False
        State that P is a random sample of the positives, and not the obvious ones.
        Early counts are then sharper, and ``shortlist(recall=...)`` needs no draws.
    random_state : int or RandomState, default=None
        Seeds the draws for counting and the order of tied rows. None is a fixed seed.
        A resumed search keeps the seed of its journal.

    Examples
    --------
    The last 50 of these rows are positive, and ten of those are known.

    >>> import numpy as np
    >>> from skpuot import PartialWPU, Review
    >>> X = np.r_[np.linspace(0, 1, 400), np.linspace(5, 6, 50)][:, None]
    >>> review = Review(PartialWPU(prior=0.1), X, np.arange(450) >= 440)
    >>> while not review.can_stop(recall=0.9):
    ...     rows = review.suggest(100)
    ...     review.record({row: row >= 400 for row in rows})
    >>> review.estimate().found
    40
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
        readers: int = 1,
        duplicates: ArrayLike | None = None,
        error_rate: Literal["auto"] | float | tuple[float, float] = "auto",
        random_positives: bool = False,
        random_state: Seed = None,
    ) -> None:
        self._error_rates = check_error_rate(error_rate)
        self._random_positives = check_flag(random_positives, "random_positives")
        settings = {
            "readers": check_integer(readers, "readers"),
            "error_rate": list(self._error_rates) if self._error_rates else "auto",
            "random_positives": self._random_positives,
        }
        rng = check_random_state(0 if random_state is None else random_state)
        check_row_order(X, y=y, groups=groups, pairs=pairs, duplicates=duplicates)
        estimator = check_model(model)
        pool = Pool.read(estimator, X, y, duplicates, groups=groups, pairs=pairs)
        file = None if journal is None else Journal(journal)
        self._search = Search(Ranker.start(model, pool), file)
        self._search.begin(settings, seed=int(rng.randint(2**31 - 1)))

    def __repr__(self) -> str:
        log = self._search.log
        return (
            f"<Review: {log.is_reviewed.sum()} of {log.in_u.sum()} rows checked, "
            f"{log.is_found.sum()} positive>"
        )

    def _repr_html_(self) -> str:
        return self.status()._repr_html_()

    def __copy__(self) -> Self:
        return self.__deepcopy__({})

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Return the search as it stands, without its journal: a copy is for trials."""
        self._search.latest()
        twin = object.__new__(type(self))
        twin._restore(deepcopy(self._state(), memo) | {"journal": None})
        return twin

    @property
    def model_(self) -> BaseEstimator:
        """A copy of the model, fitted on all that is known now."""
        self._search.latest()
        self._search.save_fit(self._search.catch_up(on_any_news=True))
        return deepcopy(self._search.ranker.model)

    @property
    def labels_(self) -> pd.Series:
        """Whether each row with a yes or a no is positive, in the order of reading.

        Each of some duplicates has the answer that they share.
        """
        labels, log = self._labels_by_thing(), self._search.log
        places = labels.index.get_indexer(log.roster.things)
        rows = np.argsort(places, kind="stable")[np.sum(places < 0) :]
        return labels.iloc[places[rows]].set_axis(self._search.names[rows])

    def _labels_by_thing(self) -> pd.Series:
        return labels_by_thing(self._search.latest())

    @property
    def disputes_(self) -> pd.DataFrame:
        """The rows on which reviewers disagree, with a column for each one's answer.

        Such a row is not learned from, and is unknown in counts and stopping. A further
        reviewer's answer settles it, and so does one of the two changing their mind.
        """
        return disputes(self._search.latest(), self._search.names_of_things)

    @property
    def history_(self) -> pd.DataFrame:
        """The log, with a line for each time that something happened to a row.

        `event` is "offered", "answered", "set aside", "forgotten", "added", "left",
        "returned", "known" or "no longer known". `round` counts the lists handed out
        until then, and `time` is in UTC. An answer's `aim` is that of the last list
        that showed its `row`: "find", "count", "verify" or "shortlist". `reviewer` and
        `answer` are missing where there is none. The first note brings a column `note`.
        """
        return history(self._search.latest(), self._search.names)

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
            positives on average. That needs the answers to 50 rows from
            ``suggest(aim="count")``, or else `random_positives` and at least
            ``recall / (1 - recall)`` rows in P.
        reasons : int, default=0
            How many reasons to give for each row.

        Returns
        -------
        pandas.DataFrame
            The index names the rows. The columns are `probability`,
            `matched_positive` (the known positive that transport pairs the row with)
            and `reason_1` onwards, such as "calls = 7 (usually 1)".

        Raises
        ------
        ValueError
            If the search has nothing on which to promise `recall`.
        """
        if n is not None and recall is not None:
            raise ValueError("Pass n or recall, not both.")
        n = None if n is None else check_integer(n, "n")
        reasons = check_integer(reasons, "reasons", low=0)
        if recall is not None:
            recall = check_real(recall, "recall", low=0, high=1, closed="right")
        judge, search = self._judge(), self._search
        log, rows = search.log, np.empty(0, np.intp)
        if log.is_open.any():
            search.save_fit(search.catch_up())
            rows = search.ranker.order[log.is_open[search.ranker.order]]
        if recall is not None and len(rows):
            n = _shortlist.length_for_recall(judge, rows, recall)
        table = _shortlist.describe_rows(search, rows[:n], reasons)
        if len(table):
            with search.transaction() as events:
                offer = _suggestions.offer(log, rows[:n], len(table), "shortlist")
                events += _suggestions.unless_repeated(log, offer, events)
        _warn(judge.bias_warnings())
        return table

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
            "verify" gives the disputes, and then the answers that look most doubtful.
        reviewer : str, default=None
            Who gets the rows, and holds them until they are answered or forgotten.
            Rows that have all their `readers` in others are left out, and those that
            await a further reader come first. Needed with several `readers`.

        Returns
        -------
        pandas.Index
            The rows' names, in the order in which to check them.
        """
        n, reviewer = check_integer(n, "n"), check_reviewer(reviewer)
        aim = check_choice(aim, "aim", ("find", "count", "verify"))
        judge, search = self._judge(), self._search
        log, ranker = search.log, search.ranker
        if reviewer is None and log.readers > 1 and aim != "verify":
            raise ValueError(
                f"Each row goes to {log.readers} readers, so say who gets these: "
                'suggest(n, reviewer="Ana").'
            )
        if not _suggestions.candidates(log, aim).any():
            return search.names[:0]
        doubts = (judge.posterior(), judge.error_rates) if aim == "verify" else None
        with search.after_fit(search.catch_up()) as events:
            if doubts is not None:
                rows = _suggestions.doubtful_rows(log, ranker, *doubts)
            elif aim == "count":
                rows = _suggestions.drawn_rows(log, ranker, n, reviewer)
            else:
                rows = _suggestions.best_rows(log, ranker, n, reviewer)
            offer = _suggestions.offer(log, rows, n, aim, reviewer)
            events += _suggestions.unless_repeated(log, offer, events)
        return search.names_of_things[offer.rows[offer.values != PASSED]]

    def record(
        self, labels: Any, *, reviewer: str | None = None, notes: Any = None
    ) -> None:
        """Take answers. A reviewer's later answer for a row replaces only their own.

        Parameters
        ----------
        labels : pandas.Series or dict
            From a row's name to whether it is positive: true or false, 1 or 0, yes or
            no, include or exclude, relevant or irrelevant, positive or negative, in any
            letter case. Blanks are rows not yet checked. "maybe", "unsure", "skip" and
            "?" set a row aside: it is not offered again, nothing is learned from it,
            and its label counts as unknown.
        reviewer : str, default=None
            Who gave the answers. All answers without a name count as one reviewer's.
        notes : str, pandas.Series, dict or list, default=None
            One text for all these answers, or one for each, such as a reason to
            exclude. `history_` and `report` show them.

        Raises
        ------
        ValueError
            If a row is unknown or a label unclear. Then nothing is recorded.
        """
        reviewer = check_reviewer(reviewer)
        with (search := self._search).transaction() as events:
            events += answer_events(search.log, labels, notes, search.names, reviewer)

    def forget(self, rows: Any) -> None:
        """Withdraw the answers of some rows, so that they are open again.

        That also frees rows that a reviewer holds. `history_` keeps the old answers.

        Parameters
        ----------
        rows : array-like or pandas.DataFrame
            Names of rows of U, a frame such as a shortlist, or a boolean mask over X.
        """
        with (search := self._search).transaction() as events:
            log, is_chosen = search.log, search.things(rows)
            check_in_u(log, np.flatnonzero(is_chosen), search.names)
            is_chosen &= (log.opinions.n_readers() > 0) | log.opinions.holds.any(axis=0)
            if is_chosen.any():
                events.append(new_event("forget", np.flatnonzero(is_chosen)))

    def add(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        duplicates: ArrayLike | None = None,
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
        groups, duplicates : array-like of shape (n_new,), default=None
            Each is needed if the search began with it.
        """
        model, old = self._search.ranker.model, self._search.pool
        if get_tags(model).input_tags.pairwise:
            raise ValueError("Rows cannot be added to a matrix of distances.")
        check_row_order(X, y=y, groups=groups, duplicates=duplicates)
        if (pool := old.extended(X, y, groups, duplicates)) is not old:
            self._search = self._search.extended(Ranker.start(model, pool))

    def estimate(self, rows: Any = None) -> CountEstimate:
        """Estimate how many rows are positive, those found included.

        The answers to ``suggest(aim="count")`` help most. Without them the interval is
        wide, as P may hold only the obvious positives.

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
            If the reviews contradict `random_positives`. P is then left out of the
            evidence.
        UserWarning
            If a list has only its hits recorded, and so is no evidence.
        """
        judge, log = self._judge(), self._search.log
        is_chosen = log.in_u if rows is None else self._search.things(rows)
        count = judge.count(is_chosen & log.in_u)
        _warn(judge.bias_warnings() + judge.habit_warnings())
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
            P nor the prior. It fears that a row is positive if that was skipped, is in
            dispute, or has a "no" that awaits a reader. "estimate" stops when the upper
            bound of `estimate`'s count allows it. That comes sooner, but rests on the
            fitted curve, and its confidence is that of one look.

        Returns
        -------
        bool
        """
        recall, confidence = _check_demand(recall, confidence)
        method = check_choice(method, "method", ("test", "estimate"))
        judge = self._judge()
        is_done = judge.can_stop(recall, confidence, method)
        _warn(judge.bias_warnings())
        if not is_done:
            _warn(judge.habit_warnings() + judge.dead_end_warnings())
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
            A frozen result. Its `str` is a paragraph, which also says what is assumed
            and which rows stand in the way of a stop. Its attributes are:

            - `n_read`, the rows with a yes or a no, and `found`, those with a yes;
            - `count`, the estimated positives in U, those found included;
            - `recall_interval`, a 90% interval for the share of them that is found;
            - `can_stop`, by the method "test";
            - `rows_to_stop`, how many more rows that takes if no more positives turn
              up. It is None if more reading alone cannot get there.
        """
        return _status.sum_up(self._judge(), *_check_demand(recall, confidence))

    def report(self, recall: float = 0.95, confidence: float = 0.95) -> ReviewReport:
        """Write the search up: its flow of records, its reviewers and its stop.

        Parameters
        ----------
        recall, confidence : float, default=0.95
            The goal, as for `can_stop`.

        Returns
        -------
        ReviewReport
            A frozen result, whose `str` is Markdown.
        """
        status = self.status(recall, confidence)
        return write_report(self._search.log, status)

    def _judge(self) -> Judge:
        """Read what other processes have written, and return a judge of it all."""
        self._search.latest()
        return Judge(self._search, self._error_rates, self._random_positives)

    def _state(self) -> dict[str, Any]:
        search = self._search
        return {
            "events": list(map(tuple, search.log.events)),
            "pool": dict(vars(search.pool)),
            "ranker": {k: v for k, v in vars(search.ranker).items() if k != "pool"},
            "journal": str(search.journal.path) if search.journal else None,
            "places": search.places,
            "absent": search.absent,
            "error_rates": self._error_rates,
            "random_positives": self._random_positives,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self._search = Search(
            Ranker(Pool(**state["pool"]), **state["ranker"]),
            Journal(state["journal"]) if state["journal"] else None,
            Log(map(Event._make, state["events"])),
            state["places"],
            state["absent"],
        )
        self._error_rates = state["error_rates"]
        self._random_positives = state["random_positives"]


def _check_demand(recall: object, confidence: object) -> tuple[float, float]:
    return (
        check_real(recall, "recall", low=0, high=1, closed="right"),
        check_real(confidence, "confidence", low=0, high=1, closed="neither"),
    )


def _warn(doubts: Iterable[UserWarning]) -> None:
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=3)
