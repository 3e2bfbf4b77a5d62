"""The score of `PartialGWPU` when there are no labels to compare with."""

import numpy as np
from scipy.special import expit

from skpuot._utils import BoolArray, FloatArray
from skpuot.pu._gw._landmarks import draw_landmarks, resample
from skpuot.pu._gw._search import MultiStart, Start
from skpuot.pu._gw._space import MetricSpace

# This scores 0.5, which only centres the scale.
_USUAL_CRITERION = -3.5


def score_shape(
    space: MetricSpace,
    is_found: BoolArray,
    counts: FloatArray,
    positive_distances: FloatArray,
    rescale: bool,
    max_samples: int,
) -> float:
    """Return a number in [0, 1] that falls as the found rows' criterion rises."""
    rows = resample(counts, max_samples, np.random.default_rng(0))
    if space.metric == "precomputed":
        # Distances are given to training rows only, so each row's nearest stands in.
        nearest = space.X[rows].argmin(axis=1)
        space = MetricSpace(space.between(rows, nearest), space.metric, space.params)
        is_found, rows = is_found[rows], np.arange(len(rows))
    share = float(is_found[rows].mean())
    group = draw_landmarks(space, rows, np.ones(len(rows)), share, max_samples, 0)
    selection = is_found[rows[group.sample]].astype(np.float64)
    size = int(selection.sum())
    if size < 2:
        return 0.0
    unit = float(np.median(positive_distances)) or group.unit
    distances = group.distances * (group.unit / unit), positive_distances / unit
    search = MultiStart(*distances, None, size, rescale=rescale)
    criterion = search.evaluate(Start("found", selection)).criterion
    return float(expit(_USUAL_CRITERION - criterion))
