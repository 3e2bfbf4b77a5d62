"""Positive-unlabeled estimators. Import them from :mod:`skpuot`."""

from skpuot.pu._base import BasePU, TrainingScores
from skpuot.pu._fair_scores import FairScores, fair_scores
from skpuot.pu._multi_partial_w import MultiPartialWPU
from skpuot.pu._partial_gw import PartialGWPU
from skpuot.pu._partial_w import PartialWPU
from skpuot.pu._path import PriorPath, prior_path
from skpuot.pu._pipeline import make_pu_pipeline
from skpuot.pu._prior import PriorEstimate, estimate_prior
from skpuot.pu._quantify import BatchEstimate, quantify
from skpuot.pu._scored_batch import ScoredBatch
from skpuot.pu._warnings import (
    AmbiguousMatchWarning,
    BiasedPositivesWarning,
    IdentifierWarning,
    UncertainPriorWarning,
)
