import importlib
import re
import runpy
import sys
from argparse import ArgumentParser

import pytest

from experiments.common import ROOT, run_cases, timed, update_page, with_peak_memory

SHARED = "--quick --n-jobs 2"
# Every command of release 0.1, with every flag that it took.
RELEASED = dict.fromkeys(
    [
        "cross_space",
        "dictionary",
        "features",
        "geodesics",
        "grid_search",
        "new_rows",
        "rbm",
    ],
    SHARED,
) | {
    "accuracy": f"{SHARED} --parts skpuot classifiers priors wrong_labels",
    "benchmark": "decompositions gromov partial_w path scale wasserstein word_movers "
    "--quick --threads 2",
    "tables": f"{SHARED} --tasks usps --methods PU --draws 3 --download --output out "
    "--keep-stale",
}


@pytest.mark.parametrize(("name", "flags"), RELEASED.items())
def test_released_commands_take_their_flags(name, flags, monkeypatch):
    parse, parsed = ArgumentParser.parse_args, {}

    def parse_and_stop(parser, arguments):
        parsed.update(vars(parse(parser, arguments)))
        raise SystemExit

    monkeypatch.setattr(ArgumentParser, "parse_args", parse_and_stop)
    monkeypatch.setattr(sys, "argv", [name, *flags.split()])
    with pytest.raises(SystemExit):
        runpy.run_module(f"experiments.{name}", run_name="__main__")
    assert parsed["quick"]
    assert parsed.get("n_jobs", parsed.get("threads")) == 2
    for topic in parsed.get("topics", ()):
        assert callable(importlib.import_module(f"experiments.benchmarks.{topic}").run)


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


def test_cases_come_back_in_order():
    assert run_cases(pow, [(2, 3), (3, 2)]) == [8, 9]


def test_only_the_named_table_is_replaced():
    page = "<!-- table: a -->\n| 1 |\n\n<!-- table: b -->\n| 2 |\n| 3 |\nEnd\n"
    assert update_page(page, {"b": "| 4 |"}) == page.replace("2 |\n| 3", "4")
    with pytest.raises(ValueError, match="table: c"):
        update_page(page, {"c": ""})
