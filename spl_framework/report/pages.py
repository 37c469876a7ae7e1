"""Self-contained HTML pages, from the templates beside this file."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

# HTML allows none of these, and a lone surrogate, as in a file's undecodable name, cannot be saved.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def render_page(template_name: str, **context: Any) -> str:
    """Fill a template that extends ``base.html``. Every value is escaped."""
    return printable(_TEMPLATES.get_template(template_name).render(**context))


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def clipped(value: object, length: int = 200) -> str:
    """A value as text. A long one loses its middle, since a path is told from its fellows by its end."""
    text = str(value)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"
