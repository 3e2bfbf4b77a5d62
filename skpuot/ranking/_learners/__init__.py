"""The built-in learners. Each does well where another fails."""

from skpuot.ranking._learners._fold import (
    BUILT_IN,
    Fitted,
    Model,
    fit_built_in,
    fit_own,
)
from skpuot.ranking._learners._kernel import KernelLearner, OneClassModel
