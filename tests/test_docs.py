"""The examples in the manual run, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("d*s/*.md"))]
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.M | re.S)


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=name,
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(EXAMPLE.findall(page.read_text("utf-8")))
    exec(compile(code, name(page), "exec"), {"__name__": "example"})
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_exist(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", page.read_text("utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert not [
        name(page) for page in ROOT.glob("docs/*.md") if name(page) not in readme
    ]


def test_demo(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec((ROOT / "examples" / "demo.py").read_text("utf-8"), {})
    hits = re.search(r"(\d+) of the top 50", capsys.readouterr().out)
    assert int(hits[1]) >= 30


def test_api_reference_is_current():
    page = runpy.run_path(str(ROOT / "docs" / "make_api.py"))["render"]()
    stored = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert page == stored, "run python docs/make_api.py"
