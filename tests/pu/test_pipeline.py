import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn import clone, config_context
from sklearn.metrics import average_precision_score
from sklearn.pipeline import Pipeline, make_pipeline

from skpuot import PartialWPU, Review, TableEncoder, make_pu_pipeline, prior_path
from skpuot._utils._row_notes import noted_groups
from skpuot.datasets import make_pu_blobs, make_pu_table

pytestmark = pytest.mark.filterwarnings("error")


def test_it_is_a_plain_pipeline():
    model = make_pu_pipeline(0.1, alpha=0.2)
    assert (type(model), list(model.named_steps)) == (Pipeline, ["encode", "pu"])
    expected = PartialWPU(0.1, alpha=0.2, guide="auto")
    assert model["pu"].get_params() == expected.get_params()


def test_a_table_sorted_by_label_is_ranked_without_its_row_numbers():
    X, y, y_true = make_pu_table(60, 800, random_state=0)
    order = np.argsort(y)
    X, y, y_true = X.iloc[order], y[order], y_true[order]
    model = make_pu_pipeline(0.05).fit(X.assign(n=range(len(y))), y)
    assert model["encode"].dropped_columns_ == ["customer_id", "n"]
    assert {"calls", "plan = gold"} < set(model["pu"].feature_names_in_)
    scores = model.decision_function(X.assign(n=0))
    assert average_precision_score(y_true[y == 0], scores[y == 0]) > 0.5


def test_an_array_gives_what_the_estimator_gives():
    X, y, _ = make_pu_blobs(30, 100, random_state=0)
    scores = make_pu_pipeline(0.3, guide=None).fit(X, y).decision_function(X)
    assert_array_equal(
        scores, PartialWPU(0.3, guide=None).fit(X, y).decision_function(X)
    )


def test_arguments_of_fit_reach_the_estimator():
    X, y, _ = make_pu_blobs(30, 100, random_state=0)
    metadata = {"sample_weight": np.arange(130) % 3}
    expected = PartialWPU(0.3, guide=None).fit(X, y, **metadata).transduction_
    model = clone(make_pu_pipeline(0.3, guide=None))
    assert (model.fit_predict(X, y) != expected).any()
    prefixed = {f"pu__{name}": value for name, value in metadata.items()}
    assert_array_equal(model.fit_predict(X, y, **prefixed), expected)
    with config_context(enable_metadata_routing=True):
        assert_array_equal(model.fit_predict(X, y, **metadata), expected)
        assert_array_equal(model.fit(X, y, **metadata)["pu"].transduction_, expected)


def test_free_text_stays_sparse_under_a_global_pandas_output():
    rng = np.random.default_rng(0)
    texts = [
        " ".join(f"w{k}" for k in row) for row in rng.integers(600, size=(200, 20))
    ]
    with config_context(transform_output="pandas"):
        model = clone(make_pu_pipeline(0.1, guide=None))
        assert model.fit_predict(texts, np.arange(200) < 20).sum() == 38
    assert model["encode"].sparse_output_


def in_dask(X):
    return pytest.importorskip("dask.dataframe").from_pandas(X, 3, sort=False)


def in_polars(X):
    return pl.DataFrame(X.to_dict("list"), nan_to_null=True)


def with_words(X):
    """Add so much text that the encoder's output is sparse."""
    words = np.random.default_rng(0).integers(600, size=(len(X), 8))
    texts = pd.Series([" ".join(f"w{k}" for k in row) for row in words], X.index)
    return X.assign(text=texts.where(X.notna().any(axis=1)))


def narrow(n_rows=800, seed=0):
    """Positives lie at the median of four columns."""
    rows = np.arange(n_rows)
    spread = np.where(rows % 8 == 0, 0.1, 1)[:, None]
    X = np.random.default_rng(seed).normal(size=(n_rows, 4)) * spread
    return pd.DataFrame(X, columns=list("abcd")), rows % 16 == 0, rows % 8 == 0


