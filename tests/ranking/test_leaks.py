import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits

from skpuot import PartialWPU, StackedRanker, estimate_prior, make_pu_pipeline
from skpuot.datasets import make_pu_blobs

pytestmark = pytest.mark.filterwarnings("error")
FITS = {
    "estimate": estimate_prior,
    "plain": PartialWPU(guide=None).fit,
    "guided": PartialWPU().fit,
    "ranker": StackedRanker().fit,
}
LEAKS = {
    "the label": lambda y, rng: y,
    "filled only for P": lambda y, rng: np.where(y, rng.normal(size=len(y)), -1),
    "filled only for U": lambda y, rng: np.where(y, 0, rng.normal(size=len(y))),
    "a year between others": lambda y, rng: np.where(
        y, 2019, rng.choice([2018, 2020], len(y))
    ),
    "another unit": lambda y, rng: rng.lognormal(size=len(y)) * np.where(y, 100, 1),
    "earlier days": lambda y, rng: rng.integers(365, size=len(y)) - 300 * y,
    "part of P": lambda y, rng: y * (rng.random(len(y)) < 0.6),
}


def table(n_positive=80, separation=2):
    X, y, truth = make_pu_blobs(
        n_positive, 400, prior=0.1, separation=separation, n_features=4, random_state=0
    )
    return pd.DataFrame(X).add_prefix("x"), y, truth


@pytest.mark.parametrize("leak", LEAKS.values(), ids=LEAKS)
def test_the_column_at_fault_is_named_and_no_other(leak):
    X, y, _ = table()
    X.insert(2, "closed on", leak(y, np.random.default_rng(0)))
    with pytest.raises(ValueError, match=r"X = X.drop\(columns=\['closed on'\]\)"):
        PartialWPU().fit(X, y)


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_every_fit_refuses_even_with_clean_classes_and_five_positives(fit):
    X, y, _ = table(n_positive=5, separation=8)
    with pytest.raises(ValueError, match="label shows in the columns"):
        fit(X.assign(label=y), y)


def test_the_label_as_the_only_column():
    y = table()[1]
    with pytest.raises(ValueError, match=r"columns \[0\]"):
        PartialWPU().fit(y[:, None], y)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_the_line_in_the_message_mends_an_array(container):
    y = np.repeat([1, 0], [40, 400])
    words = sparse.random_array((440, 1200), density=0.02, random_state=0)
    names = {"X": container(np.c_[words.toarray(), y]), "np": np}
    with pytest.raises(ValueError, match=r"columns \[1200\]") as error:
        StackedRanker().fit(names["X"], y)
    exec(str(error.value).rpartition("drop it with ")[2].removesuffix("."), names)
    assert StackedRanker().fit(names["X"], y).n_features_in_ == 1200


def test_a_raw_table_is_named_in_the_users_words():
    X, y, _ = table()
    X["source"] = np.where(y, "old export", "new export")
    X["note"] = np.where(y, X["x1"], np.nan)
    line = r"X.drop\(columns=\['source', 'note'\]\)"
    with pytest.raises(ValueError, match=f"'source = old export'.*{line}"):
        make_pu_pipeline().fit(X, y)


@pytest.mark.parametrize("n_words", [1, 6])
def test_a_note_on_p_alone_is_refused_though_no_word_of_it_is_common(n_words):
    X, y, _ = table()
    words = np.random.default_rng(0).integers(25 * n_words, size=(len(y), n_words))
    X["note"] = np.where(y, [" ".join(f"w{k}" for k in row) for row in words], "")
    with pytest.raises(ValueError, match=r"X.drop\(columns=\['note'\]\)"):
        make_pu_pipeline().fit(X, y)


@pytest.mark.parametrize("container", [np.asarray, da.from_array])
def test_a_few_hidden_positives_that_share_the_value_are_found(container):
    X, y, _ = make_pu_blobs(50, 3000, prior=0.1, separation=0, random_state=0)
    hidden = np.flatnonzero(y == 0)[[1, 2, 1001]]
    X = np.c_[X, y]
    with pytest.raises(ValueError, match="label shows"):
        PartialWPU(0.001).fit(container(X), y)
    X[hidden, -1] = 1
    model = PartialWPU(0.001).fit(container(X), y)
    assert model.transduction_[hidden].all()


def test_a_search_may_confirm_every_row_with_the_value():
    X, y, truth = table()
    model = PartialWPU().fit(X.assign(flag=truth), truth, reviewed=truth > y)
    assert model.transduction_.sum() < truth.sum() + 5


@pytest.mark.parametrize("decimals", [0, 8])
def test_blobs_with_no_positives_in_the_pool_are_fitted(decimals):
    X, y, truth = table(separation=12)
    assert estimate_prior(X[y == truth].round(decimals), y[y == truth]).prior < 0.02


@pytest.mark.parametrize(("known", "pool"), [(0, 1), (1, 0), (4, 3), (7, 6)])
def test_digits_with_no_positives_in_the_pool_are_fitted(known, pool):
    X, digits = load_digits(return_X_y=True)
    X, y = X[np.isin(digits, [known, pool])], digits[np.isin(digits, [known, pool])]
    assert estimate_prior(X, y == known).prior < 0.03


def test_two_customers_are_two_pieces_of_evidence():
    X, y, _ = table()
    customers = np.where(y, np.arange(len(y)) % 2, np.arange(len(y)) + 2)
    X["branch"] = customers == 0
    assert PartialWPU(0.1).fit(X, y, groups=customers).prior_ == 0.1


def test_the_papers_method_finds_the_positives_in_spite_of_a_leak():
    X, y, truth = table(separation=8)
    model = PartialWPU(0.1, guide=None).fit(X.assign(label=y), y)
    assert model.transduction_.tolist() == truth.tolist()
