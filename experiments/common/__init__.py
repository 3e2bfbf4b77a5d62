"""What every experiment needs: a command line, timing, and tables for the docs."""

from experiments.common.command import make_parser, run_cases
from experiments.common.tables import (
    ROOT,
    image_path,
    markdown,
    results_path,
    rewrite_page,
    update_page,
)
from experiments.common.timing import timed, timed_in_turns, with_peak_memory

__all__ = [
    "ROOT",
    "image_path",
    "make_parser",
    "markdown",
    "results_path",
    "rewrite_page",
    "run_cases",
    "timed",
    "timed_in_turns",
    "update_page",
    "with_peak_memory",
]
