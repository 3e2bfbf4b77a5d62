import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import clone, config_context
from sklearn.metrics import average_precision_score
from sklearn.pipeline import Pipeline

from skpuot import IdentifierWarning, PartialWPU, make_pu_pipeline
from skpuot.datasets import make_pu_blobs, make_pu_table


def test_it_is_a_plain_pipeline():
    model = make_pu_pipeline(0.1, alpha=0.2)
    assert (type(model), list(model.named_steps)) == (Pipeline, ["encode", "pu"])
    expected = PartialWPU(0.1, alpha=0.2, guide="auto")
    assert model["pu"].get_params() == expected.get_params()


def test_a_table_sorted_by_label_is_ranked_without_its_row_numbers():
    X, y, y_true = make_pu_table(60, 800, random_state=0)
    order = np.argsort(y)
    X, y, y_true = X.iloc[order], y[order], y_true[order]
    with pytest.warns(IdentifierWarning, match="'customer_id', 'n'"):
        model = make_pu_pipeline(0.05).fit(X.assign(n=range(len(y))), y)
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
