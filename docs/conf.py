project = "alphacut"
copyright = "the alphacut developers"
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
]
html_theme = "furo"
html_title = "alphacut"
default_role = "literal"
myst_heading_anchors = 3
autodoc_mock_imports = ["torch"]
autodoc_typehints = "none"
napoleon_use_ivar = True
# "array of shape (n,)" is prose, not a link to one of the labels' `shape` attributes.
suppress_warnings = ["ref.python"]
exclude_patterns = ["_build"]


def _skip_inherited(app, what, name, member, skip, options):
    """Leave scikit-learn's own methods to its manual, to which their text links."""
    return str(getattr(member, "__module__", "")).startswith("sklearn.") or None


def setup(app):
    app.connect("autodoc-skip-member", _skip_inherited)
