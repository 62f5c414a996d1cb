project = "alphacut"
copyright = "the alphacut developers"
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
]
html_theme = "furo"
html_title = "alphacut"
default_role = "literal"
smartquotes = False
myst_heading_anchors = 3
autodoc_mock_imports = ["torch"]
autodoc_typehints = "none"
# Types such as "array of shape (n,)" are prose, not links.
napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
# Otherwise `classes_` is read as a link, and loses its underscore.
strip_signature_backslash = True
exclude_patterns = ["_build"]


def _skip_borrowed(app, what, name, member, skip, options):
    """Leave out scikit-learn's own methods, and named tuples' undocumented fields."""
    is_sklearns = str(getattr(member, "__module__", "")).startswith("sklearn.")
    return is_sklearns or str(member.__doc__).startswith("Alias for field") or None


def setup(app):
    app.connect("autodoc-skip-member", _skip_borrowed)
