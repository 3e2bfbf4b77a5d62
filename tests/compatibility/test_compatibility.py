"""Programs and pickles made for an earlier release keep working."""

import gzip
import inspect
import json
import pickle

import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, clone

from tests.compatibility import record


def test_recorded_calls_still_work():
    recorded = json.loads(record.SIGNATURES.read_text())
    current = record.current_signatures()
    assert not [
        name for name in recorded if record.breaks(recorded[name], current.get(name))
    ]
    assert current == recorded, (
        "new public API: run python -m tests.compatibility.record"
    )


@pytest.mark.parametrize(
    ("new", "is_broken"),
    [
        (["X", "y=None", "*tol=1", "*n_jobs=None"], False),
        (["X", "y=None", "z=0", "*tol=1"], False),
        (["X", "z=0", "y=None", "*tol=1"], True),
        (["X", "y=None", "*tol=2"], True),
        (["X", "y=None"], True),
        (["X", "y=None", "*tol=1", "*mass"], True),
        (None, True),
    ],
)
def test_what_counts_as_a_break(new, is_broken):
    assert record.breaks(["X", "y=None", "*tol=1"], new) == is_broken


def test_every_estimator_has_a_case():
    estimators = {
        item
        for _, item in record.public_objects()
        if inspect.isclass(item) and issubclass(item, BaseEstimator)
    }
    assert estimators == {type(model) for _, model, *_ in record.cases()}


def test_every_public_name_has_an_example():
    assert not [
        name for name, item in record.public_objects() if ">>>" not in item.__doc__
    ]


# Pickles are promised for the same scikit-learn only; with none recorded, this skips.
@pytest.mark.parametrize(
    "name",
    sorted(str(p.relative_to(record.PICKLES)) for p in record.PICKLES.glob("*/*")),
)
def test_old_pickles_give_their_old_output(name):
    path = record.PICKLES / name
    model, attributes, X, expected = pickle.loads(gzip.decompress(path.read_bytes()))
    assert all(hasattr(model, key) for key in attributes)
    assert clone(model).get_params().keys() == model.get_params().keys()
    outputs = record.outputs(model, X)
    for method, values in expected.items():
        assert_allclose(outputs[method], values, rtol=1e-4, atol=1e-5, err_msg=method)
