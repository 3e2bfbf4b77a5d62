"""Every measured figure of the README comes from a results file."""

import re

from experiments import readme
from experiments.common import update_page

TEXT = readme.README.read_text("utf-8")


def test_the_tables_show_the_stored_results():
    tables = readme.tables()
    assert re.findall("<!-- table: (.*) -->", TEXT) == list(tables)
    assert update_page(TEXT, tables) == TEXT


def test_no_figure_stands_outside_the_tables():
    prose = re.sub("```.*?```", "", TEXT, flags=re.S)
    for table in readme.tables().values():
        prose = prose.replace(table, "")
    # The Python version, the paper's year and the licence.
    assert re.findall(r"\d+(?:\.\d+)?", prose) == ["2020", "3"]
