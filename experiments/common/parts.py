"""How an experiment says what it measures."""

from argparse import Namespace as Options
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

Record = dict[str, Any]
Results = dict[str, pd.DataFrame]


class DataError(ValueError):
    """A file is not in its suite's format."""


@dataclass(frozen=True)
class Case:
    """One call of a part's measure, which is stored and renewed as a whole.

    Attributes
    ----------
    key : dict
        The columns that name its rows, which are the same in all cases of a part.
        The command's flags choose by "suite", "task" and "method", and "seed" tells
        apart the draws of one task.
    arguments : tuple
        For the measure. Their ``repr`` is the case's settings, so it must hold no
        address or path, and tell apart what gives other figures.
    is_peer : bool
        Whether the figures hold whatever skpuot's estimators do.
    data : object
        A digest of the files that it reads, if the arguments have none.
    """

    key: Record
    arguments: tuple
    is_peer: bool = False
    data: object = None


@dataclass(frozen=True)
class Picture:
    """A matplotlib figure for ``docs/img/<name>.png``."""

    name: str
    figure: Any
    dpi: int


def single_case(options: Options) -> list[Case]:
    """One call, which is told whether the run is quick."""
    return [Case({}, (options.quick,))]


@dataclass(frozen=True)
class Part:
    """What one file of results holds.

    Attributes
    ----------
    measure : callable
        Takes a case's arguments. It gives a record, a frame, or any number of records
        and pictures.
    cases : callable
        Takes the command's options, among them ``quick``, ``data`` and ``draws``.
    draws : int
        ``options.draws``, unless the command says otherwise.
    complete_rows : callable, optional
        Takes the rows of the file and their folder, and gives all that is stored there.
    """

    measure: Callable[..., Record | pd.DataFrame | Iterable[Record | Picture]]
    cases: Callable[[Options], Iterable[Case]] = single_case
    draws: int = 1
    complete_rows: Callable[[list[Record], Path], list[Record]] | None = None


def grid(*extra: object, is_peer: bool = False, **axes: Iterable) -> list[Case]:
    """A case for each combination, whose arguments are its values and then `extra`."""
    return [
        Case(dict(zip(axes, values, strict=True)), (*values, *extra), is_peer)
        for values in product(*axes.values())
    ]


def over(**axes: Sequence) -> Callable[[Options], list[Case]]:
    """Each combination with each seed; in a quick run, each axis's first value."""
    return lambda options: grid(
        **{
            name: values[: 1 if options.quick else None]
            for name, values in axes.items()
        },
        seed=range(options.draws),
    )


def data_folder(options: Options) -> Path:
    """The folder that ``--data`` names, for a part that cannot run without it."""
    if options.data is None:
        raise FileNotFoundError("it needs --data FOLDER; see docs/results/field.md")
    return options.data
