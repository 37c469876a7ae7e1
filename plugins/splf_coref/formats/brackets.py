"""The bracket notation that the column formats share: ``(1``, ``1)`` and ``(1)``."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from spl_framework import InputError, IntArray, warn
from splf_coref.documents import MAX_MENTIONS, MAX_NESTING, Mention, check_size, first_mentions

_BRACKET = re.compile(r"(\()?([^()|\s]+)(\))?\|?")
_PART = re.compile(r"(.+)\[(\d{1,4})/(\d{1,4})\]")
_ENTITY_TYPE = re.compile(
    r"per(son)?|org(ani[sz]ation)?|loc(ation)?|gpe|fac|place|object|abstract|event|time|animal|plant|substance",
    re.IGNORECASE,
)

Bracket = tuple[bool, str, bool]


@functools.lru_cache(maxsize=4096)
def split_brackets(cell: str) -> Sequence[Bracket] | None:
    """Each bracket as (opens, label, closes), or None if the cell is something else."""
    brackets, position = [], 0
    while match := _BRACKET.match(cell, position):
        if not (match[1] or match[3]):
            return None
        brackets.append((bool(match[1]), match[2], bool(match[3])))
        position = match.end()
    return tuple(brackets) if brackets and position == len(cell) else None


def read_brackets(cell: str, path: Path, line: int) -> Sequence[Bracket]:
    if (brackets := split_brackets(cell)) is None:
        raise InputError(f"{cell[:40]!r} is not coreference; write (1, 1) or (1), or - for none", path, line)
    return brackets


class BracketReader:
    """Collects one document's mentions, bracket by bracket."""

    def __init__(self, path: Path) -> None:
        self.heads: dict[Mention, int] = {}
        self._path = path
        self._open: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
        self._unfinished: dict[str, list[tuple[list[tuple[int, int]], int, int]]] = defaultdict(list)
        self._found: dict[str, list[Mention]] = {}
        self._count = 0

    def add(self, bracket: Bracket, token: int, line: int, head: int = 0) -> None:
        opens, name, closes = bracket
        if opens:
            self._count += 1
            check_size(self._count, MAX_MENTIONS, self._path, line)
            self._found.setdefault(name, [])
            self._open[name].append((token, line, head))
        if closes:
            if not self._open[name]:
                raise InputError(
                    f"a mention of entity {name[:40]!r} closes but was never opened; balance the brackets",
                    self._path,
                    line,
                )
            start, _, head = self._open[name].pop()
            self._close(name, (start, token), line, head)

    def _close(self, name: str, span: tuple[int, int], line: int, head: int) -> None:
        part = _PART.fullmatch(name)
        entity, number, total = (part[1], int(part[2]), int(part[3])) if part else (name, 1, 1)
        waiting = self._unfinished[entity]
        if number == 1:
            waiting.append(([], line, head))
        if not waiting or len(waiting[-1][0]) != number - 1:
            raise InputError(f"{name[:40]!r} does not follow its earlier parts; number them in order", self._path, line)
        waiting[-1][0].append(span)
        if number == total:
            spans, _, first_head = waiting.pop()
            mention = Mention(tuple(sorted(spans)))
            self._found.setdefault(entity, []).append(mention)
            if first_head or head:
                self.heads[mention] = first_head or head

    def finish(self, line: int) -> tuple[list[Mention], IntArray]:
        for pending in (self._open, self._unfinished):
            for name, stack in pending.items():
                if stack:
                    raise InputError(
                        f"a mention of entity {name[:40]!r} opens here and never closes; "
                        "balance the brackets, or check that the file is whole",
                        self._path,
                        stack[0][1],
                    )
        types = [name for name, found in self._found.items() if _ENTITY_TYPE.fullmatch(name) for _ in found]
        if len(types) > max(1, self._count / 2):
            warn(
                f"{self._path}: types such as {types[0]!r} stand where the entities' ids should, so each type is one "
                "entity; put the ids in the last column, or in CoNLL-U name their field as eid in '# global.Entity ='"
            )
        return ordered_mentions(self._found.values(), self._path, line)


def ordered_mentions(clusters: Iterable[Sequence[Mention]], path: Path, line: int) -> tuple[list[Mention], IntArray]:
    """Mentions in text order with their entities. A repeat stays in its first entity, as in the reference scorer."""
    entity_of: dict[Mention, int] = {}
    total = 0
    for entity, cluster in enumerate(clusters):
        total += len(cluster)
        check_size(total, MAX_MENTIONS, path, line)
        for mention in cluster:
            entity_of.setdefault(mention, entity)
    if total > len(entity_of):
        warn(f"{path}, line {line}: {total - len(entity_of)} mention(s) repeat another's span; the first is kept")
    mentions = sorted(entity_of, key=lambda mention: (mention.start, -mention.end, mention.parts))
    if any(len(around) > MAX_NESTING for around in enclosing(mentions)):
        raise InputError(f"mentions nest over the limit of {MAX_NESTING} deep; check where they end", path, line)
    return mentions, first_mentions(entity_of[mention] for mention in mentions)


def enclosing(mentions: Sequence[Mention]) -> Iterator[list[int]]:
    """For each mention, the earlier ones that are still open where it starts."""
    around: list[int] = []
    for index, mention in enumerate(mentions):
        around = [other for other in around if mentions[other].end >= mention.start]
        yield around
        around = [*around, index]


def writable_entities(name: str, mentions: Sequence[Mention], entities: IntArray) -> list[int]:
    """Number the entities from 0. Brackets cannot show crossing mentions of one entity, so these are parted."""
    labels = entities.tolist()
    for index, around in enumerate(enclosing(mentions)):
        if any(labels[other] == labels[index] and mentions[other].end < mentions[index].end for other in around):
            warn(f"{name}: two mentions of one entity cross, which brackets cannot show; the second stands alone")
            labels[index] = -1 - index
    numbers: dict[int, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]


def bracket_cells(spans: Iterable[tuple[int, int, str, str]]) -> dict[int, list[str]]:
    """Each token's brackets, properly nested, from (start, end, opening label, closing label)."""
    opening: dict[int, list[str]] = defaultdict(list)
    closing: dict[int, list[str]] = defaultdict(list)
    for start, end, first, last in sorted(spans, key=lambda span: (span[0], -span[1])):
        opening[start].append(f"({first})" if start == end else f"({first}")
        if start != end:
            closing[end].insert(0, f"{last})")
    cells = {token: opening[token] + closing[token] for token in {*opening, *closing}}
    for token in cells:
        # Where mentions cross on a token, closings go first: CoNLL-U has no separator, so "(2" "1)" would be "(21)".
        if opening[token] and not opening[token][0].endswith(")"):
            cells[token] = closing[token] + opening[token]
    return cells
