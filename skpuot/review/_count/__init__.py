"""How many positives are left, from one falling curve of their rate against rank."""

from skpuot.review._count._evidence import ErrorRates, answer_log_odds
from skpuot.review._count._posterior import Count, Posterior, infer_posterior
