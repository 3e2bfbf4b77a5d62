"""Warning classes, which programs name in their filters."""


class BiasedPositivesWarning(UserWarning):
    """A :class:`Review` has found that P is no random sample of the positives.

    It comes only with ``random_positives=True``. The counts then rest on the reviews
    alone, and are less sharp.

    Examples
    --------
    >>> import warnings
    >>> from skpuot import BiasedPositivesWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", BiasedPositivesWarning)
    """


class AmbiguousMatchWarning(UserWarning):
    """Never raised: the probabilities of :class:`PartialGWPU` carry its doubt.

    Examples
    --------
    >>> import warnings
    >>> from skpuot import AmbiguousMatchWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", AmbiguousMatchWarning)
    """


class IdentifierWarning(UserWarning):
    """Never raised: a fitted :class:`TableEncoder` lists the columns that it dropped.

    Examples
    --------
    >>> import warnings
    >>> from skpuot import IdentifierWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", IdentifierWarning)
    """


class UncertainPriorWarning(UserWarning):
    """Never raised: `prior_interval_` says how sure an estimated prior is.

    Examples
    --------
    >>> import warnings
    >>> from skpuot import UncertainPriorWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", UncertainPriorWarning)
    """
