"""Numbers from scores: the prior and probabilities."""

from skpuot.pu._inference._calibration import (
    fit_calibration,
    positive_probability,
    share_below,
)
