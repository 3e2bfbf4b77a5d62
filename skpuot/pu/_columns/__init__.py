"""From the raw columns of a table to numbers: reading, recognising and encoding."""

from skpuot.pu._columns._encodings import encode_column, fit_column, name_feature
from skpuot.pu._columns._tables import as_table, distinct_names, has_names, is_table
