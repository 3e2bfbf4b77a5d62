"""The flags that the commands share, and the loop that ``--n-jobs`` spreads out."""

import argparse
from collections.abc import Callable, Iterable
from typing import TypeVar

from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

Result = TypeVar("Result")


def make_parser(
    name: str,
    description: str | None,
    *,
    quick: str = "a small run that writes nothing",
    parallel: bool = True,
) -> argparse.ArgumentParser:
    """The parser of ``python -m experiments.<name>``; `quick` describes that flag."""
    parser = argparse.ArgumentParser(
        f"python -m experiments.{name}", description=description
    )
    parser.add_argument("--quick", action="store_true", help=quick)
    if parallel:
        parser.add_argument(
            "--n-jobs", type=_n_jobs, help="fits to run at once (default: 1)"
        )
    return parser


def _n_jobs(text: str) -> int:
    if text.removeprefix("-").isdecimal() and int(text):
        return int(text)
    raise argparse.ArgumentTypeError("must be a whole number but 0; -1 uses every core")


def run_cases(
    function: Callable[..., Result], cases: Iterable[tuple], n_jobs: int | None = None
) -> list[Result]:
    """``function(*case)`` for each case, in order, under a progress bar."""
    jobs = [delayed(function)(*case) for case in cases]
    results = Parallel(n_jobs, return_as="generator")(jobs)
    return list(tqdm(results, function.__name__, total=len(jobs)))
