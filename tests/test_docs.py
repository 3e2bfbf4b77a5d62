"""The examples in this manual and in earlier ones run, and links lead somewhere."""

import inspect
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from tests.compatibility.record import (
    EXAMPLES,
    MODULES,
    manual_examples,
    public_objects,
)

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def name(page):
    return page.relative_to(ROOT).as_posix()


def released_examples():
    """The examples of earlier manuals, but for those that still stand in this one."""
    paths = sorted(EXAMPLES.glob("*/*.txt"))
    code = {f"{p.parent.name}/{p.stem}": p.read_text("utf-8") for p in paths}
    current = manual_examples().values()
    return {name: text for name, text in code.items() if text not in current}


CURRENT, RELEASED = manual_examples(), released_examples()


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield lambda code, page: exec(compile(code, page, "exec"), {"__name__": "example"})
    plt.close("all")


# The oldest matplotlib warns of its own use of pyparsing.
@pytest.mark.filterwarnings(
    "error::UserWarning", "error::RuntimeWarning", "ignore:.*deprecated.* use '"
)
@pytest.mark.parametrize("page", CURRENT)
def test_examples_run_with_no_warning(page, run, capsys):
    run(CURRENT[page], page)
    if page == "README":
        shown = re.search("```text\n(.*)", (ROOT / "README.md").read_text("utf-8"))
        assert capsys.readouterr().out.splitlines()[0] == shown[1]


@pytest.mark.parametrize("page", RELEASED)
def test_released_examples_run(page, run):
    run(RELEASED[page], page)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_exist(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", page.read_text("utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_demo(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec((ROOT / "examples" / "demo.py").read_text("utf-8"), {})
    hits = re.search(r"(\d+) of the top 50", capsys.readouterr().out)
    assert int(hits[1]) >= 30


def test_api_reference_lists_every_module():
    listed = re.findall(r"^ +(skpuot\S*)$", (ROOT / "docs/api.md").read_text(), re.M)
    assert listed == MODULES


def test_each_random_state_says_what_none_does():
    silent = []
    for name, item in public_objects():
        members = [getattr(item, x) for x in vars(item) if inspect.isclass(item)]
        for text in (inspect.getdoc(x) or "" for x in [item, *members] if callable(x)):
            entry = re.search(r"^random_state :.*\n((    .*\n?)+)", text, re.M)
            if entry and not re.search("None|default", entry[1]):
                silent.append(name)
    assert not silent
