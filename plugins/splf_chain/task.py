"""The chain task: y gives the tags that are known, and h a tag for every token."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from spl_framework import (
    AnyArray,
    FloatArray,
    Format,
    InputError,
    Reading,
    Results,
    Run,
    Sample,
    StructuredTask,
    View,
    warn,
)
from splf_chain import scores
from splf_chain.batch import ChainBatch, checked_label
from splf_chain.demo import demo
from splf_chain.features import Vocabulary
from splf_chain.formats import output_formats, read_sentences
from splf_chain.options import ChainOptions
from splf_chain.sentences import allowed_tags, as_sentence
from splf_chain.tags import Label, Tags, TagSet

MAX_TAGS = 1000
MAX_WEIGHTS = 2**26


class ChainTask(StructuredTask[Any, Label, Tags]):
    """Tag sequences, and learn from tags that are partly missing.

    x is a `Sentence`, a list of words, or a list with a dict of features for each token. y has a string for each
    token: a tag, alternatives such as ``NOUN|PROPN``, or ``?``.
    """

    Options = ChainOptions
    state_version = 1
    default_solver = "cccp"  # Self-pacing costs several times as much here, and tags no better.

    def __init__(self, options: ChainOptions) -> None:
        self.options = options
        self.vocabulary, self.tags = Vocabulary(), TagSet(["O"])
        self._guessing_w: FloatArray | None = None

    @property
    def n_features(self) -> int:
        return len(self.vocabulary.numbers) * len(self.tags.names) + self.tags.barred.size

    def batch(self, samples: Sequence[Sample]) -> ChainBatch:
        return ChainBatch(samples, self.vocabulary, self.tags)

    def encode(self, x: Any, y: Label, h: Tags) -> AnyArray:
        return self.tags.encode(h)

    def decode(self, x: Any, candidate: AnyArray) -> tuple[Tags, Tags]:
        tags = self.tags.decode(candidate)
        return tags, tags

    def loss(self, x: Any, y: Label, y_pred: Label, h_pred: Tags) -> float:
        """The number of tokens whose tag y rules out."""
        return float(len(y) - self.tags.allowed([y])[np.arange(len(y)), self.tags.encode(h_pred)].sum())

    def initial_latent(self, x: Any, y: Label, rng: np.random.Generator) -> Tags:
        if (tags := self.tags.well_formed(y)) is not None:
            return tags
        return self.tags.decode(self.batch([Sample(x, y)]).completion(self._guessing_w, rng))

    def is_fully_observed(self, x: Any, y: Label) -> bool:
        return all(map(self.tags.numbers.__contains__, y))

    def is_valid(self, x: Any, y: Label, h: Tags) -> bool:
        return len(h) == len(y) and self.tags.well_formed(h) == tuple(h) and not self.loss(x, y, h, h)

    def outputs(self, x: Any) -> Iterator[Tags]:
        return self.tags.completions([None] * len(as_sentence(x).words))

    def latents(self, x: Any, y: Label) -> Iterator[Tags]:
        return self.tags.completions(y)

    def default_C(self, samples: Sequence[Sample]) -> float:
        return max(0.1 * len(samples), 10.0)

    def fit(self, samples: Sequence[Sample]) -> None:
        sentences = [as_sentence(sample.x) for sample in samples]
        labels = [checked_label(sample, len(each.words)) for sample, each in zip(samples, sentences, strict=True)]
        cells = list(chain.from_iterable(labels))
        self.tags = _tag_set(set(cells))
        if repaired := sum(tuple(self.tags.repaired(y)) != tuple(y) for y in labels):
            warn(f"in {repaired:,} sentences a span opens with I-, as in IOB1; it is read as B-, and predicted so")
        unknown = {cell for cell in set(cells) if allowed_tags(cell) is None}
        if unknown and self.tags.barred.any() and "O" not in self.tags.numbers:
            warn("no token is tagged O, so every token will be put in a span; if some lie outside, tag some as O")
        tagged = ~np.fromiter(map(unknown.__contains__, cells), np.bool_, len(cells))
        self.vocabulary = Vocabulary.learn(sentences, tagged, self.options.min_count)
        if self.n_features > MAX_WEIGHTS:
            raise InputError(
                f"{len(self.vocabulary.numbers):,} features and {len(self.tags.names):,} tags make over "
                f"{MAX_WEIGHTS:,} weights; drop rare features with -o min_count={self.options.min_count + 1} or more"
            )
        guesses = self.options.start == "tagger" and not self.is_fully_observed(None, cells)
        self._guessing_w = self.batch(samples).quick_weights() if guesses else None

    def state(self) -> Mapping[str, Any]:
        vocabulary = self.vocabulary
        return {"tags": list(self.tags.names), "attributes": list(vocabulary.numbers), "words": vocabulary.of_words}

    def restore(self, state: Mapping[str, Any], version: int) -> None:
        if not 0 < len(state["tags"]) <= 2 * MAX_TAGS:
            raise ValueError("it has no tags, or too many")
        self.tags = TagSet(list(map(str, state["tags"])))
        self.vocabulary = Vocabulary(map(str, state["attributes"]), bool(state["words"]))

    def read(self, reading: Reading) -> Sequence[Sample]:
        return read_sentences(reading, self.options, self.tags.names if self.vocabulary.numbers else ())

    def repeat_key(self, sample: Sample) -> object:
        """Short sentences, such as "Yes.", recur in any text."""
        sentence = as_sentence(sample.x)
        return "\n".join(sentence.words) if sentence.attributes is None and len(sentence.words) >= 15 else None

    def demo(self, rng: np.random.Generator) -> Sequence[Sample]:
        return demo(rng)

    def sample_strategy(self) -> Any:
        from splf_chain.strategies import small_samples

        return small_samples()

    def metrics(self, results: Results) -> Mapping[str, float]:
        samples = [replace(sample, y=self.tags.repaired(sample.y)) for sample in results.samples]
        return scores.metrics(replace(results, samples=samples))

    def formats(self) -> Sequence[Format]:
        return output_formats(self._marginals, self.options.data_column or self.options.column)

    def token_probabilities(self, w: FloatArray, sentences: Sequence[Any]) -> list[FloatArray]:
        """For a model trained by EM: an array for each sentence, of its tokens by ``tags.names``."""
        return self.batch([Sample(x) for x in sentences]).token_probabilities(w)

    def views(self, run: Run) -> Sequence[View]:
        from splf_chain.views import views

        def predict(samples: Sequence[Sample]) -> list[Tags]:
            paths = self.batch(samples).predict(run.w, np.arange(len(samples))).candidates
            return list(map(self.tags.decode, paths))

        samples = [replace(sample, y=self.tags.repaired(sample.y)) for sample in run.samples]
        return views(replace(run, samples=samples), predict)

    def _marginals(self, results: Results) -> list[FloatArray] | None:
        if not all(prediction.probabilities for prediction in results.predictions):
            return None
        tables = self.token_probabilities(results.w, [sample.x for sample in results.samples])
        pairs = zip(tables, results.predictions, strict=True)
        return [table[np.arange(len(table)), self.tags.encode(prediction.h)] for table, prediction in pairs]


def _tag_set(cells: set[Any]) -> TagSet:
    for cell in cells:
        if cell is not None and not isinstance(cell, str):
            raise InputError(f"the tag {cell!r} is not a string; give each tag as one, with ? for none")
    names = {str(name) for cell in cells for name in allowed_tags(cell) or ()}
    if not names:
        raise InputError("no token has a known tag; tag some, or check which column is read")
    if len(names) > MAX_TAGS:
        raise InputError(f"there are {len(names):,} tags, over the limit of {MAX_TAGS:,}; check which column is read")
    return TagSet.completed(names)
