"""An encoder of release 0.2 goes on reading cells as its model learned them."""

import pickle

import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import DataConversionWarning

from skpuot import TableEncoder

pytestmark = pytest.mark.filterwarnings("error")


def as_stored_by_0_2(X, notation=(".", ""), day_first=False):
    encoder = TableEncoder().fit(X)
    fitted = encoder.encodings_[0]
    fitted.pop("format", None)
    fitted.notation, fitted.day_first = notation, day_first
    opened = TableEncoder()
    opened.__setstate__(vars(encoder))  # A state with no format number.
    return pickle.loads(pickle.dumps(opened))


@pytest.mark.parametrize(
    ("cells", "values", "stored"),
    [
        (["<30", "$45", ">=60", None], [30, 45, 60, None], {}),
        (["900", "1.5k", "12k"], [900, 1.5, 12], {"notation": (".", "k")}),
        (["1.200,5", "yes", "1:00"], [1200.5, 1, 3600], {"notation": (",", "")}),
        (
            ["03/04/2024", "2024-05-06", "13.2.24", None],
            pd.to_datetime(["2024-04-03", "2024-05-06", "2024-02-13", None]),
            {"day_first": True},
        ),
        ([("a", "b"), "--", "c"], ["('a', 'b')", None, "c"], {}),
    ],
)
def test_cells_keep_their_old_values(cells, values, stored):
    clean = pd.DataFrame({"x": values})
    encoder = as_stored_by_0_2(clean, **stored)
    for X in clean, pd.DataFrame({"x": cells}):
        assert_array_equal(encoder.transform(X), TableEncoder().fit_transform(clean))


def test_a_cell_that_was_not_read_is_still_named():
    encoder = as_stored_by_0_2(pd.DataFrame({"x": [1.5, 2, 7]}))
    with pytest.warns(DataConversionWarning, match="'x' holds numbers.*'ask Jo'"):
        encoder.transform(pd.DataFrame({"x": ["3", "ask Jo"]}))
