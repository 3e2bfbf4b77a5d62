"""Scores from P and U."""

from skpuot.pu._learning._guide import Learning, check_guide, guide_scores
from skpuot.pu._learning._sample import Sample, as_counts, sum_by
