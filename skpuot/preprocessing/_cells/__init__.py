"""Cells as tidy text, numbers and dates."""

from skpuot.preprocessing._cells._column import LISTS, Column, Guess
from skpuot.preprocessing._cells._dates import DateFormat, guess_date_format, to_seconds
from skpuot.preprocessing._cells._numbers import (
    DURATION,
    FLAG,
    NumberFormat,
    guess_number_format,
)
from skpuot.preprocessing._cells._rules import Rules
