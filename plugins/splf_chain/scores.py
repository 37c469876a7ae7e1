"""The error over tokens, and F1 over spans."""

import re
from collections.abc import Sequence

from spl_framework import InputError, Results
from splf_chain.sentences import allowed_tags

_SPAN_TAG = re.compile(r"O|[BIESLU](-.+)?")


def metrics(results: Results) -> dict[str, float]:
    """In percent. A token is right if its label allows the predicted tag, and is left out if that is ``?``."""
    labels = [[allowed_tags(cell) for cell in sample.y] for sample in results.samples]
    guesses = [prediction.y for prediction in results.predictions]
    wrong = [
        tag not in allowed
        for sentence, tags in zip(labels, guesses, strict=True)
        for allowed, tag in zip(sentence, tags, strict=True)
        if allowed
    ]
    if not wrong:
        raise InputError("no token has a known tag, so there is nothing to score; give tagged data")
    figures = {"error": 100 * sum(wrong) / len(wrong)}
    seen = {tag for sentence in labels for allowed in sentence for tag in allowed or ()}.union(*guesses)
    if not all(map(_SPAN_TAG.fullmatch, seen)) or not any(tag == "B" or tag[1:2] == "-" for tag in seen):
        return figures
    # One open tag may move a span's end, so only whole sentences count.
    whole = [
        (spans([allowed[0] for allowed in sentence if allowed]), spans(tags))
        for sentence, tags in zip(labels, guesses, strict=True)
        if all(allowed and len(allowed) == 1 for allowed in sentence)
    ]
    if whole:
        right = sum(len(true & found) for true, found in whole)
        n_true, n_found = sum(len(true) for true, _ in whole), sum(len(found) for _, found in whole)
        figures["f1"] = 200 * right / max(n_true + n_found, 1)
        figures["precision"] = 100 * right / max(n_found, 1)
        figures["recall"] = 100 * right / max(n_true, 1)
    return figures


def spans(tags: Sequence[str]) -> set[tuple[int, int, str]]:
    """Each span's first token, last token and type. As in conlleval, a stray ``I-`` starts a span."""
    found = set()
    start, kind = None, ""
    for place, tag in enumerate([*tags, "O"]):
        if start is not None and (tag[0] not in "IEL" or tag[2:] != kind or tags[place - 1][0] not in "BI"):
            found.add((start, place - 1, kind))
            start = None
        if start is None and tag != "O":
            start, kind = place, tag[2:]
    return found
