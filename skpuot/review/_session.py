"""One search of a pool. Pickles name this module and its classes."""

import math
import warnings
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Bunch, check_random_state
from sklearn.utils.validation import has_fit_parameter

from skpuot._utils import (
    BoolArray,
    IndexArray,
    Seed,
    check_choice,
    check_integer,
    check_real,
    check_row_order,
    last_step,
)
from skpuot.inspection import find_reasons
from skpuot.preprocessing import has_names
from skpuot.pu import BiasedPositivesWarning, UncertainPriorWarning
from skpuot.review._answers import (
    check_has_names,
    read_answers,
    read_rows,
    row_names,
    some_of,
)
from skpuot.review._counting import Rates, count_left, infer_rates, length_for_recall
from skpuot.review._draws import next_draw
from skpuot.review._ledger import (
    COUNT,
    FIND,
    PICKED,
    POSITIVE,
    UNANSWERED,
    answer,
    is_open,
    new_ledger,
    offer,
    reading,
    skipped_draws,
)
from skpuot.review._linear import RidgeRanker, suits_ridge
from skpuot.review._model import (
    baseline_ranking,
    check_model,
    fit_encoder,
    fit_last_step,
    matched_positives,
    rank,
)
from skpuot.review._stopping import has_recall


@dataclass(frozen=True)
class CountEstimate:
    """How many rows are positive: the result of :meth:`Review.estimate`.

    Attributes
    ----------
    count : float
        The estimate, which includes those found.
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


class Review:
    """Search a pool for its positives: check some rows, learn, count and stop.

    Rows are named by X's pandas index, or else by their position. A search pickles
    with all that it has asked and been told.

    Parameters
    ----------
    model : PartialWPU, PartialGWPU or Pipeline
        It is cloned, and fitted again when an answer needs it. A Pipeline must end in
        one of the two. Its other steps are fitted once, before any review.
    X : {dataframe, array-like, sparse matrix} with n_samples rows
        P and U together, as the model takes them.
    y : array-like of shape (n_samples,), default=None
        One label for the rows of P and another for those of U. Not read by a
        :class:`PartialGWPU` that has `positives`.
    groups : array-like of shape (n_samples,), default=None
        Rows with the same value are held out together; see :meth:`PartialWPU.fit`.
    random_state : int or RandomState, default=None
        Seeds the draws for counting and the order of tied rows. None is a fixed seed.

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
        random_state: Seed = None,
    ) -> None:
        estimator = check_model(model)
        if has_names(X) and isinstance(X, Mapping | np.ndarray):
            X = pd.DataFrame(X)  # Named columns, whose rows are easier to take so.
        self._names = row_names(X)
        n_rows = len(self._names)
        check_row_order(X, y=y, groups=groups)
        self._classes, self._pos_label, is_known = estimator._read_labels(y, n_rows)
        if groups is not None and not has_fit_parameter(estimator, "groups"):
            raise ValueError(
                f"{type(estimator).__name__} holds no rows out, so it takes no groups."
            )
        # People write their answers into the very frame that they search.
        self._X = X.copy() if isinstance(X, pd.DataFrame | pd.Series | list) else X
        self._groups, self._ledger = deepcopy(groups), new_ledger(is_known)
        rng = check_random_state(0 if random_state is None else random_state)
        self._rng = np.random.RandomState(rng.randint(2**31 - 1))
        self._lots = self._rng.permutation(n_rows)
        y, _ = self._targets(self._ledger.answers)
        self._model, self._encoded = fit_encoder(clone(model), self._X, y)
        self._margins = np.empty(0)  # Empty while the model lags behind the answers.
        self._start: Bunch | None = None
        self._handed_out = self._names[:0]
        # Whether a ridge kept up with the model, and after how many answers.
        self._uses_ridge, self._n_at_trial = False, 0

    def __repr__(self) -> str:
        return (
            f"<Review: {len(self.labels_)} of {np.sum(~self._ledger.is_known)} rows "
            f"checked, {self._n_found} positive>"
        )

    @property
    def model_(self) -> BaseEstimator:
        """The model, fitted on all that is known now."""
        self._catch_up()
        return self._model

    @property
    def labels_(self) -> pd.Series:
        """Whether each reviewed row is positive, in the order of reading."""
        order, _ = reading(self._ledger)
        rows = order[self._ledger.answers[order] != UNANSWERED]
        is_positive = self._ledger.answers[rows] == POSITIVE
        return pd.Series(is_positive, self._names[rows], name="positive")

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
        ranking, ledger = self._ranking(), self._ledger
        rows = ranking[: n if recall is None else self._length(ranking, recall)]
        estimator, encoded = last_step(self._model), self._encoded
        scores = estimator._training_scores(encoded, ledger.is_known)
        columns = {
            "probability": scores.probabilities[rows],
            "matched_positive": matched_positives(
                estimator, encoded, rows, ledger.is_known, self._names
            ).array,
        }
        if reasons:
            is_known = ledger.is_known[self._lots]
            is_positive = is_known | (ledger.answers[self._lots] == POSITIVE)
            pool, positives = self._lots[~is_known], self._lots[is_positive]
            columns |= find_reasons(
                self._model, self._X, rows, pool, positives, reasons
            )
        offer(ledger, FIND, ranking, ranking)
        self._handed_out = self._names[rows]
        return pd.DataFrame(columns, index=self._handed_out.copy())

    def suggest(self, n: int, *, aim: str = "find") -> pd.Index:
        """Name the rows to check next.

        Rows that were suggested and are not yet answered are suggested again.

        Parameters
        ----------
        n : int
            How many rows. There are fewer only when fewer are left.
        aim : {"find", "count"}, default="find"
            "find" gives the best rows, to find the most positives. "count" draws rows
            at random, the better ones more readily, to make `estimate` precise. With
            ``guide="auto"`` and over 1,000 columns, as in text, "find" may go by a
            linear model of the answers, and so differ from `shortlist`.

        Returns
        -------
        pandas.Index
            The rows' names, in the order in which to check them.
        """
        n, aim = check_integer(n, "n"), check_choice(aim, "aim", ("find", "count"))
        rows = ranking = self._ranking_to_find() if aim == "find" else self._ranking()
        estimator = last_step(self._model)
        if aim == "count":
            rows = next_draw(self._ledger, ranking, n, self._rng)
        elif len(ranking):
            first = estimator._informative_rows(self._ledger.answers != UNANSWERED, n)
            rows = np.append(first, ranking[~np.isin(ranking, first)])
        offer(self._ledger, COUNT if aim == "count" else FIND, rows, ranking)
        self._handed_out = self._names[rows[:n]]
        return self._handed_out.copy()

    def record(self, labels: Any) -> None:
        """Take answers. A later answer for a row replaces the earlier one.

        Parameters
        ----------
        labels : pandas.Series or dict
            From a row's name to whether it is positive: true or false, 1 or 0, yes or
            no, y or n, in any letter case. Blanks are rows not yet checked.

        Raises
        ------
        ValueError
            If a row is unknown or a label unclear. Then nothing is recorded.
        """
        check_has_names(labels, self._handed_out, len(self._names))
        rows, is_positive = read_answers(labels, self._names)
        is_known = self._ledger.is_known[rows]
        if len(denied := rows[is_known & ~is_positive]):
            raise ValueError(
                "These rows are known positives, and only rows of U can be reviewed: "
                f"{some_of(self._names[denied])}. To take them out of P, change y and "
                "record labels_ in a new Review."
            )
        if answer(self._ledger, rows[~is_known], is_positive[~is_known]):
            self._margins = np.empty(0)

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
            If the reviews show that P is no random sample. P is then left out of the
            evidence.
        """
        ledger = self._ledger
        is_chosen = ~ledger.is_known if rows is None else read_rows(rows, self._names)
        found = int(
            np.sum(is_chosen & (ledger.is_known | (ledger.answers == POSITIVE)))
        )
        if not np.any(is_chosen & is_open(ledger)):
            return CountEstimate(float(found), float(found), float(found), found)
        if len(skipped := skipped_draws(ledger)):
            warnings.warn(
                "These rows were drawn for counting but skipped: "
                f"{some_of(self._names[skipped])}. The count is off if they differ "
                "from the rows that were answered.",
                stacklevel=2,
            )
        count, low, high = count_left(self._rates(is_chosen, stacklevel=3), is_chosen)
        return CountEstimate(found + count, found + low, found + high, found)

    def can_stop(self, recall: float = 0.95, confidence: float = 0.95) -> bool:
        """Say whether the confirmed positives are at least `recall` of all in U.

        Ask as often as you like: the confidence holds for the whole search, provided
        that the ranking is no worse than chance. Neither P nor the prior is trusted,
        and rows that were skipped are feared to be positive.

        Parameters
        ----------
        recall : float in (0, 1], default=0.95
            The share of U's positives that must have been found.
        confidence : float in (0, 1), default=0.95
            The chance that a search is never told to stop too early.

        Returns
        -------
        bool
        """
        recall = check_real(recall, "recall", low=0, high=1, closed="right")
        confidence = check_real(
            confidence, "confidence", low=0, high=1, closed="neither"
        )
        order, source = reading(self._ledger)
        answers = self._ledger.answers[order]
        is_found, is_skipped = answers == POSITIVE, answers == UNANSWERED
        n_rows = int(np.sum(~self._ledger.is_known))
        rest = source[order] != PICKED, self._n_found, n_rows, recall, confidence
        if not has_recall(is_found, *rest):
            return False
        if not is_skipped.any() or has_recall(is_found | is_skipped, *rest):
            return True
        warnings.warn(
            "The search could stop if these skipped rows were negative: "
            f"{some_of(self._names[order[is_skipped]])}. Record an answer for them.",
            stacklevel=2,
        )
        return False

    @property
    def _n_found(self) -> int:
        return int(np.sum(self._ledger.answers == POSITIVE))

    def _targets(self, answers: NDArray[np.int8]) -> tuple[NDArray[Any], BoolArray]:
        """Return `y` and `reviewed`, as the estimators take them."""
        is_positive = self._ledger.is_known | (answers == POSITIVE)
        is_second = is_positive == (self._classes[1] == self._pos_label)
        return self._classes[is_second.astype(np.intp)], answers != UNANSWERED

    def _fit(self, answers: NDArray[np.int8]) -> tuple[BaseEstimator, NDArray[Any]]:
        y, reviewed = self._targets(answers)
        with warnings.catch_warnings():
            # Once there are answers, `estimate` has the count and its doubt.
            if last_step(self._model).prior == "auto" and len(self.labels_):
                warnings.simplefilter("ignore", UncertainPriorWarning)
            model = fit_last_step(self._model, self._encoded, y, reviewed, self._groups)
        estimator, is_known = last_step(model), self._ledger.is_known
        scores = estimator._training_scores(self._encoded, is_known)
        if not reviewed.any():
            prior = estimator.prior_
            self._start = baseline_ranking(scores, prior, is_known, self._lots)
        return model, scores.margins

    def _catch_up(self) -> None:
        if not len(self._margins):
            self._model, self._margins = self._fit(self._ledger.answers)

    def _ranking(self) -> IndexArray:
        self._catch_up()
        return rank(np.flatnonzero(is_open(self._ledger)), self._margins, self._lots)

    def _ranking_to_find(self) -> IndexArray:
        """Return the model's ranking, or on wide rows a ridge's while that keeps up."""
        ledger = self._ledger
        n_answers, rows = len(self.labels_), np.flatnonzero(is_open(ledger))
        is_due = n_answers >= max(2 * self._n_at_trial, 1)
        if not (
            len(rows)
            and (is_due or self._uses_ridge)
            and suits_ridge(last_step(self._model), self._encoded)
        ):
            return self._ranking()
        if is_due:
            self._catch_up()
        ridge = RidgeRanker(last_step(self._model), self._encoded, ledger, self._lots)
        if is_due:
            self._uses_ridge = ridge.keeps_up(self._margins, self._groups)
            self._n_at_trial = n_answers
        if not self._uses_ridge:
            return self._ranking()
        return rank(rows, ridge.scores(), self._lots)

    def _rates(self, is_chosen: BoolArray, stacklevel: int) -> Rates:
        answers = self._ledger.answers
        if np.all(answers == UNANSWERED):
            self._catch_up()
        elif self._start is None:  # Answers came before the first fit.
            self._fit(np.full_like(answers, UNANSWERED))
        rates = infer_rates(self._ledger, self._start, is_chosen)
        if rates.is_biased:
            warnings.warn(
                "The reviews found positives further down the ranking than the known "
                "ones lie, so P is not a random sample of the positives. Counts and "
                'recall now rest on the reviews alone; suggest(n, aim="count") '
                "sharpens them.",
                BiasedPositivesWarning,
                stacklevel=stacklevel,
            )
        return rates

    def _length(self, ranking: IndexArray, recall: float) -> int:
        """Return how many of the open rows it takes to reach `recall`."""
        if not len(ranking):
            return 0
        is_known, estimator = self._ledger.is_known, last_step(self._model)
        known = estimator._training_scores(self._encoded, is_known).margins[is_known]
        known = np.sort(known[~np.isnan(known)])
        if self._n_found and len(known):
            rates = self._rates(~self._ledger.is_known, stacklevel=4)
            if rates.is_biased:
                return length_for_recall(rates, ranking, self._n_found, recall)
        # A hidden positive is as likely to fall into any gap between the known ones.
        n_below = math.floor((1 - recall) * (len(known) + 1) + 1e-9)
        if n_below:
            return int(np.sum(self._margins[ranking] >= known[:n_below][-1]))
        cause = (
            f"{len(known)} independent known positives are too few to promise a recall "
            f"above {len(known) / (len(known) + 1):.3g}"
            if len(known)
            else "This model cannot score known positives as if they were hidden"
        )
        warnings.warn(
            f"{cause}, so all rows are listed. Read down the list until can_stop says "
            "that the recall is reached.",
            stacklevel=3,
        )
        return len(ranking)
