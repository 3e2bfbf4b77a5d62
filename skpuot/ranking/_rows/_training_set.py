"""All that is settled about the rows before any learner sees them."""

from dataclasses import dataclass

import numpy as np

from skpuot._utils import PUData
from skpuot.ranking._rows._folds import Folds, make_folds
from skpuot.ranking._rows._sample import Sample, draw_sample
from skpuot.ranking._rows._views import Views, fit_scaling


@dataclass(frozen=True)
class TrainingSet:
    """A sample of X, as the learners see it and as it is held out."""

    sample: Sample
    views: Views
    folds: Folds


def draw_training_set(data: PUData, seed: int) -> TrainingSet:
    """Draw the sample, fit its views and deal its folds."""
    sample = draw_sample(data, np.random.RandomState(seed))
    views = Views(fit_scaling(sample.X), sample.X)
    points = views.given if views.scaling.is_text else views.scaled
    return TrainingSet(sample, views, make_folds(sample, points, data.groups))
