"""Where results are kept, and how their tables get into the docs."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def results_path(name: str) -> Path:
    """The CSV file that holds an experiment's current results."""
    return ROOT / "experiments" / "results" / f"{name}.csv"


def image_path(name: str) -> Path:
    """The file of a picture in the docs."""
    return ROOT / "docs" / "img" / f"{name}.png"


def markdown(rows: list[list[str]]) -> str:
    """A table whose first row is the heading, padded so that it reads as text."""
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(
        "| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines
    )


def update_page(page: str, tables: dict[str, str]) -> str:
    """Replace the table that follows each ``<!-- table: TITLE -->`` line."""
    for title, table in tables.items():
        marker = f"<!-- table: {title} -->\n"
        before, found, after = page.partition(marker)
        if not found:
            raise ValueError(f"The page has no line {marker.strip()}")
        rest = re.sub(r"\A(\|.*\n)*", "", after)
        page = f"{before}{marker}{table}\n{rest}"
    return page


def rewrite_page(name: str, tables: dict[str, str]) -> None:
    """Renew these tables, by title, in ``docs/results/<name>.md``."""
    page = ROOT / "docs" / "results" / f"{name}.md"
    page.write_text(update_page(page.read_text("utf-8"), tables), "utf-8")
