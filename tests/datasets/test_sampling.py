import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skpuot.datasets import make_pu

CLASSES = np.arange(300) % 3
ROW_IDS = np.arange(300)[:, None]
SIZES = {"n_positive": 20, "n_unlabeled": 100, "prior": 0.3, "random_state": 0}


@pytest.mark.parametrize("seed", range(20))
def test_draws_are_disjoint_and_have_the_asked_sizes(seed):
    rng = np.random.default_rng(seed)
    n_positive, n_unlabeled = rng.integers(1, 50, 2)
    prior = rng.random()
    X, y_pu, y_true = make_pu(
        ROW_IDS,
        CLASSES,
        n_positive=n_positive,
        n_unlabeled=n_unlabeled,
        prior=prior,
        random_state=seed,
    )
    rows = X.ravel()
    assert len(set(rows)) == len(rows) == n_positive + n_unlabeled
    assert_array_equal(y_true, CLASSES[rows] == 1)
    assert y_pu.sum() == y_true[y_pu == 1].sum() == n_positive
    assert y_true[y_pu == 0].sum() == round(prior * n_unlabeled)


def test_defaults_label_half_of_the_positives_and_keep_every_row():
    X, y_pu, y_true = make_pu(ROW_IDS, CLASSES, random_state=0)
    assert sorted(X.ravel()) == list(range(300))
    assert (y_pu.sum(), y_true.sum()) == (50, 100)


@pytest.mark.parametrize(("prior", "size"), [(0, 200), (0.1, 222), (0.5, 161), (1, 80)])
def test_default_size_is_the_largest_that_the_prior_allows(prior, size):
    _, y_pu, _ = make_pu(ROW_IDS, CLASSES, n_positive=20, prior=prior)
    assert (y_pu == 0).sum() == size
    with pytest.raises(ValueError, match=f"at most {size} rows"):
        make_pu(ROW_IDS, CLASSES, n_positive=20, prior=prior, n_unlabeled=size + 1)


def test_order_does_not_reveal_the_class():
    y = np.repeat([1, 0], 2000)
    _, y_pu, y_true = make_pu(np.zeros((4000, 1)), y, random_state=0)
    for labels in (y_pu, y_true[y_pu == 0]):
        assert abs(np.corrcoef(labels, np.arange(len(labels)))[0, 1]) < 0.06


def test_several_classes_can_be_positive():
    X, _, y_true = make_pu(ROW_IDS, CLASSES, positive=[0, 2], **SIZES)
    assert_array_equal(y_true, CLASSES[X.ravel()] != 1)


@pytest.mark.parametrize(
    ("y", "positive"),
    [
        (CLASSES.tolist(), 1),
        (CLASSES.astype(float), 1),
        (CLASSES == 1, 1),
        (CLASSES == 1, True),
        (np.array(["a", "spam", "c"])[CLASSES], "spam"),
        (pd.Series(CLASSES, dtype="Int64", index=range(300, 0, -1)), 1),
        (pd.Series(CLASSES.astype(str), dtype="category"), "1"),
        (pl.Series(CLASSES), 1),
    ],
)
def test_every_form_of_y_gives_the_same_draw(y, positive):
    expected = make_pu(ROW_IDS, CLASSES, **SIZES)[0]
    assert_array_equal(make_pu(ROW_IDS, y, positive=positive, **SIZES)[0], expected)


@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (sparse.csr_array, lambda X: X.toarray()),
        (sparse.coo_matrix, lambda X: X.toarray()),
        (lambda X: pd.DataFrame(X, index=range(300, 0, -1)), lambda X: X.to_numpy()),
        (pl.DataFrame, lambda X: X.to_numpy()),
        (lambda X: pd.Series(X[:, 0], range(300, 0, -1)), lambda X: X.to_frame()),
        (lambda X: pl.Series(X[:, 0]), lambda X: X.to_frame().to_numpy()),
        (lambda X: pa.table({"id": X[:, 0]}), lambda X: X.to_pandas()),
        (
            lambda X: [f"row {i}" for i in X.ravel()],
            lambda X: [[int(s[4:])] for s in X],
        ),
    ],
)
def test_x_keeps_its_kind(wrap, unwrap):
    X = make_pu(wrap(ROW_IDS), CLASSES, **SIZES)[0]
    assert_array_equal(unwrap(X), make_pu(ROW_IDS, CLASSES, **SIZES)[0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"positive": "1"}, "positive='1' must name classes of y, which holds 0, 1, 2"),
        ({"positive": [1, 7]}, "must name classes"),
        ({"positive": []}, "must name classes"),
        ({"prior": 30}, r"prior must be a number in \[0, 1\]"),
        ({"prior": "0.3"}, "prior must be a number"),
        ({"n_positive": 0.5}, "n_positive must be an integer"),
        ({"n_positive": 101}, "only 100 positives"),
        ({"n_unlabeled": 0}, "n_unlabeled must be an integer"),
        ({"n_positive": 100, "prior": 1.0}, "at most 0 rows"),
        ({"positive": [0, 1, 2], "n_positive": 300}, "leaving none for U"),
        ({"y": CLASSES[:-1]}, "inconsistent numbers of samples"),
        ({"y": np.where(CLASSES == 2, np.nan, CLASSES)}, "missing value in row 2"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        make_pu(**{"X": ROW_IDS, "y": CLASSES, **arguments})
