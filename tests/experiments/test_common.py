import re

import pytest

from experiments.common import ROOT, timed, with_peak_memory
from experiments.common.tables import update_page


def test_nothing_needs_a_module_that_windows_lacks():
    for path in (ROOT / "experiments").rglob("*.py"):
        text = path.read_text("utf-8")
        assert not re.search(r"(import|from) (resource|fcntl)\b|forkserver", text), path


def test_timed_gives_the_last_result_and_the_least_time(monkeypatch):
    ticks, results = iter([0, 5, 10, 12, 20, 24]), iter("abc")
    monkeypatch.setattr("experiments.common.timing.process_time", ticks.__next__)
    assert timed(results.__next__, repeats=3) == ("c", 2)


def test_peak_memory_sees_an_array_that_is_gone_by_the_end():
    code = "dict(n=sum(int(x.sum()) for x in [__import__('numpy').ones({})] * 5))"
    small, large = (with_peak_memory(eval, code.format(n)) for n in (1, 25_000_000))
    assert large["n"] == 125_000_000
    assert large["peak_gb"] - small["peak_gb"] == pytest.approx(0.2, abs=0.05)


def test_only_the_named_table_is_replaced():
    page = "<!-- table: a -->\n| 1 |\n\n<!-- table: b -->\n| 2 |\n| 3 |\nEnd\n"
    assert update_page(page, {"b": [["x"], ["4"]]}) == page.replace(
        "2 |\n| 3", "x   |\n| --- |\n| 4  "
    )
    with pytest.raises(ValueError, match="table: c"):
        update_page(page, {"c": [["x"]]})
