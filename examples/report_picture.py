"""Make the manual's picture of the reports: a view from each task's report on its generated demo data.

python examples/report_picture.py docs/images/tasks.png

It needs Playwright, from the extra "test", and chromium on PATH.
"""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

WIDTH, HEIGHT, GAP, ZOOM = 560, 300, 10, 1.5
PANELS = {
    "objects": ("objects: where is the shape?", ["--solver", "spl-plus"]),
    "coref": ("coref: which mention points to which?", ["--solver", "cccp"]),
    "digits": ("digits: which turn sets it straight?", ["--solver", "spl"]),
    "motif": ("motif: where does the protein bind?", ["--solver", "spl"]),
}
# Leave the first view alone on the page, with a few tiles from each part of a gallery.
TRIM = """([title, height]) => {
  const view = document.querySelector("#views section > div");
  const card = document.createElement("section");
  card.style = `margin: 0; height: ${height}px; padding: 14px 18px; overflow: hidden`;
  card.append(view);
  document.body.replaceChildren(card);
  view.querySelector("h2").textContent = title;
  view.querySelectorAll("p, .player :not(output)").forEach(part => part.remove());
  const tiles = [...view.querySelectorAll("figure")], count = tiles[0]?.matches(".small") ? 12 : 8;
  const kept = new Set(Array.from({ length: count }, (_, k) => Math.round(k * (tiles.length - 1) / (count - 1))));
  tiles.forEach((tile, place) => kept.has(place) || tile.remove());
}"""
STYLE = """
h2 { margin-bottom: 12px; } .player { padding-top: 0; } figcaption { display: none; }
.tiles figure, .tiles figure.small { width: 122px; } .tiles:has(.small) { row-gap: 18px; }
.reading { border: 0; max-height: 232px; overflow: hidden; } .text { padding: 8px 0; }
"""


def panel(browser, task, folder):
    title, arguments = PANELS[task]
    report = Path(folder, f"{task}.html")
    train = [sys.executable, "-m", "spl_framework", "train", "--task", task, *arguments, "--report", report]
    subprocess.run(train, check=True)
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=ZOOM)
    page.goto(report.as_uri())
    for slider in page.get_by_role("slider").all():
        slider.press("End")
    page.add_style_tag(content=STYLE)
    page.evaluate(TRIM, [title, HEIGHT])
    page.wait_for_timeout(500)
    return Image.open(io.BytesIO(page.screenshot()))


if len(sys.argv) != 2:
    sys.exit(__doc__)
with sync_playwright() as driver, tempfile.TemporaryDirectory() as folder:
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
    panels = [panel(browser, task, folder) for task in PANELS]
width, height = panels[0].size
picture = Image.new("RGB", (2 * width + GAP, 2 * height + GAP), "white")
for place, image in enumerate(panels):
    picture.paste(image, (place % 2 * (width + GAP), place // 2 * (height + GAP)))
picture.quantize(256, Image.Quantize.FASTOCTREE).save(sys.argv[1], optimize=True)
