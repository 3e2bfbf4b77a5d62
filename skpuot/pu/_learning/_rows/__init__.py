"""What the learners are given: a bounded sample, its views and its folds."""

from skpuot.pu._learning._rows._folds import Folds, make_folds
from skpuot.pu._learning._rows._jitter import without_jitter
from skpuot.pu._learning._rows._sample import (
    Sample,
    draw_by_weight,
    draw_sample,
    row_counts,
    sum_by,
)
from skpuot.pu._learning._rows._views import (
    MAX_RANKED_COLUMNS,
    Views,
    fit_views,
    typical_distance,
)
