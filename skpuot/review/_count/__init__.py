"""How many positives are left, from one falling curve of their rate against rank."""

from skpuot.review._count._errors import has_disagreement, learn_error_rates
from skpuot.review._count._evidence import ErrorRates, answer_log_odds
from skpuot.review._count._posterior import CountDraws, CurvePosterior, infer_posterior
