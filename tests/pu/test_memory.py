import sys
from types import ModuleType

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skpuot import PartialWPU, StackedRanker, make_pu_pipeline
from skpuot.datasets import make_pu_blobs, make_pu_table
from skpuot.ranking import _stack

X, y, _ = make_pu_blobs(20, 100, separation=2, random_state=0)


@pytest.fixture
def learned(monkeypatch):
    """A list that grows by one whenever the folds are fitted."""
    calls, cross_fit = [], _stack.cross_fit

    def counted(*args, **kwargs):
        calls.append(None)
        return cross_fit(*args, **kwargs)

    monkeypatch.setattr(_stack, "cross_fit", counted)
    return calls


def test_a_sweep_learns_once_and_gives_the_same_scores(learned, tmp_path):
    frame, marks, _ = make_pu_table(20, 200, random_state=0)
    frame = frame.set_index("customer_id")
    settings = [{"prior": 0.05}, {"prior": 0.3, "alpha": 0.1}, {"guide_weight": 1}]
    cached = [
        make_pu_pipeline(memory=tmp_path, **x).fit(frame, marks) for x in settings
    ]
    assert len(learned) == 1
    for model, params in zip(cached, settings, strict=True):
        plain = make_pu_pipeline(**params).fit(frame, marks)
        assert_array_equal(model.predict_proba(frame), plain.predict_proba(frame))


@pytest.mark.parametrize(
    ("params", "data"),
    [
        ({}, {"X": np.vstack([X[:-1], X[-1] + 1e-9])}),
        ({}, {"y": np.append(y[:-1], 1 - y[-1])}),
        ({}, {"sample_weight": np.append(np.ones(119), 2)}),
        ({}, {"groups": np.arange(120) // 2}),
        ({}, {"reviewed": np.arange(120) == y.argmin()}),
        ({"random_state": 1}, {}),
        ({"guide__C": 2}, {}),
        ({"guide": StackedRanker()}, {}),
    ],
)
def test_any_change_is_learned_anew(params, data, learned, tmp_path):
    model = PartialWPU(0.05, guide=LogisticRegression(), memory=str(tmp_path))
    model.fit(X, y).fit(X, y)
    assert len(learned) == 1
    model.set_params(**params).fit(**{"X": X, "y": y} | data)
    assert len(learned) == 2


def test_a_bad_memory_is_named():
    with pytest.raises(ValueError, match="'memory' should be None, a string"):
        PartialWPU(0.3, memory=3, guide=None).fit(X, y)


@pytest.mark.parametrize(
    "source",
    [
        "def pick(X): return X[:, [{}]]\nstep = FunctionTransformer(pick)",
        "step = FunctionTransformer(lambda X: X[:, [{}]])",
        "class Pick(FunctionTransformer):\n"
        "    def transform(self, X): return X[:, [{}]]\n"
        "step = Pick()",
    ],
    ids=["function", "lambda", "class"],
)
def test_edited_code_in_a_guide_gives_a_fresh_result(source, tmp_path, monkeypatch):
    script = ModuleType("script")
    script.FunctionTransformer = FunctionTransformer
    monkeypatch.setitem(sys.modules, "script", script)
    for column in 0, 1:
        exec(source.format(column), vars(script))
        guide = make_pipeline(script.step, LogisticRegression())
        cached = PartialWPU(0.05, guide=guide, memory=tmp_path).fit(X, y)
        plain = PartialWPU(0.05, guide=guide).fit(X, y)
        assert_array_equal(cached.reward_, plain.reward_)
