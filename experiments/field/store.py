"""One CSV file of results for each method, so that a run resumes where it stopped."""

from pathlib import Path

import pandas as pd

KEY = ["suite", "task", "stamp", "seed"]
FIELDS = [*KEY, "source", "set_aside"]


def read(folder: Path, method: str) -> pd.DataFrame:
    """A row for each finished fit; `stamp` tells apart data of the same name."""
    path = folder / f"field_{method}.csv"
    if not path.exists():
        return pd.DataFrame(columns=FIELDS)
    names = {"task": str, "source": str, "warnings": str}
    return pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])


def write(folder: Path, method: str, records: list[dict]) -> None:
    """Replace the file in one step, so that an interruption cannot cut it short."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"field_{method}.draft"
    table = pd.DataFrame(records).sort_values(KEY)
    table.to_csv(draft, index=False, float_format="%.5g", lineterminator="\n")
    draft.replace(draft.with_suffix(".csv"))
