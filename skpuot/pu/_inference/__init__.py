"""Numbers from scores: the prior, and probabilities."""

from skpuot.pu._inference._calibration import (
    calibrate,
    log_odds_of,
    positive_probability,
)
from skpuot.pu._inference._evidence import (
    Evidence,
    gather_evidence,
    independent_weights,
    stack_evidence,
)
from skpuot.pu._inference._posterior import prior_posterior
