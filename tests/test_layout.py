"""Imports point down the layers and go through doors; heavy libraries load late."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = {"solvers": 1, "pu": 3, "review": 4, "plot": 5} | dict.fromkeys(
    ["features", "decomposition", "generative", "datasets", "metrics"], 2
)


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"relative import in {path}"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def layer(part):
    """Private top-level modules lie at the bottom, and the package itself on top."""
    return LAYERS.get(part, 0 if part.startswith("_") and part != "__init__" else 6)


def test_imports_point_down():
    for path in (ROOT / "skpuot").rglob("*.py"):
        own = path.relative_to(ROOT / "skpuot").with_suffix("").parts[0]
        for name in imported_names(path):
            assert name[0] != "experiments", path
            assert name[0] != "ot" or own == "solvers", (path, name)
            if name[0] == "skpuot" and name[1] != own:
                assert layer(name[1]) < max(layer(own), 1), (path, name)


def test_one_module_imports_numba():
    importers = {
        path.name
        for path in (ROOT / "skpuot").rglob("*.py")
        if any(name[0] == "numba" for name in imported_names(path))
    }
    assert importers == {"_compile.py"}


def test_own_imports_stand_at_the_top_of_the_file():
    for path in (ROOT / "skpuot").rglob("*.py"):
        tree = ast.parse(path.read_text("utf-8"))
        for node in set(ast.walk(tree)) - set(tree.body):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert "skpuot" not in ast.unparse(node), (path, node.lineno)


def passes_a_door(importer, name):
    """Whether `name` is a module of a folder that the file `importer` is not in."""
    for depth in range(2, len(name) + 1):
        module = ROOT.joinpath(*name[:depth]).with_suffix(".py")
        if module.exists():
            return module.parent not in importer.parents
    return False


def test_nothing_imports_past_a_door():
    for path in (ROOT / "skpuot").rglob("*.py"):
        for name in imported_names(path):
            assert not passes_a_door(path, name), (path, name)


@pytest.mark.parametrize(
    ("importer", "name", "is_past"),
    [
        ("pu/_base.py", "_utils.Workers", False),
        ("pu/_base.py", "_utils._parallel", True),
        ("pu/_base.py", "_utils._parallel.Workers", True),
        ("_utils/_labels.py", "_utils._parallel.Workers", False),
    ],
)
def test_what_counts_as_past_a_door(importer, name, is_past):
    parts = ["skpuot", *name.split(".")]
    assert passes_a_door(ROOT / "skpuot" / importer, parts) == is_past


@pytest.mark.parametrize("top", ["skpuot", "experiments"])
def test_folders_stay_small(top):
    for door in (ROOT / top).rglob("__init__.py"):
        if door.parent != ROOT / "experiments":  # It holds the commands.
            assert len(list(door.parent.glob("*.py"))) <= 13, door.parent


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
