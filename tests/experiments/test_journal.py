import json

import pytest

from experiments.paper import journal

# A line as format 1 writes it. Every later release must read it.
LINE = (
    '{"format": 1, "task": "usps", "method": "W 0", "prior_factor": 1.0, "seed": 0, '
    '"accuracy": 0.98, "f1": 0.94, "seconds": 0.02, "warnings": [], "stamp": "abc"}'
)
RECORD = json.loads(LINE)
KEY = ("usps", "W 0", 1.0, 0)


def append(path, record):
    with path.open("a") as file:
        file.write("\n" + json.dumps(record))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fits.jsonl"


@pytest.mark.filterwarnings("error")
def test_format_1_is_read_and_the_latest_record_wins(path):
    assert journal.read(path) == {}
    path.write_text(f"{LINE}\r\n\r\n", encoding="utf-8-sig")
    assert journal.read(path) == {KEY: RECORD}
    later = RECORD | {"accuracy": 0.5, "unknown field": 1}
    append(path, later)
    assert journal.read(path) == {KEY: later}


@pytest.mark.parametrize(
    "line",
    [
        LINE[:60],
        "\0\0\0\xff",
        "[]",
        LINE.replace('"format": 1', '"format": 2'),
        LINE.replace("0.98", '"0.98"'),
        LINE.replace("0.98", "NaN"),
        LINE.replace('"f1"', '"f2"'),
        LINE.replace("W 0", "GW 0"),  # It lacks the scores in hindsight.
    ],
)
def test_an_unusable_line_is_kept_and_costs_no_other(line, path):
    path.write_bytes(line.encode("latin-1"))
    append(path, RECORD | {"seed": 1})
    with pytest.warns(UserWarning, match="Skipped 1 .* line 1"):
        assert list(journal.read(path)) == [("usps", "W 0", 1.0, 1)]
    assert path.read_bytes().startswith(line.encode("latin-1"))
