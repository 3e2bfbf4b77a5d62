"""Judge a classifier with no labeled negatives.

Every function takes PU labels. They all assume that the labeled positives are a
random sample of the positives, and rows that the model did not see in training.
`prior` is the share of positives among the unlabeled rows.
"""

from skpuot.metrics._predictions import (
    lee_liu_score,
    pu_accuracy_score,
    pu_f1_score,
    pu_g_score,
    pu_precision_score,
    pu_recall_score,
)
from skpuot.metrics._rankings import (
    pu_average_precision_score,
    pu_lift_score,
    pu_precision_recall_curve,
    pu_roc_auc_score,
)
from skpuot.metrics._scorers import make_pu_scorer

__all__ = [
    "lee_liu_score",
    "make_pu_scorer",
    "pu_accuracy_score",
    "pu_average_precision_score",
    "pu_f1_score",
    "pu_g_score",
    "pu_lift_score",
    "pu_precision_recall_curve",
    "pu_precision_score",
    "pu_recall_score",
    "pu_roc_auc_score",
]
