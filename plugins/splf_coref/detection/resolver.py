"""From a document's words to its entities: the detector and its linker, trained and saved together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spl_framework import FloatArray, InputError, IntArray
from splf_coref.detection import detector, linker
from splf_coref.detection.detector import Detector, train_detector
from splf_coref.detection.linker import Found, train_linker
from splf_coref.detection.words import COUNTED, Dictionary
from splf_coref.documents import Document, Mention, Resolved, Token
from splf_coref.encoder.components import Encoder


@dataclass(frozen=True)
class Resolver:
    detector: Detector
    linker: FloatArray

    @classmethod
    def train(cls, keys: Sequence[Resolved], wrong_link_cost: float, encoder: Encoder | None) -> "Resolver":
        """The linker learns from what the detector finds out of sample, mistakes included."""
        trained, candidates = train_detector([key.document for key in keys], encoder)
        pairs = [(key, each) for key, each in zip(keys, candidates, strict=True) if len(each.spans)]
        found = [Found(_words_only(key.document), each) for key, each in pairs]
        w = train_linker(found, [key for key, _ in pairs], wrong_link_cost, encoder)
        return cls(trained, w.astype(np.float32).astype(np.float64))

    def resolve(self, document: Document) -> Resolved:
        words = _words_only(document)
        mentions: list[Mention] = []
        entities: IntArray = np.empty(0, np.int32)
        if words.tokens and len((candidates := self.detector.find(words)).spans):
            mentions, entities = Found(words, candidates).link(self.linker, self.detector.encoder)
        return Resolved(replace(document, mentions=mentions, stated_heads={}, marked=True, found=True), entities)

    def state(self) -> dict[str, Any]:
        return {
            "words": self.detector.dictionary.keys,
            "counts": self.detector.dictionary.counts,
            "detector": self.detector.weights.astype(np.float32),
            "linker": self.linker.astype(np.float32),
        }

    @classmethod
    def restore(cls, state: Mapping[str, Any], encoder: Encoder | None) -> "Resolver":
        size = max(np.size(state["words"]), 1)
        shapes = {
            "words": (size,),
            "counts": (size, len(COUNTED)),
            "detector": (3, detector.columns(encoder is not None)),
            "linker": (linker.columns(encoder is not None),),
        }
        if any(np.shape(state[name]) != shape or not np.isfinite(state[name]).all() for name, shape in shapes.items()):
            raise InputError("the model's detector of mentions is damaged; train it again")
        dictionary = Dictionary(state["words"].astype(np.int64), state["counts"].astype(np.int32))
        return cls(
            Detector(dictionary, state["detector"].astype(np.float64), encoder), state["linker"].astype(np.float64)
        )


def _words_only(document: Document) -> Document:
    """Without the tags, parses and speakers that raw text lacks."""
    return Document(document.name, [Token(token.word, token.sentence) for token in document.tokens], [], "text")
