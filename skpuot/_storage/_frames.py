"""A frame among a model's parameters as plain data, since skops cannot store pandas."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from skpuot._storage._records import Fields, record, stored


def plain_frame(value: Any) -> Any:
    """Return the record of a frame. What would not come back whole stays as it is."""
    if type(value) is not pd.DataFrame:
        return value
    with suppress(AssertionError, NotImplementedError, TypeError, ValueError):
        fields: Fields = {
            "columns": [_plain(column) for _, column in value.items()],
            "axes": [(_plain(axis), axis.name) for axis in value.axes],
        }
        pd.testing.assert_frame_equal(_build_frame(**fields), value, check_exact=True)
        return record("frame", **fields)
    return value


def _plain(cells: Any) -> Fields:
    if isinstance(dtype := cells.dtype, pd.CategoricalDtype):
        levels = {"levels": _plain(dtype.categories), "ordered": dtype.ordered}
        return {"values": pd.Categorical(cells).codes, **levels}
    if isinstance(dtype, np.dtype):
        return {"values": cells.to_numpy(), "dtype": str(dtype)}
    return {"values": cells.to_numpy(object, na_value=None), "dtype": str(dtype)}


def _build_cells(fields: Fields) -> pd.Series:
    if "levels" not in fields:
        return pd.Series(fields["values"], dtype=fields["dtype"])
    dtype = pd.CategoricalDtype(_build_cells(fields["levels"]), fields["ordered"])
    return pd.Series(pd.Categorical.from_codes(fields["values"], dtype=dtype))


@stored("frame")  # type: ignore[type-var]
def _build_frame(columns: list[Fields], axes: list[tuple[Fields, Any]]) -> pd.DataFrame:
    frame = pd.concat(map(_build_cells, columns), axis=1)
    frame.index, frame.columns = (
        pd.Index(_build_cells(cells), name=name) for cells, name in axes
    )
    return frame
