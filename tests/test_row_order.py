"""Rows are matched by position, so an index in another order must not pass unsaid."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import DataConversionWarning

from skpuot import PartialGWPU, PartialWPU, Review, make_pu_pipeline
from skpuot.datasets import make_pu_blobs
from skpuot.features import PartialTransportFeatures

X, y, _ = make_pu_blobs(20, 60, prior=0.3, random_state=0)
X, y = pd.DataFrame(X), pd.Series(y)
SORTED = X.sort_values(0)
FITS = {
    "W": PartialWPU(0.3, guide=None).fit,
    "GW": PartialGWPU(0.3, n_init=2).fit,
    "pipeline": make_pu_pipeline(0.3, guide=None).fit,
    "features": PartialTransportFeatures().fit,
    "Review": partial(Review, make_pu_pipeline(0.3, guide=None)),
}


@pytest.mark.parametrize("name", FITS)
def test_a_table_that_was_sorted_without_its_labels_warns_once(name):
    with pytest.warns(DataConversionWarning) as caught:
        FITS[name](SORTED, y)
    assert sum("y.loc[X.index]" in str(w.message) for w in caught) == 1


@pytest.mark.parametrize("name", ["sample_weight", "groups", "reviewed"])
def test_the_other_columns_are_checked_too(name):
    column = pd.Series(y.index + 1 if name != "reviewed" else y.index == y.argmin())
    with pytest.warns(DataConversionWarning, match=f"^{name} has the index of X"):
        PartialWPU(0.3, guide=None).fit(SORTED, y[SORTED.index], **{name: column})


def test_free_text_is_checked_although_its_rows_become_sparse():
    words = np.random.default_rng(0).integers(700, size=(len(y), 40))
    texts = pd.Series([" ".join(f"w{word}" for word in row) for row in words])
    model = make_pu_pipeline(0.3, guide=None)
    with pytest.warns(DataConversionWarning, match="^y has the index of X"):
        model.fit(texts.to_frame()[::-1], y)
    assert model["encode"].sparse_output_


def test_the_same_order_and_an_unrelated_index_are_quiet():
    with warnings.catch_warnings(action="error"):
        expected = PartialWPU(0.3, guide=None).fit_predict(SORTED, y[SORTED.index])
        found = PartialWPU(0.3, guide=None).fit_predict(
            X.rename(index="row {}".format), y
        )
    assert found[SORTED.index].tolist() == expected.tolist()
