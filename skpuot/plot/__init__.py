"""Displays that hold a result's numbers and draw them with matplotlib."""

from skpuot.plot._barycenter import BarycenterDisplay
from skpuot.plot._batch import BatchDisplay
from skpuot.plot._components import ComponentsDisplay
from skpuot.plot._plan import TransportPlanDisplay
from skpuot.plot._prior_evidence import PriorEvidenceDisplay
from skpuot.plot._prior_path import PriorPathDisplay
from skpuot.plot._reliability import ReliabilityDisplay
from skpuot.plot._review import ReviewDisplay

__all__ = [
    "BarycenterDisplay",
    "BatchDisplay",
    "ComponentsDisplay",
    "PriorEvidenceDisplay",
    "PriorPathDisplay",
    "ReliabilityDisplay",
    "ReviewDisplay",
    "TransportPlanDisplay",
]
