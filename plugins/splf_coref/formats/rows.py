"""The token rows of Universal Dependencies, which CoNLL-U and some CoNLL files share."""

import re
from collections.abc import Sequence

from splf_coref.documents import Token

ROW_ID = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")


def split_row(text: str) -> list[str]:
    """Cells lie between tabs or, in a row that has none, between runs of spaces."""
    if "\t" not in text:
        return text.split()
    return [cell.strip() for cell in text.split("\t")] if " " in text else text.split("\t")


def is_word(row_id: str) -> bool:
    """False for a multiword token's range, such as 9-10, and for an empty node, such as 5.1."""
    return "-" not in row_id and "." not in row_id


def given(cell: str) -> str:
    return "" if cell in ("_", "-", "*") else cell


def dependency_tokens(rows: Sequence[Sequence[str]], sentence: int, first: int) -> list[Token]:
    """One sentence's tokens, the first of which has position `first` in its document."""
    positions = {cells[0]: position for position, cells in enumerate(rows, first)}
    return [
        Token(
            word=cells[1],
            sentence=sentence,
            tag=given(cells[3]) or given(cells[4]),
            lemma=given(cells[2]),
            morphology=given(cells[5]),
            parent=positions.get(cells[6], -1),
            role=given(cells[7]),
        )
        for cells in rows
    ]
