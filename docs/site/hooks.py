"""The site's pages that are not in docs/: the README, each file that a page links to, and the API reference.

Pages link by their paths in the repository, so that they read well there too. Here those become the site's paths.
"""

import inspect
import posixpath
import re
from importlib import import_module
from pathlib import Path

from mkdocs.structure.files import File
from pygments.lexers import find_lexer_class_for_filename

ROOT = Path(__file__).parents[2]
# Each public module, and the one that imports its names.
PUBLIC_MODULES = {
    "spl_framework": "spl_framework.public",
    **{
        f"spl_framework.{name}": f"spl_framework.{name}"
        for name in ("files", "linalg", "datasets", "pretrained", "testing", "sklearn")
    },
}
KINDS = "Functions", "Classes", "Protocols", "Errors and warnings", "Types and constants"
# Code is matched too, so that what looks like a link inside it is passed over.
CODE_OR_LINK = re.compile(r"(?P<ticks>`+).*?(?P=ticks)|(?<=\]\()(?P<target>[\w./-]+)(?=[#)])", re.DOTALL)


def on_config(config):
    config.nav.append({"API reference": [{module: f"api/{module}.md"} for module in PUBLIC_MODULES]})


def on_files(files, config):
    paths = ["README.md", *(f"docs/{file.src_uri}" for file in files.documentation_pages())]
    for path in paths:  # The list grows as links lead out of docs/.
        markdown, targets = relinked(path)
        if on_disk := files.get_file_from_path(site_path(path)):
            files.remove(on_disk)
        files.append(File.generated(config, site_path(path), content=markdown))
        paths += [new for new in targets - set(paths) if not new.startswith("docs/") and (ROOT / new).is_file()]
    for module, holder in PUBLIC_MODULES.items():
        files.append(File.generated(config, f"api/{module}.md", content="\n\n".join(reference(module, holder))))


def site_path(path):
    if path == "README.md":
        return "index.md"
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    # MkDocs leaves out hidden folders, such as .ci.
    return f"source/{path.lstrip('.')}.md"


def relinked(path):
    """A file's page with the site's links, and the repository's paths that they lead to."""
    targets = set()

    def relink(match):
        if not match["target"] or match["target"].startswith("/"):
            return match[0]
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), match["target"]))
        targets.add(target)
        return posixpath.relpath(site_path(target), posixpath.dirname(site_path(path)) or ".")

    text = (ROOT / path).read_text(encoding="utf-8")
    if path.endswith(".md"):
        return CODE_OR_LINK.sub(relink, text), targets
    lexer = find_lexer_class_for_filename(path)
    fence = "`" * 8
    return f"# `{path}`\n\n{fence}{lexer.aliases[0] if lexer else 'text'}\n{text}\n{fence}\n", targets


def reference(module, holder):
    public = import_module(module)
    yield f"# {module}"
    yield f"{inspect.getdoc(public).splitlines()[0]} Import these names from `{module}`."
    for kind in KINDS:
        if names := [name for name in public.__all__ if kind_of(getattr(public, name)) == kind]:
            yield f"## {kind}"
            yield from (f"::: {holder}.{name}" for name in names)


def kind_of(value):
    functions, classes, protocols, errors, others = KINDS
    if inspect.isroutine(value):
        return functions
    if not inspect.isclass(value):
        return others
    if issubclass(value, BaseException):
        return errors
    return protocols if any(base.__name__ == "Protocol" for base in value.__bases__) else classes
