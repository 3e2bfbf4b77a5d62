"""What holds for both decompositions."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from experiments.models.histograms import bumps
from skpuot.decomposition import WassersteinDictionaryLearning, WassersteinPCA

X = np.random.default_rng(0).poisson(1.5, (8, 12))
POINTS = np.indices((3, 4)).reshape(2, -1).T
MODELS = {
    "pca-line": WassersteinPCA(np.arange(12), random_state=0),
    "pca-plane": WassersteinPCA(POINTS, n_points=6, random_state=0),
    "dictionary": WassersteinDictionaryLearning(POINTS, tol=0.02, random_state=0),
}


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


# The checks' data has rows of zeros.
@parametrize_with_checks(
    [
        WassersteinPCA(n_components=1, on_empty="uniform"),
        WassersteinDictionaryLearning(n_components=1, on_empty="uniform", tol=0.1),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_every_form_of_input_gives_the_same_result(model):
    expected = model.fit_transform(X.astype(float))
    read_only = np.asfortranarray(X, dtype=np.float64)
    read_only.flags.writeable = False
    for form in (
        X.tolist(),
        X.astype(np.uint8),
        X.astype(np.float32),
        X * 1e-12,
        read_only,
        sparse.csc_matrix(X),
        pd.DataFrame(X, index=np.arange(8)[::-1]).astype("Int64"),
        pl.DataFrame(X),
    ):
        assert_allclose(model.fit_transform(form), expected, atol=1e-7)


@pytest.mark.parametrize(("scale", "shift"), [(2.0**-40, 0), (2.0**40, 0), (1, 1e6)])
def test_units_and_origin_of_the_support_do_not_matter(model, scale, shift):
    expected = model.fit_transform(X)
    model.set_params(support=model.support * scale + shift)
    unit = scale if isinstance(model, WassersteinPCA) else 1
    assert_allclose(model.fit_transform(X) / unit, expected, atol=1e-6)


def test_rows_blocks_and_jobs_do_not_affect_each_other(model):
    expected = model.fit_transform(X)
    assert_allclose(model.transform(X[3:4]), expected[3:4], atol=1e-10)
    with config_context(working_memory=0.003):
        model.set_params(n_jobs=2).fit(X)
        tiled = model.transform(np.tile(X, (5, 1)))
    assert_allclose(tiled, np.tile(expected, (5, 1)), atol=1e-8)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (0, "no mass in row 2"),
        (-1, "row 2 of X"),
        (np.nan, "NaN"),
        (np.inf, "infinity"),
    ],
)
def test_a_bad_row_is_named(model, value, message):
    bad = X.astype(float)
    bad[2] = value
    with pytest.raises(ValueError, match=message):
        model.fit(bad)


def test_wrong_shapes_are_named(model):
    with pytest.raises(ValueError, match="each of the 2 components; got 3"):
        model.fit(X).inverse_transform(np.ones((1, 3)))
    with pytest.raises(ValueError, match="12 features"):
        model.set_params(support=(5, 5)).fit(X)


def test_frames_keep_their_names(model):
    frame = pd.DataFrame(X, columns=list("abcdefghijkl"))
    result = model.set_output(transform="pandas").fit_transform(frame)
    assert list(result) == [f"{type(model).__name__.lower()}{i}" for i in range(2)]
    assert_allclose(model.inverse_transform(result).sum(axis=1), 1)
    with pytest.raises(ValueError, match="same order"):
        model.transform(frame.iloc[:, ::-1])


def test_progress_is_shown_only_under_verbose(model, capsys):
    model.fit(X)
    assert not capsys.readouterr().err
    model.set_params(verbose=1).fit(X)
    assert "[00:0" in capsys.readouterr().err


@pytest.mark.parametrize("kind", [WassersteinPCA, WassersteinDictionaryLearning])
def test_a_grid_search_finds_that_two_components_are_needed(kind):
    centres = np.tile([5, 15, 6, 14], 4)
    if kind is WassersteinPCA:  # Only the second component sees the width.
        y = np.arange(16) % 4 < 2
        histograms = bumps(centres + 5, np.where(y, 1.0, 3.0), 30)
    else:
        y, histograms = centres > 10, bumps(centres, 1.0, 20)
    steps = [("reduce", kind(random_state=0)), ("classify", LogisticRegression())]
    search = GridSearchCV(Pipeline(steps), {"reduce__n_components": [1, 2]}, cv=2)
    search.fit(histograms, y)
    assert (search.best_params_, search.best_score_) == ({"reduce__n_components": 2}, 1)
