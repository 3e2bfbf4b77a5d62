import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from skpuot import BiasedPositivesWarning, PartialWPU, estimate_prior, make_pu_pipeline
from skpuot.datasets import make_pu_blobs

FITS = {
    "estimate": estimate_prior,
    "plain": PartialWPU(0.1, guide=None).fit,
    "guided": PartialWPU(0.1, guide="auto").fit,
}


def table(n_features=4, seed=0):
    X, y, _ = make_pu_blobs(
        80, 800, prior=0.1, separation=2, n_features=n_features, random_state=seed
    )
    return pd.DataFrame(X).add_prefix("x"), y


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
@pytest.mark.parametrize(
    "column",
    [
        lambda y, rng: y,
        lambda y, rng: np.where(y, 2019, rng.choice([2018, 2020], len(y))),
        lambda y, rng: rng.random(len(y)) - y,
        lambda y, rng: y * (rng.random(len(y)) < 0.6),
    ],
    ids=["flag", "a year between others", "another range", "part of P"],
)
def test_the_column_at_fault_is_named_and_no_other(fit, column):
    X, y = table(40)
    X.insert(20, "closed on", column(y, np.random.default_rng(0)))
    with pytest.warns(BiasedPositivesWarning, match="values of 'closed on' that"):
        fit(X, y)


def test_a_raw_table_is_named_in_the_users_words():
    X, y = table()
    X["source"] = np.where(y, "old export", "new export")
    X["note"] = np.where(y, np.nan, X["x0"])
    with pytest.warns(BiasedPositivesWarning, match="(?=.*source)(?=.*note)"):
        make_pu_pipeline().fit(X, y)


def test_a_word_that_only_p_has_is_named_by_position():
    y = np.repeat([1, 0], [40, 400])
    words = sparse.random_array((440, 5000), density=0.004, random_state=0)
    X = sparse.hstack([words, y[:, None]], format="csr")
    with pytest.warns(BiasedPositivesWarning, match="values of column 5000 that"):
        PartialWPU(0.1, guide=None).fit(X, y)


@pytest.mark.parametrize(("fit", "shift"), [("guided", 1.2), ("estimate", 1.8)])
def test_a_shift_that_no_single_column_shows(fit, shift):
    X, y = table(20)
    X.loc[y == 1, "x3":"x14"] += shift
    with pytest.warns(BiasedPositivesWarning, match="too few rows of U resemble it"):
        FITS[fit](X, y)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_p_does_not_warn(seed):
    rng = np.random.default_rng(seed)
    prior = rng.choice([0.01, 0.05, 0.5])
    X, y, _ = make_pu_blobs(
        rng.choice([5, 30, 300]),
        600,
        prior=prior,
        separation=rng.choice([1, 8]),
        n_features=rng.choice([1, 30]),
        random_state=seed,
    )
    with warnings.catch_warnings(action="error", category=BiasedPositivesWarning):
        PartialWPU(prior, guide=None).fit(X.round(seed % 2), y)
        PartialWPU(prior if seed % 2 else "auto", guide="auto").fit(X, y)
