import re
import runpy
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*/*.md"))]


def text(path):
    return path.read_text(encoding="utf-8")


def test_the_command_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs/make_cli_reference.py"))["reference"]()
    assert text(ROOT / "docs/start/cli.md") == reference, "run: python docs/make_cli_reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text(page), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(path), flags=re.M)
            assert anchor in [re.sub(r"[^\w -]", "", line).lower().replace(" ", "-") for line in headings], anchor


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in text(PAGES[0])] == []


@pytest.fixture
def build_site(tmp_path):
    """Build a site of one page with the real settings. Docstrings are left unexpanded, which is the slow part."""
    pytest.importorskip("mkdocs")
    from mkdocs.commands.build import build
    from mkdocs.config import load_config

    shutil.copytree(ROOT / "docs/site", tmp_path / "docs/site")
    (tmp_path / "examples").mkdir()
    (tmp_path / "examples/one.py").write_text("a_linked_example = 1\n", encoding="utf-8")

    def build_with(link):
        (tmp_path / "README.md").write_text(f"# Title\n\n{link}\n", encoding="utf-8")
        build(load_config(str(tmp_path / "docs/site/mkdocs.yml"), nav=["index.md"], plugins=[], watch=[]))
        return tmp_path / "build/site"

    return build_with


def test_the_site_holds_linked_files_and_every_public_name(build_site):
    import spl_framework

    site = build_site("[An example](examples/one.py), [the top](#title) and `code[0](x)`")
    assert 'href="source/examples/one.py.html"' in text(site / "index.html")
    assert "a_linked_example" in text(site / "source/examples/one.py.html")
    listed = re.findall(r"::: spl_framework\.public\.(\w+)", text(site / "api/spl_framework.html"))
    assert sorted(listed) == sorted(spl_framework.__all__)


@pytest.mark.parametrize("target", ["docs/gone.md", "examples/gone.py", "#gone", "README.md#gone"])
def test_a_broken_link_fails_the_site(build_site, target):
    with pytest.raises(SystemExit) as stop:
        build_site(f"[Gone]({target})")
    assert "1 warnings in strict mode" in stop.value.message
