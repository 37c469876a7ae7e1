"""Text for a terminal or pipe whose encoding lacks some characters, such as cp437 or ASCII."""

import codecs
import io
import sys

_HANDLER = "splf-spell"
_SIGNS = {
    "×": "x",
    "±": "+/-",
    "−": "-",
    "–": "-",
    "·": "*",
    "°": " deg",
    "…": "...",
    "Φ": "Phi",
    "Δ": "Delta",
    "Σ": "Sum",
}


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_SIGNS.get(character) or ascii(character)[1:-1] for character in lacking), error.end


codecs.register_error(_HANDLER, _spell)


def spelt(text: str, encoding: str | None) -> str:
    """The text, with ASCII for the signs that the encoding lacks, and escapes for other such characters."""
    return text.encode(encoding or "utf-8", _HANDLER).decode(encoding or "utf-8")


def spell_on_standard_streams() -> None:
    """Do the same for what others print: help pages, and plugins' commands."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not _is_unicode(stream.encoding):
            stream.reconfigure(errors=_HANDLER)


def spinner() -> str:
    """The name of a Rich spinner that standard error can show."""
    return "dots" if _is_unicode(sys.stderr.encoding) else "line"


def _is_unicode(encoding: str | None) -> bool:
    return (encoding or "utf-8").lower().startswith("utf")
