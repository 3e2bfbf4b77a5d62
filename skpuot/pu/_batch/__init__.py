"""What a model keeps of P and U, so that it can count a batch and notice drift."""

from skpuot.pu._batch._columns import ColumnSummary
from skpuot.pu._batch._reference import Reference, prepare_reference
from skpuot.pu._batch._scores import ScoreSummary, ShareEstimate, shift_to_mean
