"""What pip installs is what the package needs, on every platform."""

import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.test_layout import ROOT, imported_names

SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PROJECT = SETTINGS["project"]


def test_every_import_is_a_declared_dependency():
    extras = PROJECT["optional-dependencies"]
    lines = PROJECT["dependencies"] + extras["plot"] + extras["dask"]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    paths = (ROOT / "skpuot").rglob("*.py")
    imported = {name[0] for path in paths for name in imported_names(path)}
    owners = packages_distributions()
    # These are imported only for an array of their own, so they are installed.
    for name in imported - sys.stdlib_module_names - {"skpuot", "jax", "torch"}:
        assert declared & {*map(canonicalize_name, owners.get(name, [name]))}, name


@pytest.mark.parametrize(
    ("system", "machine", "is_held"),
    [
        ("darwin", "x86_64", True),
        ("darwin", "arm64", False),
        ("linux", "x86_64", False),
    ],
)
def test_numba_is_held_back_on_an_intel_mac_alone(system, machine, is_held):
    platform = {"sys_platform": system, "platform_machine": machine}
    ranges = [
        need.specifier
        for need in map(Requirement, PROJECT["dependencies"])
        if need.name == "numba" and (not need.marker or need.marker.evaluate(platform))
    ]
    assert all("0.62.1" in allowed for allowed in ranges)
    assert any("0.63.0" not in allowed for allowed in ranges) == is_held


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_the_makefile_finds_the_scripts_on_windows():
    command = ["make", "--dry-run", "demo", "OS=Windows_NT", "VENV=env"]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    assert "env/Scripts/python examples/demo.py" in output
    assert "env/bin" not in output


def test_the_description_has_no_link_that_a_package_index_cannot_follow():
    hook = SETTINGS["tool"]["hatch"]["metadata"]["hooks"]["fancy-pypi-readme"]
    text = (ROOT / "README.md").read_text("utf-8") + "[Site](https://example.org)"
    for rule in hook["substitutions"]:
        text = re.sub(rule["pattern"], rule["replacement"], text)
    assert not re.findall(r"\]\((?!https?:)[^)]*\)", text)
    assert "[Site](https://example.org)" in text
