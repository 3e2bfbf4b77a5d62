"""Write ``docs/api.md`` from the package's signatures and docstrings."""

import dataclasses
import inspect
from importlib import import_module
from pathlib import Path

from skpuot import _SUBPACKAGES

PAGE = Path(__file__).with_name("api.md")
HEADER = """\
# API reference

These are all the public names. `help(name)` gives each one's parameters, attributes
and an example. `python docs/make_api.py` writes this page.
"""


def summary(item: object) -> str:
    first = inspect.getdoc(item).split("\n\n")[0]
    return first.replace("\n", " ").replace("``", "`")


def describe(name: str, item: object) -> str:
    """A list entry: the call, or a result's fields, and what it is."""
    if dataclasses.is_dataclass(item):
        names = [field.name for field in dataclasses.fields(item)]
        names += [key for key, value in vars(item).items() if not callable(value)]
        fields = ", ".join(f"`{key}`" for key in dict.fromkeys(names) if key[0] != "_")
        return f"- **`{name}`**: {summary(item)} Holds {fields}."
    if inspect.isclass(item) and issubclass(item, Warning):
        return f"- **`{name}`**: {summary(item)}"
    parameters = inspect.signature(item).parameters.values()
    call = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    return f"- **`{name}`**`{call}`\\\n  {summary(item)}"


def render() -> str:
    sections = [HEADER]
    packages = ["skpuot", *(f"skpuot.{name}" for name in _SUBPACKAGES)]
    for module in map(import_module, packages):
        entries = [describe(name, getattr(module, name)) for name in module.__all__]
        sections.append(f"## {module.__name__}\n\n" + "\n".join(entries) + "\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8")
