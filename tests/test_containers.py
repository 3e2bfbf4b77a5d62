"""Stacking the rows of any table."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skpuot._utils import stack_rows, take_rows

ROWS = np.arange(10.0).reshape(5, 2)
FORMS = [np.array, sparse.csr_array, pd.DataFrame, pl.DataFrame, np.ndarray.tolist]


@pytest.mark.parametrize("form", FORMS)
def test_the_parts_of_a_table_stack_to_the_table(form):
    table = form(ROWS)
    stacked = stack_rows([take_rows(table, x) for x in np.split(np.arange(5), [2, 3])])
    assert type(stacked) is type(table)
    assert_array_equal(stacked.toarray() if sparse.issparse(table) else stacked, ROWS)


def test_one_sparse_table_makes_the_result_sparse():
    stacked = stack_rows([ROWS[:2], sparse.coo_matrix(ROWS[2:])])
    assert_array_equal(stacked.toarray(), ROWS)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_are_matched_by_name(frame):
    stacked = stack_rows([frame({"a": [1], "b": [2]}), frame({"b": [4], "a": [3]})])
    assert_array_equal(stacked, [[1, 2], [3, 4]])


def test_codes_stay_categories_where_the_tables_have_other_ones():
    tables = [pd.DataFrame({"shop": pd.Categorical(x)}) for x in ([7, 9], [8])]
    for shops in stack_rows(tables)["shop"], stack_rows([x["shop"] for x in tables]):
        assert shops.dtype == "category"
        assert shops.tolist() == [7, 9, 8]
