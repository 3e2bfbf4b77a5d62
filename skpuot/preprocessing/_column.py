"""One column's cells, whichever way they are stored."""

import re
import unicodedata
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from skpuot._utils import BoolArray, FloatArray, IndexArray

_FEW_ROWS = 100
LISTS = list, tuple, np.ndarray
_NUMBERS = float, int, Decimal, np.floating, np.integer, np.bool_
_GAP = re.compile(r"[-–—?.]|#?n/?a|n\.a\.|nan|nat|null|<na>|\\n", re.I)  # noqa: RUF001
# Among numbers and dates these are gaps too. Among categories they are levels.
_NO_VALUE = re.compile(
    r"[-–—?.]*|none|nil|missing|unknown|#[a-z/0]+[!?]|0000-00-00.*",  # noqa: RUF001
    re.I,
)


class Guess(NamedTuple):
    """The format that suits some texts best.

    `share` of them look like its kind. If they leave its meaning open, `doubt` says so.
    """

    format: dict[str, Any]
    share: float
    doubt: str = ""


class Column:
    """A column being read. `notes` collects what its user should be warned of.

    Text is handled once for each distinct cell, so that a million rows of ten levels
    cost ten steps: ``texts[codes]`` are the rows.
    """

    def __init__(self, cells: pd.Series) -> None:
        self.cells, self.name = cells, cells.name
        self.notes: list[str] = []

    @cached_property
    def numbers(self) -> FloatArray:
        """The cells that are stored as numbers, and NaN for the others."""
        if self.cells.dtype.kind in "biuf":
            return self.cells.to_numpy(float, na_value=np.nan)
        if self.cells.dtype.kind in "Mm" or infer_dtype(self.cells) == "string":
            return np.full(len(self.cells), np.nan)
        cells = self.cells.tolist()
        return np.array(
            [float(c) if isinstance(c, _NUMBERS) else np.nan for c in cells]
        )

    @property
    def codes(self) -> IndexArray:
        """Each row's place in `texts`."""
        return self._spelled[0]

    @property
    def spellings(self) -> list[str]:
        """The distinct cells as tidy text, with "" for a gap."""
        return self._spelled[1]

    @cached_property
    def texts(self) -> pd.Series:
        """The `spellings` as a series."""
        return pd.Series(self.spellings, dtype=object)

    @cached_property
    def holds_value(self) -> BoolArray:
        """Which `texts` are neither a gap nor a word for one."""
        return np.array([not _NO_VALUE.fullmatch(text) for text in self.spellings])

    @cached_property
    def is_written(self) -> BoolArray:
        """Which `texts` hold a value that is not stored as a number."""
        n_texts = np.bincount(self.codes, np.isnan(self.numbers), len(self.spellings))
        return self.holds_value & (n_texts > 0)

    @cached_property
    def _spelled(self) -> tuple[IndexArray, list[str]]:
        cells = self.cells
        # pandas cannot hash lists, takes True for 1, and is slow to start.
        if cells.dtype == object or (len(cells) < _FEW_ROWS and cells.dtype == "str"):
            places: dict[str, int] = {}
            spelled = map(_spell, cells.to_numpy(object, na_value="").tolist())
            codes = np.array([places.setdefault(text, len(places)) for text in spelled])
            distinct = list(places)
        else:
            codes, distinct = pd.factorize(cells)
        texts = [*(_tidy(str(cell)) for cell in distinct), ""]
        return codes % len(texts), texts

    def note_gaps(self, cells: list[Any], expected: str) -> None:
        """Tell of the distinct `cells` that do not fit the column's format."""
        if cells:
            self.notes.append(
                f"Column {self.name!r} holds {expected}. These cells are written in "
                f"another way, and count as gaps: {[str(c)[:60] for c in cells[:5]]} "
                f"({len(cells)} distinct in all)."
            )


def _spell(cell: Any) -> str:
    """Write a list alike, whether it comes as a list, a tuple or an array."""
    if isinstance(cell, LISTS):
        return str([c.item() if isinstance(c, np.generic) else c for c in cell])
    return str(cell)


def _tidy(text: str) -> str:
    if not text.isascii():  # pandas refuses lone surrogates.
        text = text.encode(errors="backslashreplace").decode()
        text = unicodedata.normalize("NFKC", text)
    text = " ".join(text.split())
    return "" if _GAP.fullmatch(text) else text
