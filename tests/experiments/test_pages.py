"""The docs show the stored results, and what earlier releases stored still opens."""

import re
from pathlib import Path

import pandas as pd
import pytest

from experiments import EXPERIMENTS
from experiments.common import ROOT
from experiments.common.command import load, make_tables, read_results
from experiments.common.store import MADE_BY
from experiments.common.tables import markdown, update_page

# The first rows of files as each release wrote them. Never edit them.
RECORDS = Path(__file__).with_name("records")


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_page_shows_the_stored_results(name):
    page = (ROOT / load(name).PAGE).read_text("utf-8")
    tables = make_tables(name, read_results(name))
    assert tables
    assert update_page(page, tables) == page


def test_no_figure_of_the_readme_stands_outside_its_tables():
    text = (ROOT / "README.md").read_text("utf-8")
    tables = make_tables("readme", {})
    assert re.findall("<!-- table: (.*) -->", text) == list(tables)
    prose = re.sub("```.*?```", "", text, flags=re.S)
    for table in tables.values():
        prose = prose.replace(markdown(table), "")
    # The Python version, the paper's year and the licence.
    assert re.findall(r"\d+(?:\.\d+)?", prose) == ["2020", "3"]


@pytest.mark.parametrize(
    "path", sorted(RECORDS.glob("*/*.csv")), ids=lambda x: f"{x.parent.name} {x.stem}"
)
def test_a_released_file_opens_whole_and_is_called_stale(path, capsys):
    name, _, part = path.stem.partition("_")
    results = read_results(name, path.parent)
    pd.testing.assert_frame_equal(
        results[part or name],
        pd.read_csv(path).drop(columns=list(MADE_BY), errors="ignore"),
        check_dtype=False,
    )
    n_rows = len(results[part or name])
    assert (
        f"{path.name}: {n_rows} of {n_rows} rows are stale" in capsys.readouterr().err
    )
    assert make_tables(name, results)


def test_a_released_journal_gives_the_papers_cells(capsys):
    fits = pd.read_json(RECORDS / "0.3/fits.jsonl", lines=True)
    accuracy = 100 * fits.query("prior_factor == 1")["accuracy"]
    tables = make_tables("tables", read_results("tables", RECORDS / "0.3"))
    cells = dict(zip(*tables["UCI and MNIST"][:2], strict=True))
    assert cells["W 0"] == f"{accuracy.mean():.1f} ± {accuracy.std(ddof=0):.1f}"
    assert cells["GW 0"] == "not run"
    assert "stale" in capsys.readouterr().err


def test_the_file_of_a_part_that_is_gone_opens_whole(tmp_path, capsys):
    (tmp_path / "field_gone.csv").write_text("case,value\nnoise,0.25\n")
    tables = make_tables("field", read_results("field", tmp_path))
    assert tables == {"gone": [["Case", "Value"], ["noise", "0.25"]]}
    assert "1 of 1 rows are stale" in capsys.readouterr().err
