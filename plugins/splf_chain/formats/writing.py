"""Predicted tags, in the input's own format or in another."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence

from spl_framework import FloatArray, Format, InputError, Results
from spl_framework.files import csv_text
from splf_chain.formats import columns, conllu, crfsuite, jsonlines
from splf_chain.formats.labels import LITERAL_MARK
from splf_chain.sentences import NO_WORD, UNKNOWN, Layout, Sentence, as_sentence

Marginals = Callable[[Results], Sequence[FloatArray] | None]

_BREAKS = re.compile("[\t\n\r\0]")


def output_formats(marginals: Marginals, column: str | None = None) -> list[Format]:
    """``marginals`` gives the predicted tags' probabilities, if the model has any. ``column`` is the model's."""
    write = functools.partial(_write, marginals=marginals, field=conllu.field_of(column) or conllu.FIELDS["upos"])
    return [
        Format("same", "The input with its tags filled in. Plain text gives columns.", functools.partial(write, None)),
        Format(
            "columns",
            "A word and its tag a row.",
            functools.partial(write, "columns"),
            (".conll", ".tsv", ".bio", ".iob"),
        ),
        Format("conllu", "CoNLL-U.", functools.partial(write, "conllu"), (".conllu",)),
        Format(
            "jsonlines",
            "Each sentence's tokens and tags, and after EM their probabilities.",
            functools.partial(write, "jsonlines"),
            (".jsonl", ".jsonlines", ".ndjson", ".json"),
        ),
        Format(
            "csv", "A table of tokens, after EM with probabilities.", functools.partial(_table, marginals), (".csv",)
        ),
    ]


def _write(layout: Layout | None, results: Results, marginals: Marginals, field: int) -> str:
    sentences = [as_sentence(sample.x) for sample in results.samples]
    if layout is None:
        found = {s.origin.layout if s.origin and s.origin.layout != "text" else "columns" for s in sentences}
        if len(found) > 1:
            raise InputError(f"the data mixes {' and '.join(sorted(found))}; choose the output's format with --format")
        layout = found.pop() if found else "columns"
    shares = marginals(results) if layout == "jsonlines" else None
    lines: list[str] = []
    for place, (sentence, prediction) in enumerate(zip(sentences, results.predictions, strict=True)):
        tags = [UNKNOWN if tag == LITERAL_MARK else tag for tag in prediction.y]
        own = list(_lines(layout, sentence, tags, None if shares is None else shares[place], field))
        if layout != "jsonlines" and lines and own and lines[-1].strip() and not _starts_apart(own[0]):
            lines.append("")  # The file before this one ended without a blank line.
        lines += own
    return "".join(line + "\n" for line in lines)


def _starts_apart(line: str) -> bool:
    return not line.strip() or line.startswith(columns.DOCUMENT_START)


def _lines(layout: Layout, sentence: Sentence, tags: list[str], shares: FloatArray | None, field: int) -> Iterator[str]:
    origin = sentence.origin
    if origin and origin.layout == layout:
        if layout == "jsonlines":
            yield from jsonlines.retagged(origin, tags, shares)
        else:
            retag = {"columns": columns.retagged, "conllu": conllu.retagged, "crfsuite": crfsuite.retagged}[layout]
            yield from retag(origin, tags)
    elif layout == "jsonlines":
        yield jsonlines.written({"tokens": sentence.words}, "tags", tags, shares)
    else:
        words = [_BREAKS.sub(" ", word).strip(" ") or NO_WORD for word in sentence.words]
        if layout == "conllu":
            yield from conllu.written(words, tags, field)
        else:
            yield from (*map("\t".join, zip(words, tags, strict=True)), "")


def _table(marginals: Marginals, results: Results) -> str:
    shares = marginals(results)
    return csv_text(
        {
            "sentence": sample.name or row + 1,
            "position": place + 1,
            "word": word,
            "tag": UNKNOWN if tag == LITERAL_MARK else tag.replace(r"\|", "|"),
            **({} if shares is None else {"probability": shares[row][place]}),
        }
        for row, (sample, prediction) in enumerate(zip(results.samples, results.predictions, strict=True))
        for place, (word, tag) in enumerate(zip(as_sentence(sample.x).words, prediction.y, strict=True))
    )
