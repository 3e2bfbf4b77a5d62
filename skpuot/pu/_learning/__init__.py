"""Scores from P and U: a bounded sample, a stack of learners, and the guide."""

from skpuot.pu._learning._guide import Learning, check_guide
from skpuot.pu._learning._rows import Sample, row_counts, sum_by
from skpuot.pu._learning._scoring import guide_scores
