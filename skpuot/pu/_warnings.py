"""Warnings that users can filter by class."""


class AmbiguousMatchWarning(UserWarning):
    """Nothing shows that most of the rows that :class:`PartialGWPU` found are right.

    Their probabilities are low to match. Shared columns, paired rows and reviews add
    evidence, but where the classes overlap some doubt will remain.

    Examples
    --------
    >>> import warnings
    >>> from skpuot import AmbiguousMatchWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", AmbiguousMatchWarning)
    """


class UncertainPriorWarning(UserWarning):
    """P and U do not say how many positives the pool holds.

    Counts and probabilities may be far off, though the ranking is unharmed. A known
    prior or some reviewed rows settle it.

    Examples
    --------
    >>> import warnings
    >>> from skpuot import UncertainPriorWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", UncertainPriorWarning)
    """


class BiasedPositivesWarning(UserWarning):
    """The known positives are not a random sample of the positives in the pool.

    A column may leak the label, P may come from another export or year, or only the
    obvious cases were labeled. Counts that rest on P are then too low.

    Examples
    --------
    >>> import warnings
    >>> from skpuot import BiasedPositivesWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", BiasedPositivesWarning)
    """
