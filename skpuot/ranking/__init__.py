"""Rank rows by how positive they look. Import `StackedRanker` from :mod:`skpuot`."""

from skpuot.ranking._blend import Blend, Term
from skpuot.ranking._cross_fit import Effort
from skpuot.ranking._leaks import refuse_leaks
from skpuot.ranking._ranker import StackedRanker, can_rank, fit_ranker
from skpuot.ranking._rows import TrainingSet, Views, draw_training_set
from skpuot.ranking._second_round import join_rounds, refine_classifier, refine_stack
from skpuot.ranking._stack import (
    Ranking,
    Stack,
    fit_classifier,
    inverse_deviation,
    learn_stack,
)
from skpuot.ranking._weights import RankScale
