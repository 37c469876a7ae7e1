"""Labels that may not mean what they seem to."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from spl_framework import warn
from splf_chain.formats.records import Record, TextFile
from splf_chain.sentences import UNKNOWN, allowed_tags

LITERAL_MARK = "\\" + UNKNOWN
_MISSING_VALUES = frozenset({"NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>"})
_FEW_PARTS = 4


def settle_labels(file: TextFile, records: Sequence[Record]) -> None:
    counts = Counter(chain.from_iterable(record.labels or () for record in records))
    if UNKNOWN in counts and len(counts) > 1 and _tags_question_marks(file, records):
        for record in records:
            record.labels = tuple(LITERAL_MARK if cell == UNKNOWN else cell for cell in record.labels or ())
        warn(f"{file.path}: just the question marks are tagged ?, so that is read as their tag; write \\? to say so")
    allowed = {cell: tags for cell in counts if (tags := allowed_tags(cell))}
    alone = {tags[0] for tags in allowed.values() if len(tags) == 1}
    parts = {tag for tags in allowed.values() if len(tags) > 1 for tag in tags}
    if len(unseen := parts - alone - set(file.known_tags)) >= _FEW_PARTS and 2 * len(unseen) > len(parts):
        example = max((cell for cell in allowed if unseen.intersection(allowed[cell])), key=counts.__getitem__)
        warn(
            f"{file.path}: {example[:60]!r} is read as a choice of tags, but most such parts never stand alone; "
            "if the bar is part of a tag, write it as \\|"
        )
    spellings: dict[str, str] = {}
    for tag in sorted(alone.union(file.known_tags)):
        other = spellings.setdefault(unicodedata.normalize("NFKC", tag).casefold().rstrip(".") or tag, tag)
        if other != tag and not {other, tag}.issubset(file.known_tags):
            warn(f"{file.path}: {other[:40]!r} and {tag[:40]!r} are read as two tags; if one, spell them alike")
            break
    if missing := sorted(alone & _MISSING_VALUES - set(file.known_tags)):
        warn(f"{file.path}: {missing[0]!r} is read as a tag; write ? where the tag is not known")
    if file.known_tags and alone and alone.isdisjoint(file.known_tags):
        raise file.error(
            f"none of its tags, such as {min(alone)[:40]!r}, is one of the model's, such as {min(file.known_tags)!r}; "
            "check the data, or say where its tags are by data_column"
        )


def _tags_question_marks(file: TextFile, records: Sequence[Record]) -> bool:
    """Some tag sets, such as CLAWS, tag a question mark as itself. A gap would not fall on all of those and no more."""
    if file.known_tags and LITERAL_MARK not in file.known_tags:
        return False
    return all(
        (word == UNKNOWN) == (cell == UNKNOWN)
        for record in records
        for word, cell in zip(record.sentence.words, record.labels or (), strict=True)
    )
