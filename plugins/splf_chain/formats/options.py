"""Where a file keeps its words and tags."""

from dataclasses import dataclass
from typing import Literal

from spl_framework import option


@dataclass(frozen=True)
class ReadingOptions:
    column: str | None = option(
        None,
        "Where the tags are: upos, xpos, feats or deprel in CoNLL-U, a column's number or header, or a JSON key. "
        "Default: upos, the last column, or tags. The model remembers it.",
    )
    tag_names: tuple[str, ...] | None = option(None, "The names of tags that jsonlines gives as 0, 1, 2 and so on.")
    data_column: str | None = option(None, "Stands in for column, for files laid out another way.", reading=True)
    word_column: int | None = option(
        None, "The words' column in a column file. Default: the first, after any numbering.", reading=True, minimum=1
    )
    layout: Literal["columns", "conllu", "jsonlines", "crfsuite", "text"] | None = option(
        None, "The format of the files. Default: by their content.", reading=True
    )
