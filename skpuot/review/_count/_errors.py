"""How often answers are wrong, from the rows that were read more than once.

Two readers cannot tell who is right. But as in Hui and Walter (1980), the rates follow
if the share of positives differs between parts of the pool, here between its strata.
"""

import numpy as np
from scipy.special import expit, logit

from skpuot.review._count._evidence import ErrorRates, vote_log_odds
from skpuot.review._log import Log

_N_STEPS, _FIRST_GUESS, _MAX_RATE = 200, 0.05, 0.45
# Each rate leans towards that of all answers, with the weight of this many.
_COMMON_WEIGHT = 20


def has_disagreement(log: Log) -> bool:
    """Whether some row's readings have given both a yes and a no."""
    is_opined = np.isin(log.last_answered_in, log.numbers["opinion"])
    return bool(log.opinions.votes[:, is_opined & log.in_u].all(axis=0).any())


def learn_error_rates(log: Log) -> ErrorRates:
    """Find the likeliest rates by expectation and maximisation."""
    votes = log.opinions.votes
    rows = log.in_u & votes.any(axis=0)
    strata = log.strata(log.numbers["baseline"][0])[rows].astype(np.intp) // 2 + 1
    table, sizes = np.unique([strata, *votes[:, rows]], axis=1, return_counts=True)
    strata, (no, yes) = table[0], table[1:]
    rates, chances = np.full(2, _FIRST_GUESS), yes / (no + yes)
    for _ in range(_N_STEPS):
        n_positive = np.bincount(strata, sizes * chances)
        shares = (n_positive + 0.1) / (np.bincount(strata, sizes) + 0.2)
        chances = expit(logit(shares[strata]) + vote_log_odds(table[1:], tuple(rates)))
        classes = sizes * np.array([chances, 1 - chances])
        n_wrong, n_all = (classes * [no, yes]).sum(axis=1), classes @ (no + yes)
        n_wrong += _COMMON_WEIGHT * n_wrong.sum() / n_all.sum()
        rates = np.minimum(n_wrong / (n_all + _COMMON_WEIGHT), _MAX_RATE)
    return float(rates[0]), float(rates[1])
