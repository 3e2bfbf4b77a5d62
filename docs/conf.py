"""Settings of the manual. Building it needs no network."""

import re
import warnings

from docutils import nodes

import skpuot

project = "skpuot"
release = version = skpuot.__version__
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
default_role = "py:obj"
smartquotes = False  # Docstrings quote strings that users copy.

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4

autodoc_typehints = "none"
autosummary_ignore_module_all = False
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "filename_pattern": "plot_",
    "ignore_pattern": r"demo\.py",
    "within_subsection_order": "FileNameSortKey",
    "backreferences_dir": "api/examples",
    "doc_module": ("skpuot",),
    "reference_url": {"skpuot": None},
    "prefer_full_module": [r"skpuot\."],
    "capture_repr": ("_repr_html_",),
    "abort_on_example_error": True,
    "download_all_examples": False,
    "write_computation_times": False,
}

# The examples' warnings are shown without the paths of the machine that builds them.
warnings.formatwarning = lambda text, category, *_: f"{category.__name__}: {text}\n"

html_theme = "pydata_sphinx_theme"
html_theme_options = {"header_links_before_dropdown": 7}
html_title = f"skpuot {version}"
html_static_path = ["_static"]
html_css_files = ["layout.css"]
html_show_copyright = html_show_sourcelink = False
html_sidebars = {page: [] for page in ("index", "install", "tutorial")}


def skip_inherited(app, what, name, member, skip, options):
    """scikit-learn documents its own methods, with links that only its site has."""
    module = getattr(getattr(member, "fget", member), "__module__", None) or "skpuot"
    return skip or not module.startswith("skpuot") or name.endswith("_request")


def escape_fitted_names(app, what, name, member, options, lines):
    """In a shape such as (n_features_in_,), reStructuredText would see a link."""
    for number, line in enumerate(lines):
        if re.search(r" of shape \(", line):
            lines[number] = re.sub(r"_(?=[,)])", r"\_", line)


def link_to_scikit_learn(app, env, node, content):
    """Its pages' addresses follow from the names, so no inventory is downloaded."""
    if re.fullmatch(r"sklearn\.\w+\.\w+", name := node["reftarget"]):
        address = f"https://scikit-learn.org/stable/modules/generated/{name}.html"
        return nodes.reference("", "", content, refuri=address)
    return None


def setup(app):
    app.connect("autodoc-skip-member", skip_inherited)
    app.connect("autodoc-process-docstring", escape_fitted_names, priority=900)
    app.connect("missing-reference", link_to_scikit_learn)
