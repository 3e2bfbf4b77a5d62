"""The writer of tables: from rows of text to Markdown, and into a page."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[2]
# Rows of text, of which the first is the heading.
Table = list[list[str]]


def table_of(
    rows: pd.DataFrame | Iterable[dict], style: str | Callable[[float], str] = ".2f"
) -> Table:
    """Columns as text. Floats take the `style`, and gaps stay blank."""

    def cell(value: object) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, float):
            return style(value) if callable(style) else format(value, style)
        return f"{value:,}" if isinstance(value, int) else str(value)

    frame = pd.DataFrame(rows)
    return [
        list(frame),
        *(list(map(cell, row)) for row in frame.astype(object).to_numpy()),
    ]


def filled(rows: pd.DataFrame, heading: str, line: str) -> Table:
    """A line for each row, from a template of its columns. Bars part the cells."""
    lines = [line.format(**row) for row in rows.to_dict("records")]
    return [text.split(" | ") for text in (heading, *lines)]


def plain_tables(
    results: dict[str, pd.DataFrame], style: str | Callable[[float], str] = ".2f"
) -> dict[str, Table]:
    """Each part's rows as they are stored, under its columns' names in words."""
    return {
        part: table_of(
            rows.rename(columns=lambda x: x[0].upper() + x[1:].replace("_", " ")), style
        )
        for part, rows in results.items()
    }


def markdown(table: Table) -> str:
    """The table, padded so that it reads as text."""
    widths = [max(3, *map(len, column)) for column in zip(*table, strict=True)]
    lines = [table[0], ["-" * width for width in widths], *table[1:]]
    return "\n".join(
        "| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines
    )


def update_page(page: str, tables: dict[str, Table]) -> str:
    """Replace the table that follows each ``<!-- table: TITLE -->`` line."""
    for title, table in tables.items():
        marker = f"<!-- table: {title} -->\n"
        before, found, after = page.partition(marker)
        if not found:
            raise ValueError(f"The page has no line {marker.strip()}")
        rest = re.sub(r"\A(\|.*\n)*", "", after)
        page = f"{before}{marker}{markdown(table)}\n{rest}"
    return page
