"""What the detector knows of each word: from its spelling, its document, and the training documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from spl_framework import AnyArray, BoolArray, IntArray
from splf_coref.detection.word_classes import singular, spelling, word_class
from splf_coref.documents import Document
from splf_coref.features import lexicon
from splf_coref.features.attributes import stable_hash

MARGIN = 4
"""Empty slots round a document, so that a feature can look this far from any word."""

COUNTED = ("all", "head", "start", "end", "inside", "noun", "verb", "modifier")
_SHARES = np.array([1e-9, 0.05, 0.15, 0.35, 0.6, 0.85])
_NOUNS = ("person", "place", "group", "vehicle", "abstract", "agent", "plural", "word", "compound")

Labels = Mapping[str, IntArray]


@dataclass(frozen=True)
class Dictionary:
    """How often each word did each thing in `COUNTED`. ``keys`` are the words' hashes, in rising order."""

    keys: IntArray
    counts: IntArray

    @classmethod
    def of(cls, keys: IntArray, counts: AnyArray) -> "Dictionary":
        unique, places = np.unique(keys, return_inverse=True)
        totals = np.stack([np.bincount(places, column, len(unique)) for column in counts.T], axis=1)
        return cls(unique, totals.astype(np.int32))

    def __getitem__(self, keys: IntArray) -> IntArray:
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where((self.keys[places] == keys)[:, None], self.counts[places], 0)


class Words:
    """A document laid out in slots: one for each token, and an empty one between sentences.

    ``heads`` has a row (head, start, end) of tokens for each mention of a training document.
    """

    def __init__(self, document: Document, heads: IntArray | None = None) -> None:
        tokens = document.tokens
        breaks = np.cumsum(np.diff([token.sentence for token in tokens], prepend=tokens[0].sentence) != 0)
        self.slots: IntArray = np.arange(len(tokens)) + breaks + MARGIN
        types: dict[str, int] = {"": 0}
        numbers = np.zeros(self.slots[-1] + 1 + MARGIN, np.int64)
        numbers[self.slots] = [types.setdefault(token.word or "_", len(types)) for token in tokens]
        described = [_describe(word) for word in types]
        self.own = {
            name: np.array([stable_hash(each[name]) for each in described], np.int64)[numbers] for name in described[0]
        }
        self.is_training = heads is not None
        self.counts = self._count(self.slots[heads] if heads is not None else np.empty((0, 3), np.int64))

    def has(self, label: str, *values: object) -> BoolArray:
        return has(self.own[label], *values)

    def _count(self, heads: IntArray) -> IntArray:
        counts = np.zeros((len(self.own["word"]), len(COUNTED)), np.int32)
        counts[:, 0] = 1
        for column, slots in enumerate(heads.T, 1):
            counts[slots, column] = 1
        for head, start, _ in heads.tolist():
            counts[start:head, 4] = 1
        opened = np.roll(self.has("class", "article", "possessive", "adjective", "determiner", "of", "preposition"), 1)
        continued = np.roll(self.has("class", *_NOUNS, "adjective"), -1)
        counts[:, 5] = opened & ~continued
        counts[:, 6] = np.roll(self.has("class", "subject", "auxiliary", "to", "relative"), 1)
        counts[:, 7] = (opened | np.roll(self.has("word", "very", "so", "more", "too"), 1)) & continued
        return counts

    def labels(self, known: Dictionary) -> dict[str, IntArray]:
        """A training document's own mentions are left out of the counts, so that it looks like a new one."""
        own = self.own
        counts, stems = (self._elsewhere(known, own[name]) for name in ("word", "stem"))
        here = Dictionary.of(own["word"], self.counts)[own["word"]]
        anywhere = counts + here
        labels: dict[str, AnyArray] = dict(own)
        for name in ("head", "start", "end", "inside"):
            labels[f"as_{name}"] = _share(counts[:, COUNTED.index(name)], counts[:, 0])
        labels["stem_as_head"] = _share(stems[:, 1], stems[:, 0])
        labels["possible"] = ((counts[:, 0] < 25) | (counts[:, 1] > 0.004 * counts[:, 0])) & ~self.has("class", "edge")
        # A word's commonest use, by the words round it.
        uses = anywhere[:, 5:] + np.array([0.3, 0.2, 0.1])
        use = np.where(anywhere[:, 5:].any(axis=1), 1 + uses.argmax(axis=1), 0)
        labels["use"] = 1 + 2 * use + (uses.max(axis=1) > 0.75 * uses.sum(axis=1))
        labels |= self._names()
        listed, capital = self.has("listed", True), labels["case"] > 2
        named = capital & (~listed | self.has("class", *_NOUNS, "adjective"))
        labels["tag"] = np.where(named, 1 + listed, own["class"] + np.where(listed, 0, use))
        heading = np.where(counts[:, 0] > 0, 1 + np.searchsorted([0.1, 0.5], counts[:, 1] / (counts[:, 0] + 1e-9)), 0)
        labels["kind"] = labels["tag"] + 8 * heading
        nominal = named | (self.has("class", *_NOUNS) & (use <= 1))
        plural = self.has("plural", True)
        labels["last_noun"] = _latest(labels["kind"], nominal & ~plural & ~named & ~self.has("class", "person"))
        labels["last_plural"] = _latest(labels["kind"], nominal & plural)
        labels["since_place"] = _since(self.has("class", "place", "vehicle") & ~plural)
        labels["since_people"] = _since(self.has("class", "person", "group") & plural)
        labels["opener"] = _latest(own["class"], ~nominal & ~self.has("class", "adjective", "hyphen"))
        labels["quoted"] = 1 + np.cumsum(self.has("word", '"')) % 2
        labels["nominal"] = nominal
        labels["verbal"] = self.has("class", "be", "auxiliary", "verb", "speech") | (~listed & ~named & (use == 2))
        return labels

    def _elsewhere(self, known: Dictionary, keys: IntArray) -> IntArray:
        return known[keys] - Dictionary.of(keys, self.counts)[keys] if self.is_training else known[keys]

    def _names(self) -> dict[str, IntArray]:
        """What the document's other uses of a word say: whether it keeps its capital, and what it stands beside."""
        capital = self.has("shape", "Xx", "XX", "X")
        first = np.roll(self.has("class", "edge", "quote", "stop", "pause", "open"), 1)
        signs = [
            capital & ~first,
            self.has("shape", "x"),
            np.roll(self.has("class", "title"), 1),
            np.roll(self.has("class", "speech"), 1) | np.roll(self.has("class", "speech", "owner"), -1),
            np.roll(self.has("word", *lexicon.LOCATIVES, "from"), 1),
            np.roll(self.has("class", "article"), 1),
            np.roll(self.has("class", "be", "auxiliary", "verb", "ed", "relative"), -1),
            ~np.roll(capital | self.has("class", *_NOUNS), -1),
        ]
        seen = Dictionary.of(self.own["word"], np.stack(signs, axis=1))[self.own["word"]] > 0
        # 1: no capital. 2: one that only starts a sentence. 3: one that may. 4 and 5: a name's, if not always.
        case = np.select([~capital, first & seen[:, 1], first & ~seen[:, 0], seen[:, 1]], [1, 2, 3, 4], 5)
        case = np.where(first & self.has("listed", True) & (case == 3), 2, case)
        case = np.where(self.has("first_name", True) & (case == 3), 5, case)
        company = 1 + seen[:, 2:] @ (1 << np.arange(6))
        return {"case": case, "company": np.where(case > 2, company, 0), "habit": company}


