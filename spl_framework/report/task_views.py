"""A task's views as HTML. One that cannot be drawn, or does not fit, leaves a note in its place."""

import io
from collections import Counter
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from markupsafe import Markup
from PIL import Image

from spl_framework import Box, Curve, Draws, Gallery, MarkedText, Picture, Run, TableView, TaggedText, Tile, View, warn
from spl_framework.registry.blame import failure
from spl_framework.report.pages import clipped, render_page
from spl_framework.report.plots import data_uri, figure_uri
from spl_framework.report.progress import curve_figure

_BUDGET_BYTES = 7_000_000
_TILE_SIDE = 240
_SMALL_TILE_SIDE = 96
_GOLDEN_ANGLE = 137.508


def draw_views(
    task: Any, run: Run, make: Callable[[], Sequence[View]] | None = None, share: float = 1.0
) -> tuple[list[dict[str, Any]], list[str]]:
    """The views that could be drawn, and what went wrong with the others. `make` stands in for the task's ``views``."""
    drawn: list[dict[str, Any]] = []
    faults: list[str] = []
    views: Sequence[View] = ()
    try:
        views = list(make() if make else task.views(run) if isinstance(task, Draws) else ())
    except Exception as error:
        faults.append(f"The task's views are left out: {failure('task', task, 'views', error)}")
    room = share * _BUDGET_BYTES
    for number, view in enumerate(views, 1):
        title = clipped(getattr(view, "title", f"number {number}"))
        try:
            html = _html(view, run)
        except Exception as error:
            faults.append(f"The task's view {title!r} is left out: {type(error).__name__}: {error}")
            continue
        if (size := len(html.encode())) > room:
            faults.append(f"The task's view {title!r} is left out, to keep the page under 10 MB.")
            continue
        room -= size
        drawn.append({"title": title, "html": Markup(html), "wide": not isinstance(view, Picture | Curve)})
    for fault in faults:
        warn(fault)
    return drawn, faults


def _html(view: View, run: Run) -> str:
    match view:
        case Picture():
            return render_page("picture.html", view=view, src=data_uri(view.png), width=_width(view))
        case Curve():
            if len(view.values) != len(run.history):
                raise ValueError(f"it has {len(view.values)} values for {len(run.history)} iterations")
            figure = curve_figure(run.history, view.values, clipped(view.label, 60), width=5.0)
            return render_page("picture.html", view=view, src=figure_uri(figure), width=560)
        case Gallery():
            return _gallery(view)
        case MarkedText():
            return _marked_text(view)
        case TaggedText():
            return render_page("tagged_text.html", view=view, clipped=clipped)
        case TableView():
            return _table(view)
    kinds = "Picture, Curve, Gallery, MarkedText, TaggedText or TableView"
    raise TypeError(f"a view is a {kinds}, not a {type(view).__name__}")


def _width(picture: Picture) -> int:
    return Image.open(io.BytesIO(picture.png), formats=["PNG"]).width


def _table(table: TableView) -> str:
    if any(len(row) != len(table.header) for row in table.rows):
        raise ValueError(f"each row needs {len(table.header)} cells, as the header has")
    numeric = [all(isinstance(cell, Real) for cell in column) for column in zip(*table.rows, strict=True)]
    rows = [[_cell(value) for value in row] for row in table.rows]
    pictured = any(isinstance(cell, Picture) for row in table.rows for cell in row)
    return render_page("table.html", view=table, rows=rows, numeric=numeric, pictured=pictured)


def _cell(value: object) -> str:
    if isinstance(value, Picture):
        image = Markup('<img src="{}" width="{}" alt="{}">')
        return image.format(data_uri(value.png), _width(value) // 2, clipped(value.title))
    return (
        f"{value:,}" if isinstance(value, Integral) else f"{value:.6g}" if isinstance(value, Real) else clipped(value)
    )


def _gallery(gallery: Gallery) -> str:
    frames = [str(frame) for frame in gallery.frames]
    if frames and any(len(tile.boxes) not in (0, len(frames)) for tile in gallery.tiles):
        raise ValueError(f"each tile needs no box, or one for each of the {len(frames)} frames")
    # The first frame with a hard sample shows what self-pacing does; the last is all blue.
    hard = (frame for tile in gallery.tiles for frame, box in enumerate(tile.boxes) if not box.easy)
    start = min(hard, default=len(frames) - 1)
    return render_page("gallery.html", view=gallery, tiles=map(_tile, gallery.tiles), frames=frames, start=start)


def _tile(tile: Tile) -> dict[str, Any]:
    pixels = np.asarray(tile.pixels)
    if pixels.dtype != np.uint8 or pixels.shape[2:] not in ((), (3,)) or pixels.ndim < 2 or not pixels.size:
        raise ValueError("a tile's pixels are uint8, of shape (height, width) or (height, width, 3)")
    image, stream = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((_TILE_SIDE, _TILE_SIDE))
    small = max(image.size) <= _SMALL_TILE_SIDE
    kind = "png" if small else "jpeg"
    image.save(stream, kind, quality=85)
    return {
        "src": data_uri(stream.getvalue(), f"image/{kind}"),
        "small": small,
        "shape": round(image.width / image.height, 4),
        "label": clipped(tile.label),
        "boxes": [_percent(box) for box in tile.boxes],
    }


def _percent(box: Box) -> list[float]:
    """Left, top, width and height in percent, and 1 if it is easy."""
    sides = np.array([box.left, box.top, box.right - box.left, box.bottom - box.top], np.float64)
    if not np.isfinite(sides).all():
        raise ValueError("a box's sides must be finite")
    return [*(100 * sides).round(1).tolist(), int(box.easy)]


def _marked_text(text: MarkedText) -> str:
    """Brackets mark the spans, since elements cannot cross. A token takes the colour of its shortest span."""
    tokens: list[dict[str, Any]] = [{"word": word, "opens": [], "closes": [], "group": None} for word in text.tokens]
    sizes = Counter(span.group for span in text.spans)
    numbers = {group: number for number, (group, _) in enumerate(sizes.most_common(), 1)}
    for index, span in sorted(enumerate(text.spans), key=lambda pair: pair[1].start - pair[1].end):
        if not 0 <= span.start <= span.end < len(tokens) or not 0 <= (span.parent or 0) < len(text.spans):
            raise ValueError(f"span {index} lies outside the text, or its parent is not a span")
        number = numbers[span.group]
        group = {"number": number, "hue": round(76 + number * _GOLDEN_ANGLE) % 360 if sizes[span.group] > 1 else None}
        tokens[span.start]["opens"].append({"index": index, "parent": span.parent, **group})
        tokens[span.end]["closes"].insert(0, group)
        for token in tokens[span.start : span.end + 1]:
            token["group"] = group
    linked = any(span.parent is not None for span in text.spans)
    return render_page("marked_text.html", view=text, tokens=tokens, linked=linked)
