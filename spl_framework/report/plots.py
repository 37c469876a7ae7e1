"""Figures in the pages' style. They use no pyplot, so they need no screen and leave a notebook's state alone."""

import base64
import io
import warnings
from typing import Any

from matplotlib.figure import Figure
from matplotlib.text import Text

from spl_framework.report.pages import printable

EASY, HARD, INK, FAINT = "#1f6feb", "#d1242f", "#1f2328", "#d8dee4"
SERIES = ("#6e7781", EASY, "#e16f24", "#1a7f37", "#8250df", HARD, "#1b7c83", "#9a6700")


def new_figure(width: float = 5.0, height: float = 3.0, rows: int = 1, columns: int = 1, **shared: Any) -> Figure:
    """A figure of that many inches, with styled axes in ``figure.axes``. `shared` is ``sharex`` or ``sharey``."""
    figure = Figure((width, height), layout="constrained", facecolor="white")
    for axes in figure.subplots(rows, columns, squeeze=False, **shared).flat:
        axes.set_facecolor("white")
        axes.set_prop_cycle(color=SERIES)
        axes.set_axisbelow(True)
        axes.grid(axis="y", color=FAINT, linewidth=0.6)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.spines["bottom"].set_color(FAINT)
        axes.tick_params(which="both", length=0, labelsize=9, labelcolor=INK)
    return figure


def figure_png(figure: Figure, dpi: int = 160) -> bytes:
    """Draw the figure. Titles, legends and labels are taken literally, even with dollar signs in them."""
    for text in figure.findobj(Text):
        # Only a logarithmic axis writes this, and it needs its powers typeset.
        if not text.get_text().startswith(r"$\mathdefault") and text.get_text():
            text.set(text=printable(text.get_text()), parse_math=False, usetex=False)
    stream = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(stream, format="png", dpi=dpi, metadata={"Software": None})
    return stream.getvalue()


def figure_uri(figure: Figure) -> str:
    """The figure as the ``src`` of an image."""
    return data_uri(figure_png(figure))


def data_uri(content: bytes, media_type: str = "image/png") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
