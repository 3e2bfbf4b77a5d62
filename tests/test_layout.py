"""Imports point down the layers and go through doors; heavy libraries load late."""

import ast
import inspect
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import skpuot
from skpuot.pu import BasePU

ROOT = Path(__file__).parents[1]
FLOORS = [
    ["_utils"],
    ["_storage"],
    ["_graph"],
    ["solvers"],
    ["features", "decomposition", "generative", "datasets", "metrics"],
    ["preprocessing", "ranking"],
    ["pu"],
    ["inspection"],
    ["review"],
    ["plot"],
    ["__init__"],
]
LAYERS = {part: height for height, floor in enumerate(FLOORS) for part in floor}


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"relative import in {path}"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_point_down():
    for path in (ROOT / "skpuot").rglob("*.py"):
        own = path.relative_to(ROOT / "skpuot").with_suffix("").parts[0]
        for name in imported_names(path):
            assert name[0] != "experiments", path
            assert name[0] != "ot" or own == "solvers", (path, name)
            if name[0] == "skpuot" and name[1] != own:
                assert LAYERS[name[1]] < LAYERS[own], (path, name)


def identifiers(tree):
    """Every name and attribute in some code, but not the words of its docstrings."""
    nodes = ast.walk(tree)
    return {getattr(n, key, None) for n in nodes for key in ("id", "attr", "name")}


def test_a_review_knows_a_model_by_its_base_class_alone():
    def members(cls):
        source = ast.parse(inspect.getsource(cls))
        return {name for name in identifiers(source) if name and name[0] == "_"}

    declared = {"_margin", "_read_labels", "_refit", "_training_scores"}
    declared |= {"_informative_rows", "_partners", "_name_positives"}
    assert declared <= vars(BasePU).keys()
    private = members(BasePU) | members(skpuot.PartialWPU) | members(skpuot.PartialGWPU)
    private = {name for name in private - declared if not name.endswith("__")}
    for path in (ROOT / "skpuot/review").rglob("*.py"):
        tree = ast.parse(path.read_text("utf-8"))
        assert not {"PartialWPU", "PartialGWPU"} & identifiers(tree), path
        of_others = {
            node.attr
            for node in ast.walk(tree)
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self"
        }
        assert not of_others & private, path


def test_the_ranking_knows_nothing_of_transport():
    for path in (ROOT / "skpuot/ranking").rglob("*.py"):
        own = {name[1] for name in imported_names(path) if name[0] == "skpuot"}
        assert own <= {"_utils", "_storage", "_graph", "ranking"}, path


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
    modules = ", ".join(f"skpuot.{name}" for name in skpuot._SUBPACKAGES)
    code = f"import sys, skpuot; {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "skpuot.plot" in loaded
    assert not {"numba", "matplotlib", "distributed"} & set(loaded)


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for path in (ROOT / "skpuot").rglob("*.py")
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.ClassDef)
    )
    assert not [name for name, count in names.items() if count > 1]
