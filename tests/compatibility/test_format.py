"""What is stored today is plain data, which no change to the code can alter."""

import io
import pickle
import re
import sys
from pathlib import Path

import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal

import skpuot
from skpuot._storage import FORMAT, _migrations
from skpuot.decomposition import WassersteinDictionaryLearning
from tests.compatibility import cases, record
from tests.compatibility.test_compatibility import assert_same, label, load, recorded

pytestmark = pytest.mark.filterwarnings("ignore")  # The data is too small to fit well.
CASES = {name: case for name, *case in cases.cases()}
PUBLIC = [item for _, item in record.public_objects()]


@pytest.fixture(scope="module", params=CASES)
def fitted(request):
    """A fitted model, some rows, and what it gives for them."""
    model, X, y = CASES[request.param]
    rows = cases.queries(X)
    return model.fit(X, y), rows, cases.outputs(model, rows)


def private_names(item):
    """Our classes and functions that the pickle names, and no package exports."""
    found = set()

    class Lister(pickle.Unpickler):
        def find_class(self, module, name):
            imported = super().find_class(module, name)
            if module.startswith("skpuot") and imported not in PUBLIC:
                found.add(name)
            return imported

    Lister(io.BytesIO(pickle.dumps(item))).load()
    return found


def test_a_private_class_would_be_seen():
    assert private_names([skpuot.pu.TrainingScores(1, 2, 3)]) == {"TrainingScores"}


def test_a_model_names_nothing_private(fitted):
    assert not private_names(fitted[0])


def test_results_displays_and_reviews_name_nothing_private():
    for name, item in cases.objects():
        assert not private_names(item), name


@pytest.mark.parametrize("path", recorded(record.PICKLES), ids=label)
def test_an_old_model_is_stored_again_in_todays_format(path):
    model, _, X, expected = load(path)
    assert not private_names(model)
    assert_same(cases.outputs(pickle.loads(pickle.dumps(model)), X), expected)


def changed(value):
    """Another value for a constant that is a number, or a tuple of them."""
    if type(value) is tuple:
        return tuple(map(changed, value))
    return {int: lambda: value // 2 + 2, float: lambda: 0.6 * value}.get(
        type(value), lambda: value
    )()


def test_no_constant_changes_a_loaded_model(fitted, monkeypatch):
    model, X, expected = fitted
    stored = pickle.dumps(model)
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("skpuot.") and "_storage" not in module_name:
            for name, value in list(vars(module).items()):
                # Constants without an underscore are codes, not settings.
                if name.isupper() and name.startswith("_"):
                    monkeypatch.setattr(module, name, changed(value))
    # Its constants only steer the way to an optimum, which it finds to its `tol`.
    is_iterative = isinstance(model, WassersteinDictionaryLearning)
    for name, values in cases.outputs(pickle.loads(stored), X).items():
        assert_allclose(values, expected[name], atol=2e-3 if is_iterative else 1e-6)


def test_skops_makes_the_round_trip(fitted):
    model, X, expected = fitted
    stored = skops.io.dumps(model)
    unknown = skops.io.get_untrusted_types(data=stored)
    ours = {name.rpartition(".")[2] for name in unknown if name.startswith("skpuot")}
    assert ours <= {item.__name__ for item in PUBLIC}
    found = cases.outputs(skops.io.loads(stored, trusted=unknown), X)
    for name, values in expected.items():
        assert_array_equal(found[name], values)


STORED = [
    item for item in PUBLIC if isinstance(item, type) and not issubclass(item, Warning)
]


@pytest.mark.parametrize("cls", STORED, ids=lambda cls: cls.__name__)
def test_a_newer_format_is_refused(cls):
    with pytest.raises(
        ValueError, match=f"{cls.__name__} was stored by a newer.*Upgrade"
    ):
        object.__new__(cls).__setstate__({"__format__": FORMAT + 1})


def test_a_later_release_migrates_todays_records(monkeypatch):
    X, y = cases.table()
    stored = pickle.dumps(skpuot.PartialWPU(0.3, guide=None).fit(X, y))
    before = pickle.loads(stored).decision_function(X)
    steps = {"Rule": lambda rule: rule | {"cut": rule["cut"] - 1}}
    monkeypatch.setitem(_migrations._STEPS, FORMAT, steps)
    monkeypatch.setattr("skpuot._storage._state.FORMAT", FORMAT + 1)
    assert pickle.loads(stored).decision_function(X) == pytest.approx(before - 1)


def test_only_the_storage_folder_knows_of_earlier_releases():
    words = re.compile(
        r"release 0|releases 0|(earlier|older|old) (release|pickle)s? (of skpuot|of 0)"
        r"|old pickle|earlier release|legacy|__[gs]etstate__\(self",
        re.IGNORECASE,
    )
    for path in Path(skpuot.__file__).parent.rglob("*.py"):
        if "_storage" not in path.parts:
            assert not words.search(path.read_text("utf-8")), path