def dictionary_of(documents: Sequence[Words]) -> Dictionary:
    keys = [each.own[name] for each in documents for name in ("word", "stem")]
    return Dictionary.of(np.concatenate(keys), np.concatenate([each.counts for each in documents for _ in range(2)]))


def has(labels: IntArray, *values: object) -> BoolArray:
    return np.isin(labels, [stable_hash(value) for value in values])


def _describe(word: str) -> dict[str, object]:
    lower = spelling(word)
    name, listed = word_class(lower) if word else ("edge", True)
    letters = "x" if not word[:1].isupper() else "X" if len(word) == 1 else "XX" if word.isupper() else "Xx"
    return {
        "word": lower,
        "stem": "stem " + singular(lower).rpartition("-")[2],
        "class": name,
        "listed": listed,
        "plural": singular(lower) != lower,
        "shape": letters if word[:1].isalpha() else min(len(word), 5) if word[:1].isdigit() else "mark",
        "ending": lower[-3:],
        "short_ending": lower[-2:],
        "long_ending": singular(lower)[-4:],
        "beginning": lower[:4],
        "first_name": lower in lexicon.FIRST_NAMES,
    }


def _share(part: IntArray, whole: IntArray) -> IntArray:
    """A share in steps, with how much evidence there is for it."""
    return 1 + np.searchsorted(_SHARES, part / np.maximum(whole, 1)) + 8 * np.searchsorted([1, 2, 5], whole, "right")


def _previous(flags: BoolArray) -> IntArray:
    """For each slot, the latest earlier one with the flag, or else slot 0."""
    return np.maximum.accumulate(np.concatenate([[0], np.where(flags, np.arange(len(flags)), 0)[:-1]]))


def _latest(values: IntArray, flags: BoolArray) -> IntArray:
    return values[_previous(flags)]


def _since(flags: BoolArray) -> IntArray:
    return 1 + np.searchsorted([4, 8, 16, 32, 64], np.arange(len(flags)) - _previous(flags))
