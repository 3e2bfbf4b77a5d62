"""Pickles of an earlier release open, and give what they gave."""

import dataclasses
import gzip
import inspect
import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from packaging.version import Version
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import InconsistentVersionWarning

from tests.compatibility import cases, record


def test_every_estimator_has_a_case():
    estimators = {
        item
        for _, item in record.public_objects()
        if inspect.isclass(item) and issubclass(item, BaseEstimator)
    }
    assert estimators <= {type(model) for _, model, *_ in cases.cases()}


def test_every_public_name_has_an_example():
    assert not [
        name for name, item in record.public_objects() if ">>>" not in item.__doc__
    ]


def recorded(folder):
    """Each release's pickles from this scikit-learn, or else the latest before it."""

    def version(path):
        return Version(path.name.removeprefix("scikit-learn-"))

    earlier = [p for p in folder.parent.iterdir() if version(p) <= version(folder)]
    releases = {r.name: r for p in sorted(earlier, key=version) for r in p.iterdir()}
    return sorted(path for release in releases.values() for path in release.iterdir())


def label(path):
    return f"{path.parent.name}/{path.name.split('.')[0]}"


def load(path):
    with warnings.catch_warnings():
        warnings.simplefilter("error", InconsistentVersionWarning)
        try:
            return pickle.loads(gzip.decompress(path.read_bytes()))
        except InconsistentVersionWarning as warning:
            pytest.skip(
                f"it holds a {warning.estimator_name}, which scikit-learn does not "
                "carry between its versions"
            )


def assert_same(found, expected):
    for name, values in expected.items():
        if np.asarray(values).dtype.kind in "OU":
            assert_array_equal(found[name], values, err_msg=name)
        else:
            assert_allclose(found[name], values, rtol=1e-4, atol=1e-5, err_msg=name)


def test_every_result_and_display_is_recorded():
    names = {
        item.__name__
        for _, item in record.public_objects()
        if dataclasses.is_dataclass(item) or item.__name__.endswith("Display")
    }
    assert names | {"Review"} <= {name for name, _ in cases.objects()}


@pytest.mark.parametrize("path", recorded(record.PICKLES), ids=label)
def test_old_estimators_give_their_old_output(path):
    model, attributes, X, expected = load(path)
    assert all(hasattr(model, key) for key in attributes)
    assert clone(model).get_params().keys() == model.get_params().keys()
    assert_same(cases.outputs(model, X), expected)


@pytest.mark.parametrize("path", recorded(record.OBJECTS), ids=label)
def test_old_results_scorers_and_displays_give_their_old_output(path):
    item, expected = load(path)
    assert_same(cases.observe(item), expected)
