"""Read the suites' files, and refuse by name what could be misread."""

import re
import zlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from scipy import sparse

from experiments.common import DataError

LABEL = "positive"
SEPARATORS = ",;\t|"
SPELLINGS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}
NUMBER_LIKE = r"[-+(\N{MINUS SIGN}$€£\s]*\d[\d.,'\s]*(e[-+]?\d+)?[%)$€£\s]*"


def find_csv(folder: Path) -> dict[str, Path]:
    """The folder's CSV files, compressed or not, by name."""
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("*")):
        named = re.fullmatch(r"(?i)([^.].*)\.csv(\.(gz|bz2|xz|zip))?", path.name)
        if named and found.setdefault(named[1], path) != path:
            raise DataError(f"{found[named[1]]} and {path} have one name; keep one.")
    return found


def checksum(path: Path) -> bytes:
    return zlib.crc32(path.read_bytes()).to_bytes(4)


@lru_cache(maxsize=3)
def read_csv(path: Path, key: str | None = None) -> pd.DataFrame:
    """A table with lower-case column names, among them `key`. Do not modify it."""
    try:
        separator = max(
            SEPARATORS, key=lambda sep: pd.read_csv(path, sep=sep, nrows=0).shape[1]
        )
        table = pd.read_csv(
            path, sep=separator, skipinitialspace=True, low_memory=False
        )
    except (ValueError, OSError, EOFError) as error:
        raise DataError(
            f"{path} is not a UTF-8 table with its header on the first line: {error}"
        ) from error
    if not isinstance(table.index, pd.RangeIndex):
        raise DataError(f"{path} has rows with more fields than its first line.")
    table.columns = table.columns.str.strip().str.lower()
    if table.columns.has_duplicates:
        raise DataError(f"{path} repeats a column's name: {list(table)}.")
    # These are the row numbers that pandas and R write, or a spreadsheet's margin.
    table = table.loc[:, ~table.columns.str.match(r"unnamed: \d+$")]
    require_columns(table, [key] if key else [], path)
    table = table.dropna(how="all").reset_index(drop=True)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = _tidy(table[name], path, decimal_comma=separator == ";")
    return table


def require_columns(table: pd.DataFrame, names: Iterable[str], path: Path) -> None:
    if missing := [name for name in names if name not in table]:
        raise DataError(
            f"{path} has no column {missing}; its first line has {list(table)}."
        )


def _tidy(column: pd.Series, path: Path, *, decimal_comma: bool) -> pd.Series:
    """Text without stray blanks. Numbers read as categories would spoil every peer."""
    text = column.astype("string").str.strip().replace("", None)
    values = text.dropna()
    if values.empty or values.str.fullmatch(NUMBER_LIKE).mean() > 0.5:
        if decimal_comma and not values.str.contains(".", regex=False).any():
            text = text.str.replace(",", ".")
        numbers = pd.to_numeric(text, errors="coerce").astype(float)
        if (is_unread := numbers.isna() & text.notna()).any():
            raise DataError(
                f"{path}: the column {column.name!r} holds "
                f"{column[is_unread].iloc[0]!r} among numbers. Write them as 1234.5, "
                "and leave gaps empty."
            )
        return numbers
    return text.astype(object).where(text.notna(), np.nan)


def read_labels(column: pd.Series, path: Path) -> np.ndarray:
    """1 or 0 for each row, from numbers, booleans, or yes and no."""
    spelled = column.astype(str).str.lower().str.removesuffix(".0")
    labels = spelled.map(SPELLINGS)
    if labels.isna().any() or labels.nunique() < 2:
        raise DataError(
            f"{path}: the column {column.name!r} must hold both 1 and 0 and nothing "
            f"else, but has {column.unique()[:10].tolist()}."
        )
    return labels.to_numpy(int)


@lru_cache(maxsize=1)
def read_table(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    """A table's columns, and its hidden labels."""
    table = read_csv(path, LABEL)
    return table.drop(columns=LABEL), read_labels(table[LABEL], path)


def read_counts(path: Path) -> tuple[sparse.csr_matrix, np.ndarray]:
    """A review's word counts, and which of its papers are relevant."""
    try:
        with np.load(path) as file:
            y, shape = file["y"], (len(file["y"]), len(file["words"]))
            parts = file["data"].astype(float), file["indices"], file["indptr"]
        counts = sparse.csr_matrix(parts, shape)
        counts.check_format()
    except (KeyError, ValueError, EOFError, BadZipFile) as error:
        raise DataError(
            f"{path} must hold the arrays data, indices, indptr, words and y: {error}"
        ) from error
    return counts, read_labels(pd.Series(y, name="y"), path)
