"""Imports point down the layers only, and heavy libraries load when first used."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = {"solvers": 1, "pu": 3, "plot": 4} | dict.fromkeys(
    ["features", "decomposition", "generative", "datasets", "metrics"], 2
)
SOLVERS_ONLY = {"ot", "numba"}


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"relative import in {path}"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def layer(part):
    """Private top-level modules lie at the bottom, and the package itself on top."""
    return LAYERS.get(part, 0 if part.startswith("_") and part != "__init__" else 5)


def test_imports_point_down():
    for path in (ROOT / "skpuot").rglob("*.py"):
        own = path.relative_to(ROOT / "skpuot").with_suffix("").parts[0]
        for name in imported_names(path):
            assert name[0] != "experiments", path
            assert name[0] not in SOLVERS_ONLY or own == "solvers", (path, name)
            if name[0] == "skpuot" and name[1] != own:
                assert layer(name[1]) < max(layer(own), 1), (path, name)


@pytest.mark.parametrize("folder", ["skpuot", "experiments", "examples", "datasets"])
def test_other_packages_are_used_through_their_public_api(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for package, *parts in imported_names(path):
            is_private = any(part[0] == "_" and part[-1] != "_" for part in parts)
            assert package == folder or not is_private, (path, package, parts)


def test_import_loads_nothing_heavy():
    modules = ", ".join(f"skpuot.{name}" for name in LAYERS if name != "pu")
    code = f"import sys, skpuot; {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "skpuot.plot" in loaded
    assert not {"numba", "matplotlib", "distributed"} & set(loaded)
