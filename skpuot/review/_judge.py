"""The count and the stop of a search, under the user's assumptions."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from skpuot._utils import BoolArray
from skpuot.pu import BiasedPositivesWarning
from skpuot.review._count import (
    CountDraws,
    CurvePosterior,
    ErrorRates,
    has_disagreement,
    infer_posterior,
    learn_error_rates,
)
from skpuot.review._log import Reading, find_reading
from skpuot.review._rows import some_of
from skpuot.review._search import Search
from skpuot.review._stopping import RecallTest


@dataclass
class Judge:
    """It serves one call, and keeps what it has worked out. No rates are "auto"."""

    search: Search
    given_rates: ErrorRates | None
    random_positives: bool
    _of_u: CurvePosterior | None = None
    is_biased: bool = field(default=False, init=False)

    @cached_property
    def reading(self) -> Reading:
        """How the rows were read."""
        return find_reading(self.search.log)

    @cached_property
    def error_rates(self) -> ErrorRates:
        """The rates that were given, or else those that the second readings show."""
        if self.given_rates is not None or not has_disagreement(self.search.log):
            return self.given_rates or (0.0, 0.0)
        self.search.prepare_count()
        return learn_error_rates(self.search.log)

    @property
    def trusts_known(self) -> bool:
        """Whether the count starts from the belief that P is a random sample."""
        first = self.search.log.events[0]
        return self.random_positives or not first.details.get("doubts_known")

    def posterior(self, is_chosen: BoolArray | None = None) -> CurvePosterior:
        """Weigh the evidence for a count of all U, or of some of its rows."""
        if is_chosen is None and self._of_u is not None:
            return self._of_u
        self.search.prepare_count()
        log = self.search.log
        rows = log.in_u if is_chosen is None else is_chosen
        posterior = infer_posterior(
            log, self.reading, self.error_rates, rows, trusts_known=self.trusts_known
        )
        self.is_biased = posterior.is_biased
        if is_chosen is None:
            self._of_u = posterior
        return posterior

    def count(self, is_chosen: BoolArray | None = None) -> CountDraws:
        """Count the positives in U, or among some of its rows."""
        log = self.search.log
        rows = log.in_u if is_chosen is None else is_chosen
        if log.is_reviewed[rows].all() and not any(self.error_rates):
            return CountDraws.exactly(int(np.sum(log.is_found & rows)))
        return self.posterior(is_chosen).count(log, rows)

    def test(self, recall: float, confidence: float) -> RecallTest:
        """Pose the stopping test, allowing for wrong answers."""
        test = RecallTest.of(self.search.log, self.reading, recall, confidence)
        if not any(self.error_rates):
            return test
        return test.with_errors(self.count(), recall, self.error_rates[0])

    def can_stop(self, recall: float, confidence: float, method: str) -> bool:
        """Say whether the recall is reached."""
        log = self.search.log
        if method == "estimate":
            may_hold = recall < 1 or log.is_reviewed[log.in_u].all()
            return bool(
                may_hold and self.count().recall(1 - confidence) >= recall - 1e-9
            )
        # Wrong answers only make the test harder, and they take a count to allow for.
        if not RecallTest.of(log, self.reading, recall, confidence).passes():
            return False
        return self.test(recall, confidence).passes()

    def bias_warnings(self) -> list[UserWarning]:
        """Warn if a count has found the user's statement about P to be untrue."""
        if not (self.is_biased and self.random_positives):
            return []
        return [
            BiasedPositivesWarning(
                "The reviews found positives further down the ranking than the known "
                "ones lie. Either P is not a random sample of the positives, or more "
                '"yes" answers are wrong than error_rate allows for. Counts and recall '
                'now rest on the reviews alone. suggest(n, aim="verify") names the '
                "doubtful answers."
            )
        ]

    def habit_warnings(self) -> list[UserWarning]:
        """Warn if somebody seems to note only the hits."""
        if not len(blanks := self.reading.between_hits):
            return []
        return [
            UserWarning(
                'The "no" rows seem to be missing: a list has only "yes" answers, and '
                f"these blanks between them: {some_of(self.search.names[blanks])}. "
                'Record a "no" for each row that was checked and is negative. Until '
                "then, that list says nothing about the rows that are left."
            )
        ]

    def dead_end_warnings(self) -> list[UserWarning]:
        """Warn if a search that may not stop has nothing left to suggest."""
        log = self.search.log
        if log.lacks_readers.any():
            return []
        undecided = self.search.names_of_things[log.in_u & ~log.is_reviewed]
        cause = (
            f"these undecided rows may hide too many positives: {some_of(undecided)}. "
            "Record a yes or a no for them"
            if len(undecided)
            else "wrong answers may hide too many positives. Take a second look with "
            'suggest(n, aim="verify")'
        )
        return [UserWarning(f"No row is left to read, but {cause}, or ask for less.")]
