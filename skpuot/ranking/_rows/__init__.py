"""What the learners are given: a bounded sample, its views, its folds and its bags."""

from skpuot.ranking._rows._bags import Bag, Bags
from skpuot.ranking._rows._crowds import CROWD_SIZE, crowd_means
from skpuot.ranking._rows._interpolation import interpolate
from skpuot.ranking._rows._sample import Sample, draw_by_weight
from skpuot.ranking._rows._training_set import TrainingSet, draw_training_set
from skpuot.ranking._rows._views import Scaling, Views, typical_distance
