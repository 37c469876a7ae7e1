"""The report's commonest confusions and hardest sentences."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from spl_framework import Run, Sample, TableView, TaggedText, TaggedToken, View
from splf_chain.sentences import NO_WORD, allowed_tags, as_sentence

_MOST_PREDICTED = 20_000
_CONFUSIONS = 12
_SENTENCES = 12
_MOST_TOKENS = 120

Predict = Callable[[Sequence[Sample]], Sequence[Sequence[str]]]


def views(run: Run, predict: Predict) -> list[View]:
    return [_confusions(run.samples, predict), _hardest(run, predict)]


def _confusions(everything: Sequence[Sample], predict: Predict) -> TableView:
    samples = everything[:: -(-len(everything) // _MOST_PREDICTED)]
    words: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    totals: Counter[str] = Counter()
    for sample, tags in zip(samples, predict(samples), strict=True):
        for word, cell, tag in zip(as_sentence(sample.x).words, sample.y, tags, strict=True):
            if allowed := allowed_tags(cell):
                totals[cell] += 1
                if tag not in allowed:
                    words[cell, tag][word] += 1
    rows = [
        (cell, tag, counts.total(), totals[cell], ", ".join(w for w, _ in counts.most_common(5) if w != NO_WORD))
        for (cell, tag), counts in sorted(words.items(), key=lambda item: -item[1].total())[:_CONFUSIONS]
    ]
    wrong = sum(counts.total() for counts in words.values())
    where = "the training data" if len(samples) == len(everything) else f"{len(samples):,} of the training sentences"
    return TableView(
        "Commonest confusions",
        ("Given tag", "Predicted", "Tokens", "Out of", "Commonest words"),
        rows,
        f"The model disagrees with {wrong:,} of the {totals.total():,} known tags in {where}.",
    )


def _hardest(run: Run, predict: Predict) -> TaggedText:
    rows = np.argsort(-run.losses, kind="stable")[:_SENTENCES].tolist()
    samples = [run.samples[row] for row in rows]
    lines = []
    for row, sample, imputed, predicted in zip(rows, samples, run.latents(rows), predict(samples), strict=True):
        tokens = []
        for word, cell, tag, guess in zip(as_sentence(sample.x).words, sample.y, imputed, predicted, strict=True):
            allowed = allowed_tags(cell) or ()
            tokens.append(TaggedToken(word, tag, len(allowed) != 1, guess if allowed and guess not in allowed else ""))
        heading = f"{sample.name or f'sentence {row + 1}'} · loss {run.losses[row]:.2f}"
        if len(tokens) > _MOST_TOKENS:
            heading += f" · the first {_MOST_TOKENS} of {len(tokens):,} tokens"
        lines.append((heading, tokens[:_MOST_TOKENS]))
    return TaggedText("Hardest sentences", lines, "The training sentences with the highest loss.")
