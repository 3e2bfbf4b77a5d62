"""What every experiment needs: its parts, timing, and tables for the docs."""

# ruff: noqa: F401

from experiments.common.parts import (
    Case,
    DataError,
    Options,
    Part,
    Picture,
    Record,
    Results,
    data_folder,
    grid,
    over,
)
from experiments.common.tables import ROOT, Table, filled, plain_tables, table_of
from experiments.common.timing import (
    timed,
    timed_in_turns,
    with_peak_memory,
    with_warnings,
)
