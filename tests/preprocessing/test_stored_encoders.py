"""What a stored encoder holds, and that an old one reads cells as it always did."""

import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils import Bunch

from skpuot import TableEncoder
from tests.preprocessing.test_properties import generate

pytestmark = pytest.mark.filterwarnings("error")


def test_skops_makes_the_round_trip():
    encoder = TableEncoder().fit(X := generate(1))
    data = skops.io.dumps(encoder)
    trusted = skops.io.get_untrusted_types(data=data)
    assert {name.rpartition(".")[2] for name in trusted} <= {"TableEncoder", "Bunch"}
    assert skops.io.loads(data, trusted).transform(X).equals(encoder.transform(X))


def test_an_encoder_holds_no_rows():
    def size(n_rows):
        X = pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, 5)))
        X = X.assign(customer_id=[f"C{k // 2}" for k in range(n_rows)])
        encoder = TableEncoder()
        encoder.fit_transform(X, np.arange(n_rows) < 20)
        return len(pickle.dumps(encoder))

    assert size(100) == size(5000)


def test_an_encoder_reads_by_its_own_rules():
    encoder = TableEncoder().fit(pd.DataFrame({"x": [0, 1, None]}))
    state = encoder.__getstate__()
    state["_rules"]["yes"] = "ja"
    encoder.__setstate__(state)
    assert encoder.transform({"x": ["ja", "yes"]})["x is missing"].tolist() == [0, 1]


def as_stored(kind, features, **fields):
    """Open the state of one column `x`, which has no format number."""
    kinds, terms = np.array(features, object).T
    encoder = TableEncoder.__new__(TableEncoder)
    encoder.__setstate__(
        {
            "keep": None,
            "encodings_": [Bunch(kind=kind, features=features, joined=[], **fields)],
            "column_kinds_": {"x": kind},
            "feature_names_in_": np.array(["x"], object),
            "n_features_in_": 1,
            "sparse_output_": False,
            "sources_": np.zeros(len(features), int),
            "kinds_": kinds,
            "terms_": terms,
        }
    )
    return pickle.loads(pickle.dumps(encoder))


@pytest.mark.parametrize(
    ("kind", "stored", "cells", "values"),
    [
        ("number", {"notation": (".", "")}, ["<30", "$45", None], [30, 45, 0]),
        ("number", {"notation": (".", "k")}, ["900", "1.5k"], [900, 1.5]),
        ("number", {"notation": (",", "")}, ["1.200,5", "yes"], [1200.5, 1]),
        ("date", {"notation": (".", ""), "day_first": True}, ["02/01/1970"], [86400]),
        (
            "number",
            {"format": {"decimal": ".", "unit": ""}},
            ["<30", "$45", "7+", "1.5k"] * 20,
            [0, 0, 0, 1500] * 20,
        ),
        (
            "date",
            {"format": {"day": "%d/%m/%Y", "has_zones": True}},
            ["02/01/1970 00:01 EST", 1709546400000],
            [86460, 0],
        ),
    ],
)
def test_cells_keep_their_old_values(kind, stored, cells, values):
    scalings = np.array([[0], [1e6], [-1e6], [1e6]])
    fields = {"parts": np.array([0]), "scalings": scalings, "marks_gaps": False}
    stored = {"day_first": False} | stored if "notation" in stored else stored
    encoder = as_stored(kind, [(kind, "")], **fields, **stored)
    assert_allclose(encoder.transform({"x": cells})["x"] * 1e6, values, rtol=1e-6)


def test_levels_keep_their_old_places():
    levels = [("missing", ""), ("level", "('a', 'b')"), ("level", "07")]
    encoder = as_stored("category", levels, notation=(".", ""), day_first=False)
    assert_array_equal(encoder.transform({"x": ["--", ("a", "b"), 7]}), np.eye(3))