FORMS = {
    "pandas": lambda X: X,
    "polars": in_polars,
    "dask": in_dask,
    "array": np.asarray,
    "masked": lambda X: np.ma.array(X.fillna(0), mask=X.isna()),
    "sparse": with_words,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_blank_rows_are_never_selected_or_counted(form):
    X, y, _ = narrow(400)
    expected = make_pu_pipeline(0.07, guide=None).fit_predict(form(X), y)
    X, y = X.reindex(range(600)), np.append(y, np.arange(200) < 3)
    model = make_pu_pipeline(0.07, guide=None).fit(form(X), y)
    assert_array_equal(model["pu"].transduction_, [*expected, *y[400:]])
    assert model["pu"].held_out_proba_[400:].max() < 0.07
    assert model.predict_proba(form(X))[400:, 1].max() < 0.07


def test_blank_rows_count_in_no_estimate_path_or_review():
    X, y, y_true = narrow(400)
    padded, marks = X.reindex(range(800)), np.append(y, np.zeros(400, bool))
    model = make_pipeline(TableEncoder(), PartialWPU())
    assert model.fit(padded, marks)[-1].prior_ == pytest.approx(1 / 15, rel=0.4)
    found = prior_path(make_pu_pipeline(guide=None), padded, marks, [0.2]).labels
    assert (found[0, :400].sum(), found[0, 400:].sum()) == (25 + 75, 0)
    review = Review(model, padded, marks)
    assert review.suggest(300).max() < 400
    assert review.estimate().count == pytest.approx(y_true[~y].sum(), rel=0.5)


@pytest.mark.parametrize("n_gaps", [3, 4])
@pytest.mark.parametrize("form", ["pandas", "masked"])
def test_rows_with_little_evidence_do_not_rank_first(form, n_gaps):
    (X, y, _), (new, _, y_true) = narrow(), narrow(seed=1)
    new.iloc[1::4, :n_gaps] = np.nan
    model = make_pu_pipeline(0.07).fit(FORMS[form](X), y)
    chances = model.predict_proba(FORMS[form](new))[:, 1]
    assert chances[1::4].max() < 0.07
    assert average_precision_score(y_true, chances) > 0.9


def test_no_rows_and_one_row_as_a_series():
    X, y, _ = narrow(200)
    model = make_pu_pipeline(0.07, guide=None).fit(X, y)
    assert model.predict_proba(X[:0]).shape == (0, 2)
    assert model.predict(in_polars(X)[:0]).shape == (0,)
    assert_array_equal(model.predict_proba(X.iloc[7]), model.predict_proba(X)[7:8])


def customers():
    """Six similar rows for each, and a shop that many of them share."""
    X, y, _ = make_pu_blobs(15, 200, prior=0.1, separation=4, random_state=0)
    rng, ids = np.random.default_rng(0), np.repeat(np.arange(215), 6)
    rows = pd.DataFrame(X[ids] + rng.normal(0, 0.01, X[ids].shape)).add_prefix("x")
    return rows, y[ids], ids


KEYED = {
    "column": lambda X, ids: X.assign(customer_id=ids),
    "index": lambda X, ids: X.set_axis(pd.Index(ids, name="customer_id")),
    "unnamed index": lambda X, ids: X.set_axis(ids),
    "level": lambda X, ids: X.set_index([ids, np.arange(len(X)) % 6]),
    "any name": lambda X, ids: X.assign(who=[f"c{k}" for k in ids]),
    "polars": lambda X, ids: in_polars(X.assign(customer_id=ids)),
    "sparse": lambda X, ids: with_words(X).assign(customer_id=ids),
    "dask": lambda X, ids: in_dask(X.assign(customer_id=ids)),
    "dask index": lambda X, ids: in_dask(X.set_axis(ids)),
}


@pytest.mark.parametrize("keyed", KEYED.values(), ids=KEYED)
def test_a_repeating_identifier_is_found(keyed):
    X, y, ids = customers()
    rows = TableEncoder().fit_transform(keyed(X, ids), y)
    assert_array_equal(pd.factorize(np.asarray(noted_groups(rows, y)))[0], ids)


def test_a_repeating_identifier_serves_as_groups(tmp_path):
    X, y, ids = customers()
    expected = make_pu_pipeline().fit(X, y, pu__groups=ids)["pu"].prior_interval_
    assert expected[0] < 0.1 < expected[1]
    X = X.assign(customer_id=ids)
    for _ in range(2):  # The second fit gets the encoder's output from the cache.
        model = make_pu_pipeline(memory=tmp_path).fit(X, y)
        assert model["pu"].prior_interval_ == expected
    assert model.fit(X, y, pu__groups=ids // 2)["pu"].prior_interval_ != expected


def test_categories_and_a_concatenated_index_are_no_groups():
    X, y, y_true = make_pu_table(100, 1000, prior=0.1, random_state=0)
    rng = np.random.default_rng(0)
    X = X.assign(
        zip=np.where(y_true, 0, 100) + rng.integers(20, 120, len(X)),
        shop_id=rng.permutation(len(X)) // 6,
    )
    parts = [X[y == label].reset_index(drop=True) for label in (1, 0)]
    encoder, y = TableEncoder(), np.sort(y)[::-1]
    assert noted_groups(encoder.fit_transform(pd.concat(parts), y), y) is None
    assert encoder.dropped_columns_ == ["customer_id"]


def test_notes_do_not_outlive_the_order_of_their_rows():
    X, y, ids = customers()
    rows = TableEncoder().fit_transform(X.assign(customer_id=ids), y)
    assert noted_groups(rows[::-1], y[::-1]) is None
    rows.index = rows.index[::-1]
    assert noted_groups(rows, y) is None


@pytest.mark.parametrize("form", ["pandas", "sparse"])
def test_labels_in_another_order_are_refused(form):
    X, y, _ = narrow(200)
    with pytest.raises(ValueError, match="y has the index of X in another order"):
        make_pu_pipeline().fit(FORMS[form](X), pd.Series(y)[::-1])
