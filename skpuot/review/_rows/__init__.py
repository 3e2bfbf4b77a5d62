"""The rows of a search as the user gave them: their names, cells and keys."""

from skpuot.review._rows._cells import Prints, other_things, take_prints
from skpuot.review._rows._names import (
    joined_names,
    locate,
    named_rows,
    names_as_text,
    plain,
    some_of,
)
from skpuot.review._rows._pool import Pool
