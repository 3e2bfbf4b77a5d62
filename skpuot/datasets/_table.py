"""A made-up table that is as untidy as a real export."""

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from skpuot._utils import Seed
from skpuot.datasets._toy import Labels, _shuffled_labels

_PLANS = ["basic", "silver", "gold"]
_REGIONS = ["north", "south", "east", "west"]
_OPENINGS = ["Asked about", "Called about", "Wrote in about", "Followed up on"]
_TOPICS = ["a new phone", "the last invoice", "a change of address", "roaming abroad"]
_COMPLAINTS = ["a refund", "another outage", "a rival's offer"]
_GAPS = {"region": 0.05, "bill": 0.04, "autopay": 0.1, "notes": 0.3}


def make_pu_table(
    n_positive: int = 100,
    n_unlabeled: int = 3000,
    *,
    prior: float = 0.05,
    random_state: Seed = None,
) -> tuple[pd.DataFrame, Labels, Labels]:
    """Make a raw table of customers, of whom the positives are about to leave.

    It has an identifier, categories, a date as text, a flag, free text and gaps. Some
    customers leave over poor service, and others over a high bill on the basic plan.

    Parameters
    ----------
    n_positive, n_unlabeled : int, default=100 and 3000
        The sizes of P and U.
    prior : float in [0, 1], default=0.05
        The share of positives in U.
    random_state : int, RandomState instance or None, default=None
        Seeds the draw. With None, each call draws anew.

    Returns
    -------
    X : DataFrame of shape (n_positive + n_unlabeled, 8)
        The columns `customer_id`, `plan`, `region`, `joined`, `bill`, `calls`,
        `autopay` and `notes`.
    y_pu, y_true : ndarray
        As for :func:`make_pu`.

    Examples
    --------
    >>> from skpuot.datasets import make_pu_table
    >>> X, y_pu, y_true = make_pu_table(random_state=0)
    >>> X.shape, int(y_pu.sum()), int(y_true[y_pu == 0].sum())
    ((3100, 8), 100, 150)
    """
    rng = check_random_state(random_state)
    y_pu, y_true = _shuffled_labels(n_positive, n_unlabeled, prior, rng)
    n = len(y_true)
    is_unhappy = (y_true == 1) & (rng.rand(n) < 0.6)
    is_overcharged = (y_true == 1) & ~is_unhappy
    plan = np.where(is_overcharged, 0, rng.choice(3, n, p=[0.5, 0.3, 0.2]))
    bill = rng.lognormal(3.4 + 0.4 * plan + 0.8 * is_overcharged, 0.25)
    days = rng.uniform(0, 2500, n) * np.where(y_true, rng.uniform(0.3, 1, n), 1)
    complains = rng.rand(n) < np.where(is_unhappy, 0.7, 0.03)
    topics = np.where(complains, rng.choice(_COMPLAINTS, n), rng.choice(_TOPICS, n))
    X = pd.DataFrame(
        {
            "customer_id": [f"C{number:06}" for number in range(1, n + 1)],
            "plan": np.take(_PLANS, plan),
            "region": rng.choice(_REGIONS, n),
            "joined": (np.datetime64("2025-06-30") - days.astype(int)).astype(str),
            "bill": bill.round(2),
            "calls": rng.poisson(1.2 + 4 * is_unhappy),
            "autopay": rng.rand(n) < 0.7 - 0.3 * y_true,
            "notes": rng.choice(_OPENINGS, n) + " " + topics,
        }
    )
    for name, share in _GAPS.items():
        X[name] = X[name].mask(rng.rand(n) < share)
    return X, y_pu, y_true
