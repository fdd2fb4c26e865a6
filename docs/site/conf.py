"""The site: the repository's Markdown pages as they are, and a reference from the docstrings."""

import re
from importlib import import_module, metadata
from inspect import isroutine, unwrap

from numpy.typing import ArrayLike
from pygments.lexers.special import TextLexer
from sphinx.domains.python import PythonDomain
from sphinx.pycode import ModuleAnalyzer
from sphinx.util.typing import stringify_annotation

from tournament import Bools, Floats, Ints

project = "bandit-tournament"
release = metadata.version(project)
extensions = ["myst_parser", "sphinx.ext.autodoc"]

# The source is the whole repository, so that a link which leaves docs/ is checked like any other.
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md"]
include_patterns += ["leaderboards/*.md", "reproductions/*/*.md"]
exclude_patterns = [".*", "site"]
myst_heading_anchors = 4
smartquotes = False  # or --seed would get a dash

default_role = "code"
add_module_names = False
autodoc_member_order = "bysource"
autodoc_typehints_format = "short"
python_use_unqualified_type_names = True
python_maximum_signature_line_length = 80
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_static_path = ["static"]
html_css_files = ["site.css"]
html_extra_path = ["extra"]
html_copy_source = html_show_copyright = False

_NAMES = re.compile(r"^- (`tournament[\w.]+`,?\s)+", re.MULTILINE)


def with_navigation(readme):
    """Each heading under "Documentation" becomes a group of the pages that its table links to."""
    for group in readme.partition("\n## Documentation\n")[2].split("\n### ")[1:]:
        cells = " ".join(re.findall(r"^\|(.*?)\|", group, re.MULTILINE))
        pages = "\n".join(map("{0[0]} <{0[1]}>".format, re.findall(r"\[(.*?)\]\((.*?)\)", cells)))
        readme += f"\n```{{toctree}}\n:hidden:\n:caption: {group.splitlines()[0]}\n{pages}\n```\n"
    return readme


def with_docstrings(page):
    """Each list item that holds only names gives way to their entries."""

    def entries(item):
        return "".join(map(entry, re.findall(r"`(.*?)`", item[0])))

    return _NAMES.sub(entries, page)


def entry(name):
    module, _, short = name.rpartition(".")
    value = getattr(import_module(module), short)
    if isinstance(value, type):
        text = f".. autoclass:: {name}\n   :members:\n   :show-inheritance:"
    elif isroutine(unwrap(value)):
        text = f".. autofunction:: {name}"
    else:  # a constant's docstring is only in the source that defines it
        homes = (
            ModuleAnalyzer.for_module(f"tournament.contracts.{m}") for m in ("arrays", "hooks")
        )
        (lines,) = filter(None, (home.find_attr_docs().get(("", short)) for home in homes))
        text = f".. py:data:: {name}\n\n   {' '.join(lines)}"
    return f"```{{eval-rst}}\n{text}\n```\n"


def with_aliases(text):
    """Python has spelled out the array types. This names them again as the source does."""
    aliases = {"ArrayLike": ArrayLike, "Floats": Floats, "Ints": Ints, "Bools": Bools}
    for name, alias in aliases.items():
        text = text.replace(stringify_annotation(alias, "smart"), name)
    return text


class Aliased:
    def handle_signature(self, signature, node):
        if "type" in self.options:
            self.options["type"] = with_aliases(self.options["type"])
        signature = signature.replace("<factory>", "...")  # a dataclass's default, and not Python
        return super().handle_signature(with_aliases(signature), node)


def prepare(app, page, source):
    if page == root_doc:
        source[0] = with_navigation(source[0])
    elif page == "docs/reference":
        source[0] = with_docstrings(source[0])
    elif not page.startswith(("docs/", "CHANGELOG")):
        source[0] = f"---\norphan: true\n---\n{source[0]}"  # boards are reached by links alone


def setup(app):
    app.add_lexer("csv", TextLexer)
    for kind in ("class", "function", "method", "attribute", "property"):
        directive = type(kind, (Aliased, PythonDomain.directives[kind]), {})
        app.add_directive_to_domain("py", kind, directive, override=True)
    app.connect("source-read", prepare)
