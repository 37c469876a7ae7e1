"""Made-up news about people, firms and towns, with a third of its tags hidden."""

import numpy as np

from spl_framework import Sample
from splf_chain.sentences import UNKNOWN, Sentence

_SENTENCES = 300
_HIDDEN_SHARES = (0, 2 / 3)  # Spans are scored on the sentences that keep all their tags.
_SYLLABLES = ("al", "bra", "cor", "den", "el", "far", "gil", "har", "is", "jor", "kel", "lin", "mar", "nor", "os")
_PEOPLE_OR_TOWNS = ("Florence", "Sydney")
_PATTERNS = (
    "PER works for ORG in LOC .",
    "ORG hired PER last year .",
    "PER moved from LOC to LOC .",
    "shares of ORG rose on Monday .",
    "Dr PER met PER near LOC .",
    "the mayor of LOC thanked ORG .",
    "ORG opened an office in LOC , said PER .",
    "we heard about PER .",
    "we heard about LOC .",
    "nothing happened on Friday .",
)


def demo(rng: np.random.Generator) -> list[Sample[Sentence, tuple[str, ...]]]:
    samples = []
    for number in range(1, _SENTENCES + 1):
        words: list[str] = []
        tags: list[str] = []
        for slot in _PATTERNS[rng.integers(len(_PATTERNS))].split():
            name = _name(slot, rng) if slot.isupper() else []
            words += name or [slot]
            tags += [f"{'I' if place else 'B'}-{slot}" for place in range(len(name))] or ["O"]
        hidden = rng.random(len(tags)) < _HIDDEN_SHARES[number % 2]
        labels = tuple(UNKNOWN if is_hidden else tag for tag, is_hidden in zip(tags, hidden, strict=True))
        samples.append(Sample(Sentence(tuple(words)), labels, name=f"sentence {number}"))
    return samples


def _name(kind: str, rng: np.random.Generator) -> list[str]:
    """Some names show their kind, and some leave it to the words round them."""
    if kind != "ORG" and rng.random() < 0.2:
        return [_PEOPLE_OR_TOWNS[rng.integers(len(_PEOPLE_OR_TOWNS))]]
    first, second = ("".join(rng.choice(_SYLLABLES, 2)).title() for _ in range(2))
    forms = {
        "PER": ([first], [first, second], [first, second + "son"]),
        "ORG": ([first], [first, "Bank"], [first, second, "Ltd"]),
        "LOC": ([first], [first + "ville"], ["Port", first]),
    }[kind]
    return forms[rng.integers(len(forms))]
