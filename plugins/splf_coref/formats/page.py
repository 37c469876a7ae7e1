"""A web page of texts with their chains coloured, and a list of each text's characters."""

from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files

from spl_framework import IntArray
from splf_coref.chains import Entity, NamedText
from splf_coref.documents import Document

_GOLDEN_ANGLE = 137.508  # Keeps the hues of the largest entities far apart.
_LONGEST_LABEL = 60
_LISTED_AT_ONCE = 30


def write(clustered: Sequence[tuple[Document, IntArray]]) -> str:
    title = clustered[0][0].name if len(clustered) == 1 else f"{len(clustered)} texts"
    head, tail = files(__package__).joinpath("page.html").read_text("utf-8").split("<!-- texts -->")
    articles = "".join(_article(document.name, NamedText(document, entities)) for document, entities in clustered)
    return head.replace("<!-- title -->", escape(title)) + articles + tail


def _article(name: str, text: NamedText) -> str:
    chains = sorted((each for each in text.entities if each.mentions[1:]), key=lambda each: -len(each.mentions))
    ranked = list(enumerate(chains))
    lists = _list("Characters", [each for each in ranked if each[1].is_character])
    lists += _list("Other entities", [each for each in ranked if not each[1].is_character])
    return (
        f"<article><h1>{escape(name)}</h1><nav>{lists or '<p>Nothing is mentioned twice.</p>'}</nav>"
        f'<div class="text">{"".join(_marked(text, chains))}</div></article>\n'
    )


def _attributes(rank: int) -> str:
    return f'data-chain="{rank}" style="--hue:{(45 + rank * _GOLDEN_ANGLE) % 360:.0f}"'


def _label(entity: Entity) -> str:
    return escape(entity.name if len(entity.name) <= _LONGEST_LABEL else entity.name[:_LONGEST_LABEL] + "…")


def _list(heading: str, chains: list[tuple[int, Entity]]) -> str:
    items = [
        f"<button {_attributes(rank)}><bdi>{_label(entity)}</bdi><small>{len(entity.mentions):,}</small></button>"
        for rank, entity in chains
    ]
    shown, rest = items[:_LISTED_AT_ONCE], items[_LISTED_AT_ONCE:]
    more = f"<details><summary>{len(rest):,} more</summary>{''.join(rest)}</details>" if rest else ""
    return f"<h2>{heading}</h2>{''.join(shown)}{more}" if items else ""


def _marked(text: NamedText, chains: list[Entity]) -> Iterator[str]:
    tags = {
        mention: f'<mark {_attributes(rank)} title="{_label(entity)}">'
        for rank, entity in enumerate(chains)
        for mention in entity.mentions
    }
    marks = sorted(((*text.spans[mention], tag) for mention, tag in tags.items()), key=lambda m: (m[0], -m[1]))
    done, open_until = 0, list[int]()
    for start, stop, tag in [*marks, (len(text.source), len(text.source), "")]:
        while open_until and open_until[-1] <= start:
            yield escape(text.source[done : open_until[-1]], quote=False) + "</mark>"
            done = open_until.pop()
        yield escape(text.source[done:start], quote=False) + tag
        done = start
        # Elements cannot cross, so a mention that crosses another ends with it.
        open_until.append(min([stop, *open_until[-1:]]))
