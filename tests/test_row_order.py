"""Rows are matched by position, so an index in another order is refused."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skpuot import (
    PartialGWPU,
    PartialWPU,
    Review,
    StackedRanker,
    estimate_prior,
    explain,
    make_pu_pipeline,
)
from skpuot._utils import check_row_order
from skpuot.datasets import make_pu, make_pu_blobs
from skpuot.features import PartialTransportFeatures, WassersteinFeatures
from skpuot.generative import MinimumKantorovich
from skpuot.metrics import make_pu_scorer, pu_g_score, pu_lift_score

X, y, _ = make_pu_blobs(20, 60, prior=0.3, random_state=0)
X, y = pd.DataFrame(X), pd.Series(y)
SORTED = X.sort_values(0)
W = partial(PartialWPU, 0.3, guide=None)
CALLS = {
    "W": W().fit,
    "GW": PartialGWPU(0.3, n_init=2).fit,
    "ranker": StackedRanker().fit,
    "prior": estimate_prior,
    "pipeline": make_pu_pipeline(0.3, guide=None).fit,
    "scaler": make_pipeline(StandardScaler().set_output(transform="pandas"), W()).fit,
    "features": PartialTransportFeatures().fit,
    "histograms": lambda X, y: WassersteinFeatures(references="classes").fit(X**2, y),
    "family": lambda X, y: MinimumKantorovich().fit(X**2, sample_weight=y),
    "Review": partial(Review, make_pu_pipeline(0.3, guide=None)),
    "make_pu": partial(make_pu, positive=1),
    "explain": lambda X, y: explain(W().fit(X.sort_index(), y), X[:1], X, y),
    "scorer": lambda X, y: make_pu_scorer()(W().fit(X.sort_index(), y), X, y),
    "metric of labels": lambda X, y: pu_g_score(y, X[0] > 0),
    "metric of scores": lambda X, y: pu_lift_score(y, X[0]),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_table_that_was_sorted_without_its_labels_is_refused(name):
    with pytest.raises(ValueError, match=r"in another order.*\.loc\[[Xy]\.index\]"):
        CALLS[name](SORTED, y)


def texts():
    words = np.random.default_rng(0).integers(700, size=(len(y), 40))
    return pd.DataFrame({"text": [" ".join(f"w{x}" for x in row) for row in words]})


def test_free_text_is_checked_although_its_rows_become_sparse():
    model = make_pu_pipeline(0.3, guide=None)
    assert model.fit(texts(), y)["encode"].sparse_output_
    with pytest.raises(ValueError, match=r"^y has the index of X"):
        model.fit(texts()[::-1], y)


@pytest.mark.parametrize("name", ["sample_weight", "groups", "reviewed"])
def test_the_other_columns_are_checked_too(name):
    column = pd.Series(y.index + 1 if name != "reviewed" else y.index == y.argmin())
    with pytest.raises(ValueError, match=f"^{name} has the index of X"):
        W().fit(SORTED, y[SORTED.index], **{name: column})
    # These steps hand on no index, so y's stands in.
    for model, table in [
        (make_pipeline(StandardScaler(), W()), X),
        (make_pu_pipeline(0.3, guide=None), texts()),
    ]:
        params = {f"{model.steps[-1][0]}__{name}": column[::-1]}
        with pytest.raises(ValueError, match=f"^{name} has the index of y"):
            model.fit(table, y, **params)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(80, name="customer_id"),
        pd.Index([f"row {i}" for i in range(80)]),
        pd.date_range("2024-01-01", periods=80).repeat(2)[:80],
        pd.MultiIndex.from_product([range(8), list("abcdefghij")]),
    ],
)
def test_names_tell_it_in_a_fold_too(index):
    table, labels = X.set_axis(index), y.set_axis(index)
    with pytest.raises(ValueError, match="in another order"):
        cross_val_score(W(), table.sort_values(0), labels, error_score="raise")
    check_row_order(table[1:], y=labels[:-1])  # Labels from the row before.


def test_right_positions_under_another_index_are_taken():
    expected = W().fit_predict(X, y).tolist()
    assert W().fit_predict(X.rename(index="row {}".format), y).tolist() == expected
    stacked = pd.concat([y[:30], y[30:].reset_index(drop=True)])
    assert W().fit_predict(X, stacked).tolist() == expected
    assert W().fit_predict(SORTED, y[SORTED.index]).tolist() == [
        expected[row] for row in SORTED.index
    ]
    rows, _, labels, _ = train_test_split(X, y, random_state=0)
    scores = partial(cross_val_score, W(), y=labels, error_score="raise")
    assert scores(rows.reset_index(drop=True)).tolist() == scores(rows).tolist()
