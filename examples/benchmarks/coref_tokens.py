"""How far the tokeniser of raw text agrees with a corpus: python examples/benchmarks/coref_tokens.py TRAIN TEST."""

import itertools
import sys
from collections import Counter
from pathlib import Path

from spl_framework import Reading, Source
from splf_coref.documents import MAX_MENTIONS
from splf_coref.formats.corpus import read_corpus
from splf_coref.formats.text import character_spans, with_source
from splf_coref.tokens import Habits, tokenise


def documents(path):
    return [record.document for record in read_corpus(Reading([Source(Path(path))], "evaluate"), MAX_MENTIONS)]


def units(tokens, offsets):
    spans = [tuple(span) for span in offsets.tolist()]
    sentences = itertools.groupby(zip(tokens, spans, strict=True), lambda pair: pair[0].sentence)
    return {"tokens": set(spans), "sentence starts": {next(run)[1][0] for _, run in sentences}}


def main(train, test):
    habits = Habits.of(document.tokens for document in documents(train))
    shared, total = Counter(), Counter()
    for document in map(with_source, documents(test)):
        theirs, ours = units(document.tokens, document.offsets), units(*tokenise(document.source, habits))
        for name in ours:
            shared[f"F1 of {name}"] += 2 * len(ours[name] & theirs[name])
            total[f"F1 of {name}"] += len(ours[name]) + len(theirs[name])
        starts, stops = map(set, zip(*ours["tokens"], strict=True))
        shared["mentions that fit"] += sum(
            start in starts and stop in stops for start, stop in character_spans(document)
        )
        total["mentions that fit"] += len(document.mentions)
    print("habits:", ", ".join(habits.names()))
    for name in total:
        print(f"{name}: {100 * shared[name] / total[name]:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
