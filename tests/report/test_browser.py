import csv
import shutil
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from spl_framework import Box, Curve, Gallery, MarkedText, Span, TableView, TaggedText, TaggedToken, Tile
from spl_framework.cli import app

playwright = pytest.importorskip("playwright.sync_api")

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
MARKUP = "</script><script>document.title='ran'</script>'\"><img src=x> [red] {{ 7 * 7 }} $x^$"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", *QUIET])


@pytest.fixture
def visit(browser):
    """Open a file. The test fails on any console message, and on any request but for that file."""
    page, faults = browser.new_page(), []

    def open_file(path):
        own = (path.as_uri(), "data:", "blob:")
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(path.as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield open_file
    page.close()
    assert not faults


def test_the_slider_and_the_play_button_move_and_colour_the_boxes(report, visit):
    boxes = [Box(0, 0, 0.5, 0.5), Box(0.25, 0.5, 1, 1, easy=False), Box(0.5, 0, 1, 0.25)]
    gallery = Gallery("Boxes", [Tile(np.zeros((100, 200, 3), np.uint8), "tile", boxes)], ["one", "two", "three"])
    page = visit(report(lambda run: [gallery])[1])
    page.emulate_media(reduced_motion="reduce")
    assert page.inner_text("output") == "two"
    for frame, box in enumerate(boxes):
        page.locator("input[type=range]").fill(str(frame))
        image, drawn = page.locator(".tile img").bounding_box(), page.locator(".box").bounding_box()
        corners = np.array([[drawn["x"], drawn["y"]], [drawn["x"] + drawn["width"], drawn["y"] + drawn["height"]]])
        shares = (corners - [image["x"], image["y"]]) / [image["width"], image["height"]]
        assert shares.ravel() == pytest.approx([box.left, box.top, box.right, box.bottom], abs=0.01)
        colour = "rgb(31, 111, 235)" if box.easy else "rgb(209, 36, 47)"
        playwright.expect(page.locator(".box")).to_have_css("border-top-color", colour)
        assert page.inner_text("output") == gallery.frames[frame]
    page.get_by_text("Play").click()
    playwright.expect(page.locator("output")).not_to_have_text("three")
    playwright.expect(page.locator("output")).to_have_text("three")


def test_nested_and_crossing_spans_are_bracketed_linked_and_followed(report, visit):
    spans = [Span(0, 0, 7), Span(0, 2, 8), Span(2, 3, 9), Span(4, 4, 7, parent=0)]
    page = visit(report(lambda run: [MarkedText("Text", list("abcde"), spans)])[1])
    assert page.inner_text(".text").split() == ["[[a]1", "b", "[c]2", "d]3", "[e]1"]
    playwright.expect(page.locator(".text path")).to_have_count(1)
    page.locator("mark").last.click()
    assert page.locator("mark.followed").all_inner_texts() == ["a", "e"]


def test_users_text_stays_text_in_the_page_and_its_table(report, visit):
    def views(run):
        return [
            Gallery(MARKUP, [Tile(np.zeros((4, 4), np.uint8), MARKUP, [Box(0, 0, 1, 1)])], [MARKUP], MARKUP),
            MarkedText(MARKUP, [MARKUP, MARKUP], [Span(0, 0, 0)], MARKUP),
            Curve(MARKUP, [1.0] * len(run.history), MARKUP, MARKUP),
            TaggedText(MARKUP, [(MARKUP, [TaggedToken("<b>", "<i>", True, "<u>")])], MARKUP),
            TableView(MARKUP, [MARKUP, "n"], [(MARKUP, 1234)], MARKUP),
        ]

    page = visit(report(views, names=[MARKUP, "=1+1", "caf\udce9\x1b"])[1])
    assert "training report" in page.title() and page.locator("script").count() == 1
    for place in ("#views h2", "#views figcaption", "output", "mark", "#hardest .name", ".tagged h3", "#views td"):
        assert page.locator(place).first.text_content() == MARKUP
    assert page.locator(".tokens span").text_content() == "<b><i><u>"
    assert page.locator("#views td.number").text_content() == "1,234"
    with page.expect_download() as download:
        page.click("#save")
    rows = list(csv.DictReader(download.value.path().read_text("utf-8").splitlines()))
    assert len(rows) == 40 and rows[0]["name"] == MARKUP and "'=1+1" in [row["name"] for row in rows]


@pytest.mark.parametrize(
    ("task", "shows"),
    [("objects", ".player + .tiles .box"), ("digits", ".tile"), ("motif", "#views img"), ("coref", ".text path")],
)
def test_each_tasks_demo_report_opens_and_fits_a_phone(task, shows, tmp_path, visit, monkeypatch):
    arguments = ["train", "--task", task, "--solver", "cccp", "--epsilon", "0.1", "--report", str(tmp_path / "r.html")]
    arguments += ["--preset", "paper"] if task == "objects" else []
    monkeypatch.setattr(sys, "argv", ["splf", *arguments])
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, result.stderr
    page = visit(tmp_path / "r.html")
    playwright.expect(page.locator(shows).first).to_be_attached()
    assert page.inner_text("pre").startswith(f"splf train --task {task}") and not page.locator(".warning").count()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
