"""Find the column, or level of the index, that says which rows belong together."""

import re
from typing import Any

import numpy as np
import pandas as pd

from skpuot._utils._partitions import is_partitioned
from skpuot._utils._validation import BoolArray

ENTITIES = "customer|user|client|account|member|patient|person|subject|participant"
_ENTITY_NAME = rf"^(id|{ENTITIES})$ | (^|\ )({ENTITIES})\ ?(id|key|no|nr|number)$"
_MIN_GROUPS, _MIN_LABELED_GROUPS, _DISTINCT, _ALIKE = 30, 5, 0.1, 0.9


def name_matches(name: object, pattern: str) -> bool:
    """Search a name's words in lower case, so that "ZipCode" is "zip code"."""
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", str(name))
    return bool(re.search(pattern, words.strip().lower(), re.VERBOSE))


def names_entities(name: object, n_distinct: int, n_filled: int) -> bool:
    """Say whether a column is surely the key of customers or the like."""
    are_many = n_distinct >= max(_MIN_GROUPS, _DISTINCT * n_filled)
    return are_many and name_matches(name, _ENTITY_NAME)


def rarer_rows(y: Any, n_rows: int) -> BoolArray | None:
    """Return the rows that lack the commonest label, if `y` holds labels at all."""
    if y is None or (labels := np.ravel(np.asarray(y))).shape != (n_rows,):
        return None
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    is_rare = codes != np.bincount(codes, minlength=1).argmax()
    return is_rare if 1 < len(distinct) <= _MIN_GROUPS else None


def find_group_key(table: pd.DataFrame, is_labeled: BoolArray | None) -> int | None:
    """Return the place of a repeating identifier: a column's, or below 0 a level's.

    Its name tells, or the labels do. A customer is known with all their rows, whereas
    the known rows of a shop or a zip code stand among unlabeled ones.
    """
    found = []
    for place in range(-table.index.nlevels, table.shape[1]):
        cells = read_key(table, place)
        try:
            is_named = name_matches(cells.name, _ENTITY_NAME) and names_entities(
                cells.name, cells.nunique(), cells.count()
            )
            if is_named or _is_labeled_as_one(cells, is_labeled):
                found.append((is_named, cells.nunique(), cells.count(), place))
        except (TypeError, NotImplementedError):  # Lists cannot be hashed.
            continue
    # Of a customer's key and the attributes that repeat with it, the key is the finest.
    repeating = [key for key in found if key[1] < key[2]]
    return max(repeating)[-1] if repeating else None


def read_key(table: Any, place: int) -> Any:
    """Return a column or a level of the index, of a pandas or Dask frame."""
    if is_partitioned(table):
        return table[table.columns[place]] if place >= 0 else table.index.to_series()
    if place >= 0:
        return table.iloc[:, place]
    return pd.Series(table.index.get_level_values(place))


def _is_labeled_as_one(cells: pd.Series, is_labeled: BoolArray | None) -> bool:
    """Say whether labeled rows share their value with each other, and no other row."""
    if is_labeled is None:
        return False
    of_p = cells[is_labeled].value_counts()
    of_p = of_p[of_p > 1]
    if len(of_p) < _MIN_LABELED_GROUPS or of_p.sum() < is_labeled.sum() / 2:
        return False
    of_all = cells.value_counts()
    alike = np.average((of_p - 1) / (of_all.loc[of_p.index] - 1), weights=of_p)
    is_filled = of_all.sum() > len(cells) / 2
    return bool(alike >= _ALIKE and is_filled and (of_all > 0).sum() >= _MIN_GROUPS)
