"""The store: a CSV file for each part, whose rows know what made them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

import skpuot
from experiments.common.digests import code_digest, digest
from experiments.common.parts import Case, DataError, Part, Record

MADE_BY = VERSION, CODE, SETTINGS = "skpuot_version", "code_digest", "settings_digest"
# Names of files and tasks stay text, even where they look like numbers.
TEXT = dict.fromkeys(["task", "source", "table", "review", "warnings"], str)


class Store:
    """The rows of one part. Those that lack the digests are stale."""

    def __init__(self, path: Path, part: Part, threads: int = 1) -> None:
        self.path, self.part, self.threads = path, part, threads
        self.rows = _read(path)
        self.code = {
            is_peer: code_digest(part.measure, is_peer=is_peer)
            for is_peer in (False, True)
        }
        if part.complete_rows:
            self.rows = part.complete_rows(self.rows, path.parent)

    def frame(self) -> pd.DataFrame:
        """The keys and the figures."""
        table = pd.DataFrame(self.rows)
        return table.drop(columns=list(MADE_BY), errors="ignore")

    def stale(self, cases: Sequence[Case] = ()) -> list[Record]:
        """The rows that other code made, or other settings than these cases have."""
        columns = cases[0].key if cases else ()
        wanted = {_name(case.key, columns): self._digests(case) for case in cases}
        return [
            row
            for row in self.rows
            if row.get(CODE) not in self.code.values()
            or not wanted.get(_name(row, columns), {}).items() <= row.items()
        ]

    def lacking(self, cases: Sequence[Case], *, keep_stale: bool) -> list[Case]:
        """The cases that have no rows, or unless `keep_stale` stale ones."""
        columns = cases[0].key if cases else ()
        stale = _group([] if keep_stale else self.stale(cases), columns)
        done = _group(self.rows, columns).keys() - stale.keys()
        return [case for case in cases if _name(case.key, columns) not in done]

    def add(self, case: Case, records: list[Record]) -> None:
        """Put records in the place of those with their keys."""
        made_by = {VERSION: skpuot.__version__} | self._digests(case)
        new = [case.key | record | made_by for record in records]
        groups = _group(self.rows, case.key) | {_name(case.key, case.key): []}
        groups |= _group(new, case.key)
        self._save([row for rows in groups.values() for row in rows])

    def drop_stale_draws(self, columns: Iterable[str]) -> None:
        """Of a task with draws by today's code, forget those by other code."""
        task = [column for column in columns if column != "seed"]
        current = [row for row in self.rows if row.get(CODE) in self.code.values()]
        renewed, kept = _group(current, task), set(map(id, current))
        self._save(
            [x for x in self.rows if id(x) in kept or _name(x, task) not in renewed]
        )

    def _digests(self, case: Case) -> Record:
        settings = digest(case.arguments, case.data, self.threads)
        return {CODE: self.code[case.is_peer], SETTINGS: settings}

    def _save(self, rows: list[Record]) -> None:
        """Replace the file in one step, so that an interruption cannot cut it short."""
        if rows == self.rows or not rows:
            return
        self.rows, draft = rows, self.path.with_suffix(".draft")
        table = self.frame().join(pd.DataFrame(self.rows, columns=MADE_BY))
        table.to_csv(draft, index=False, float_format=_rounded, lineterminator="\n")
        draft.replace(self.path)


def _read(path: Path) -> list[Record]:
    if not path.exists():
        return []
    try:
        table = pd.read_csv(path, dtype=TEXT, keep_default_na=False, na_values=[""])
    except ValueError as error:
        raise DataError(f"{path} is damaged; mend or delete it: {error}") from error
    return table.to_dict("records")


def _rounded(value: float) -> str:
    """With its point, so that a column of whole floats is read back as floats."""
    return repr(float(f"{value:.7g}"))


def _name(row: Record, columns: Iterable[str]) -> tuple:
    # Another file in the data folder can change whether a task is set aside.
    return tuple(row.get(column) for column in columns if column != "set_aside")


def _group(rows: list[Record], columns: Iterable[str]) -> dict[tuple, list[Record]]:
    groups: dict[tuple, list[Record]] = {}
    for row in rows:
        groups.setdefault(_name(row, columns), []).append(row)
    return groups
