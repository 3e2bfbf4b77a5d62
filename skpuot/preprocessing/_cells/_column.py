"""One column's cells, whichever way they are stored."""

import re
import unicodedata
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy.stats import chi2_contingency

from skpuot._utils import BoolArray, FloatArray, IndexArray
from skpuot.preprocessing._cells._rules import Rules

_FEW_ROWS = 100
_MIN_LABELED, _SIGNIFICANCE, _COMMON_GAPS = 10, 0.01, 0.05
LISTS = list, tuple, np.ndarray
_NUMBERS = float, int, Decimal, np.floating, np.integer, np.bool_


class Guess(NamedTuple):
    """The format that suits some texts best.

    `share` of them look like its kind. If they leave its meaning open, `doubt` says so.
    """

    format: Any
    share: float
    doubt: str = ""


class Column:
    """A column being read. Encoding it sets `is_unread` for the cells that do not fit.

    Text is handled once for each distinct cell, so that a million rows of ten levels
    cost ten steps: ``texts[codes]`` are the rows.
    """

    def __init__(
        self,
        cells: pd.Series,
        rules: Rules | None = None,
        is_labeled: BoolArray | None = None,
    ) -> None:
        self.cells, self.name, self.rules = cells, cells.name, rules or Rules()
        self.is_labeled, self.is_unread = is_labeled, np.zeros(len(cells), bool)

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
    def is_gap(self) -> BoolArray:
        """Which rows are empty."""
        # Spelling out long vectors would take far longer than reading them.
        if self.cells.dtype.kind in "biufMm" or isinstance(self.cells.iloc[0], LISTS):
            return self.cells.isna().to_numpy()
        return np.array([not text for text in self.spellings])[self.codes]

    @cached_property
    def holds_value(self) -> BoolArray:
        """Which `texts` are neither a gap nor a word for one."""
        no_value = re.compile(self.rules.no_value)
        return np.array([not no_value.fullmatch(text) for text in self.spellings])

    @cached_property
    def is_written(self) -> BoolArray:
        """Which `texts` hold a value that is not stored as a number."""
        n_texts = np.bincount(self.codes, np.isnan(self.numbers), len(self.spellings))
        return self.holds_value & (n_texts > 0)

    @cached_property
    def _spelled(self) -> tuple[IndexArray, list[str]]:
        cells, gap = self.cells, re.compile(self.rules.gap)
        # pandas cannot hash lists, takes True for 1, and is slow to start.
        if cells.dtype == object or (len(cells) < _FEW_ROWS and cells.dtype == "str"):
            places: dict[str, int] = {}
            spelled = map(_spell, cells.to_numpy(object, na_value="").tolist())
            codes = np.array([places.setdefault(text, len(places)) for text in spelled])
            distinct = list(places)
        else:
            codes, distinct = pd.factorize(cells)
        texts = [_tidy(str(cell)) for cell in distinct]
        texts = [*("" if gap.fullmatch(text) else text for text in texts), ""]
        return codes % len(texts), texts

    def may_tell(self, part: Any) -> bool:
        """Say whether a part with few values is worth a column: an idle one costs."""
        if self.is_labeled is None or self.is_labeled.sum() < _MIN_LABELED:
            return True
        codes, distinct = pd.factorize(part, use_na_sentinel=False)
        counts = np.bincount(2 * codes + self.is_labeled, minlength=2 * len(distinct))
        test = chi2_contingency(counts.reshape(-1, 2), False, "log-likelihood")
        return bool(test.pvalue < _SIGNIFICANCE)

    def needs_flag(self, is_gap: BoolArray) -> bool:
        """Say whether gaps are common, or else go with the labels."""
        share = float(is_gap.mean())
        return 0 < share < 1 and (share >= _COMMON_GAPS or self.may_tell(is_gap))

    def show(self, rows: BoolArray) -> list[str]:
        """Return a few distinct cells of some rows, for a message."""
        cells = dict.fromkeys(str(cell)[:40] for cell in self.cells[rows].iloc[:1000])
        return list(cells)[:5]


def _spell(cell: Any) -> str:
    """Write a list alike, whether it comes as a list, a tuple or an array."""
    if isinstance(cell, LISTS):
        return str([c.item() if isinstance(c, np.generic) else c for c in cell])
    return str(cell)


def _tidy(text: str) -> str:
    if not text.isascii():  # pandas refuses lone surrogates.
        text = text.encode(errors="backslashreplace").decode()
        text = unicodedata.normalize("NFKC", text)
    return " ".join(text.split())
