"""Record what users store and copy.

Run ``python -m tests.compatibility.record`` after a change to the journal's format, and
with ``--pickles`` to make a release. It only adds: what an earlier release recorded is
a promise, and stays as it is.
"""

import argparse
import gzip
import json
import pickle
import re
import shutil
import tempfile
import warnings
from copy import deepcopy
from importlib import import_module
from pathlib import Path

import sklearn

import skpuot
from skpuot.review._log._journal import FORMAT
from tests.compatibility import journals
from tests.compatibility.cases import cases, objects, observe, outputs, queries

HERE = Path(__file__).parent
PICKLES = HERE / "pickles" / f"scikit-learn-{sklearn.__version__}"
OBJECTS = HERE / "objects" / PICKLES.name
EXAMPLES = HERE / "examples"
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.M | re.S)
MODULES = ["skpuot", *(f"skpuot.{name}" for name in skpuot._SUBPACKAGES)]


def public_objects():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield f"{module.__name__}.{name}", getattr(module, name)


def record_pickles():
    warnings.simplefilter("ignore")  # The data is too small to fit well.
    for name, model, X, y in cases():
        model.fit(X, y)
        attributes, X = [key for key in vars(model) if key[0] != "_"], queries(X)
        write_once(PICKLES, name, (model, attributes, X, outputs(model, X)))
    for name, item in objects():
        write_once(OBJECTS, name, (item, observe(deepcopy(item))))


def record_journals():
    """Write a search in today's format, unless that format has its record."""
    warnings.simplefilter("ignore")  # The search skips rows.
    for name in journals.TABLES:
        path = journals.FOLDER / f"format-{FORMAT}-{name}.db"
        if not path.exists():
            journals.FOLDER.mkdir(exist_ok=True)
            journals.write(name, path)
            with tempfile.TemporaryDirectory() as folder:
                seen = journals.observe(
                    journals.resume(name, shutil.copy(path, folder))
                )
            path.with_suffix(".json").write_text(json.dumps(seen) + "\n")


def manual_examples(root=HERE.parents[1]):
    """The code on each page of the manual that has any, by the page's name."""
    pages = {"README": root / "README.md"} | {
        "-".join(page.relative_to(root / "docs").with_suffix("").parts): page
        for page in sorted(root.glob("docs/**/*.md"))
    }
    code = {
        name: "\n".join(EXAMPLE.findall(page.read_text("utf-8")))
        for name, page in pages.items()
    }
    return {name: text for name, text in code.items() if text}


def record_examples():
    folder = EXAMPLES / skpuot.__version__
    if not folder.exists():
        folder.mkdir()
        for name, code in manual_examples().items():
            (folder / f"{name}.txt").write_text(code, "utf-8")


def write_once(folder, name, content):
    path = folder / skpuot.__version__ / f"{name}.pickle.gz"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(pickle.dumps(content), mtime=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pickles", action="store_true", help="record a release")
    options = parser.parse_args()
    record_journals()
    if options.pickles:
        record_pickles()
        record_examples()
