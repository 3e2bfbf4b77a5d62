"""Positive-unlabeled learning by partial optimal transport."""

from importlib import import_module as _import_module
from types import ModuleType as _ModuleType

from skpuot._storage import restore_old_names as _restore_old_names
from skpuot.inspection import explain
from skpuot.preprocessing import TableEncoder
from skpuot.pu import (
    AmbiguousMatchWarning,
    BatchEstimate,
    BiasedPositivesWarning,
    IdentifierWarning,
    MultiPartialWPU,
    PartialGWPU,
    PartialWPU,
    PriorEstimate,
    PriorPath,
    UncertainPriorWarning,
    estimate_prior,
    make_pu_pipeline,
    prior_path,
    quantify,
)
from skpuot.ranking import StackedRanker
from skpuot.review import CountEstimate, Review, ReviewReport

__version__ = "0.4.0"

__all__ = [
    "AmbiguousMatchWarning",
    "BatchEstimate",
    "BiasedPositivesWarning",
    "CountEstimate",
    "IdentifierWarning",
    "MultiPartialWPU",
    "PartialGWPU",
    "PartialWPU",
    "PriorEstimate",
    "PriorPath",
    "Review",
    "ReviewReport",
    "StackedRanker",
    "TableEncoder",
    "UncertainPriorWarning",
    "estimate_prior",
    "explain",
    "make_pu_pipeline",
    "prior_path",
    "quantify",
]

# In the order of the API reference.
_SUBPACKAGES = (
    "metrics",
    "datasets",
    "features",
    "decomposition",
    "generative",
    "solvers",
    "plot",
)


def __getattr__(name: str) -> _ModuleType:
    """Import a subpackage when it is first named, as in ``skpuot.metrics``."""
    if name in _SUBPACKAGES:
        return _import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


_restore_old_names()
