"""From a raw table to numbers. Import the public names from :mod:`skpuot`.

`fit` gives each column one kind and one format. `transform` only applies them.
"""

from skpuot.preprocessing._cells import Column
from skpuot.preprocessing._encodings import encode_column, fit_column
from skpuot.preprocessing._table_encoder import TableEncoder
from skpuot.preprocessing._tables import as_table, has_names, is_one_row

__all__ = [
    "Column",
    "TableEncoder",
    "as_table",
    "encode_column",
    "fit_column",
    "has_names",
    "is_one_row",
]
