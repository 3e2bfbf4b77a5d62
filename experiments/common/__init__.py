"""What every experiment needs: its parts, timing, and tables for the docs."""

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
)
from experiments.common.tables import ROOT, Table, heading_of, table_of
from experiments.common.timing import timed, timed_in_turns, with_peak_memory

__all__ = [
    "ROOT",
    "Case",
    "DataError",
    "Options",
    "Part",
    "Picture",
    "Record",
    "Results",
    "Table",
    "data_folder",
    "grid",
    "heading_of",
    "table_of",
    "timed",
    "timed_in_turns",
    "with_peak_memory",
]
