"""Short digests of the code and the settings behind a result."""

import ast
import hashlib
import inspect
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import skpuot
from experiments.common.tables import ROOT

PACKAGE = Path(skpuot.__file__).parent


def digest(*values: object) -> str:
    """The letter in front keeps a spreadsheet from reading it as a number."""
    return "h" + hashlib.sha256(repr(values).encode()).hexdigest()[:11]


def code_digest(measure: Callable, *, is_peer: bool) -> str:
    """Of the measure's module, the experiments' modules that it reaches, and skpuot.

    A peer uses only skpuot's data sets. Neither `common` nor a module named `report`
    counts, since they only run the measures and lay out the figures.
    """
    source = Path(inspect.getfile(getattr(measure, "func", measure)))
    return _digest_from(source, PACKAGE / "datasets" if is_peer else PACKAGE)


@cache
def _digest_from(source: Path, package: Path) -> str:
    reached, waiting = set(), {source}
    while waiting:
        reached |= waiting
        waiting = {path for each in waiting for path in _imports(each)} - reached
    paths = [*reached, *package.rglob("*.py")]
    return digest(package.name, sorted(path.read_text("utf-8") for path in paths))


def _imports(source: Path) -> Iterator[Path]:
    for name in _imported_names(source):
        top, *parts = name.split(".")
        if top == "experiments" and parts and not {"common", "report"} & set(parts):
            module = ROOT.joinpath(top, *parts)
            paths = module.with_suffix(".py"), module / "__init__.py"
            yield from filter(Path.exists, paths)


def _imported_names(source: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(source.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
