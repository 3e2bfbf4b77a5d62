"""The one way to say that an iteration stopped early."""

import warnings

from sklearn.exceptions import ConvergenceWarning


def warn_unconverged(message: str, *, depth: int = 0) -> None:
    """Warn at the user's line; the caller is `depth` calls below the public one."""
    warnings.warn(message, ConvergenceWarning, stacklevel=3 + depth)
