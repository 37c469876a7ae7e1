"""The default model: each mention is a sample, and chooses one earlier mention or none.

x is a `MentionAt`. y is an array of the earlier mentions of its entity; a prediction holds only the one chosen.
h is the antecedent, or NEW. The loss is the forest's, split by mention: 1 for a missing right link, and r for a
wrong link.

A document of raw text is one sample, which a `Resolver` answers with weights of its own.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spl_framework import (
    AnyArray,
    BoolArray,
    Choices,
    FloatArray,
    InputError,
    IntArray,
    Run,
    Sample,
    Scan,
    TableView,
    View,
    warn,
)
from splf_coref.choices import Menus
from splf_coref.corpus_task import CorpusTask
from splf_coref.detection.resolver import Resolver
from splf_coref.documents import MAX_MENTIONS, Document, Record, Resolved, members
from splf_coref.encoder.components import Encoder
from splf_coref.encoder.terms import LINK_PULL, Links, with_links
from splf_coref.features import templates
from splf_coref.features.links import NEW, Rows, candidates, given_rows, hashed_rows, offsets, stacked

_WHOLE = -1
_CONTEXT = 6  # Tokens on each side.
_ONLY_ROW, _NONE = np.zeros(1, np.int64), np.zeros(0, np.int64)


class MentionAt(NamedTuple):
    document: Document
    mention: int


class MentionKind(IntEnum):
    """Equal to whether the mention has an antecedent, and named in reports."""

    FIRST, LATER = 0, 1

    def __str__(self) -> str:
        return f"{self.name.lower()} mention"


class AntecedentTask(CorpusTask[MentionAt, int]):
    """Coreference, with a latent antecedent for each mention."""

    max_mentions = MAX_MENTIONS
    hash_bits = 18
    batch_size = 2048
    # Class attributes, since pickles of earlier releases lack them.
    _resolver: Resolver | None = None
    _keys: Sequence[Resolved] = ()
    encoder: Encoder | None = None

    def fit(self, samples: Sequence[Sample[MentionAt]]) -> None:
        super().fit(samples)
        self._resolver, self._keys = None, ()
        if self.pretrained:
            self.encoder = Encoder.fit(self.pretrained, list(dict.fromkeys(sample.x.document for sample in samples)))
        if self.options.detector and not self.given_features:
            marked = [sample for sample in samples if sample.weight and sample.x.mention != _WHOLE]
            links = ((sample.x, self.true_edges(sample.x, sample.y)) for sample in marked)
            self._keys = [Resolved(*each) for each in self._clustered(links)]

    def resolver(self) -> Resolver | None:
        """It is trained on first use, so a run that neither saves its model nor reads raw text never pays for it."""
        if self._keys:
            self._resolver, self._keys = Resolver.train(self._keys, self.options.wrong_link_cost, self.encoder), ()
        return self._resolver

    def state(self) -> dict[str, Any]:
        try:
            resolver = self.resolver()
        except KeyboardInterrupt:
            resolver = None
            warn("the detector's training was interrupted, so the saved model links marked mentions only")
        components = {"components": self.encoder.state()} if self.encoder else {}
        return super().state() | components | ({"resolver": resolver.state()} if resolver else {})

    def restore(self, state: Mapping[str, Any], version: int) -> None:
        super().restore(state, version)
        self.encoder = Encoder.restore(self.pretrained, state["components"]) if self.pretrained else None
        self._resolver = Resolver.restore(state["resolver"], self.encoder) if "resolver" in state else None
        self._keys = ()

    def raw_samples(self, records: Sequence[Record], path: Path | None = None) -> list[Sample[MentionAt]]:
        if self._fitted and not (self._keys or self._resolver):
            return super().raw_samples(records, path)
        for record in records:
            self.check_kind(record.document, path)
        self.run_encoder([record.document for record in records])
        return [
            Sample(MentionAt(each, _WHOLE), None if key is None else Resolved(each, key), name=each.name, group=each)
            for each, key, _ in records
        ]

    def samples_of(self, record: Record, group: str) -> Iterator[Sample[MentionAt]]:
        document = record.document
        earlier: dict[int, IntArray] = {}
        for entity in map(np.array, [] if record.entities is None else members(record.entities)):
            earlier.update((mention, entity[:rank]) for rank, mention in enumerate(entity.tolist()))
        for index, mention in enumerate(document.mentions):
            name = f"{document.name}, token {mention.start}: {document.text(index)[:60]}"
            yield Sample(MentionAt(document, index), earlier.get(index), name=name, group=group)

    def document_of(self, x: MentionAt) -> Document:
        return x.document

    def repeat_key(self, sample: Sample[MentionAt]) -> object:
        return super().repeat_key(sample), sample.x.mention

    def edges_of(self, x: MentionAt, h: int) -> IntArray:
        return np.array([] if h == NEW else [x.mention, h], np.int32).reshape(-1, 2)

    def true_edges(self, x: MentionAt, y: IntArray) -> IntArray:
        return self.edges_of(x, y[-1] if len(y) else NEW)

    def default_C(self, samples: Sequence[Sample[MentionAt]]) -> float:
        """C multiplies the mean slack, so it grows with the data to keep each mention's pull the same."""
        return max(0.05 * len(samples) * (LINK_PULL if self.options.encoder else 1), 100.0)

    def link_rows(self, document: Document, later: IntArray, earlier: IntArray) -> Rows:
        self.check_kind(document)
        if self.given_features:
            return given_rows(document, later, earlier, self.given_features)
        new = earlier == NEW
        starting = hashed_rows(document, later[new], later[new], templates.NEW, self.hash_bits)
        linking = hashed_rows(document, later[~new], earlier[~new], templates.LINK, self.hash_bits)
        return stacked([starting, linking]).take(np.argsort(np.argsort(~new, kind="stable")))

    def menus(self, starts: IntArray, parts: Sequence[Links], losses: FloatArray) -> Menus:
        rows = stacked([self.link_rows(*part) for part in parts])
        return with_links(Menus(starts, rows, self.given_features or 2**self.hash_bits, losses), self.encoder, parts)

    def joint_feature(self, x: MentionAt, y: IntArray, h: int) -> Any:
        menus = self.menus(np.arange(2), [(x.document, np.array([x.mention]), np.array([h]))], np.empty(0))
        return menus.features(_ONLY_ROW, _ONLY_ROW)

    def latent_inference(self, w: FloatArray, x: MentionAt, y: IntArray) -> int:
        return int(self.batch([Sample(x, y)]).scan(w, _ONLY_ROW).truth.codes[0]) + NEW

    def loss_augmented_inference(self, w: FloatArray, x: MentionAt, y: IntArray) -> tuple[IntArray, int]:
        scan = self.batch([Sample(x, y)]).scan(w, _ONLY_ROW)
        violated = scan.rival_scores[0, 0] + scan.rival_losses[0, 0] > scan.truth.scores[0]
        return self.decode(x, scan.rival_codes[0, 0] if violated else scan.truth.codes[0])

    def rival_inference(self, w: FloatArray, x: MentionAt, y: IntArray) -> tuple[IntArray, int] | None:
        scan = self.batch([Sample(x, y)]).scan(w, _ONLY_ROW)
        return self.decode(x, scan.rival_codes[0, 0]) if scan.rival_scores[0, 0] > -np.inf else None

    def predict(self, w: FloatArray, x: MentionAt) -> tuple[IntArray, int]:
        return self.decode(x, self.batch([Sample(x)]).predict(w, _ONLY_ROW).codes[0])

    def loss(self, x: MentionAt, y: IntArray, y_pred: IntArray, h_pred: int) -> float:
        right = _right(x, y)
        if h_pred in _candidates(x)[right]:
            return 0.0
        return float(not right[0]) + self.options.wrong_link_cost * (h_pred != NEW)

    def initial_latent(self, x: MentionAt, y: IntArray, rng: np.random.Generator) -> int:
        return int(_candidates(x)[_right(x, y)][-1])

    def outputs(self, x: MentionAt) -> Iterator[IntArray]:
        return (self.decode(x, antecedent - NEW)[0] for antecedent in _candidates(x))

    def latents(self, x: MentionAt, y: IntArray) -> Iterator[int]:
        yield from _candidates(x)[_right(x, y)].tolist()

    def is_valid(self, x: MentionAt, y: IntArray, h: int) -> bool:
        return h in self.latents(x, y)

    def stratum(self, x: MentionAt, y: IntArray) -> MentionKind:
        return MentionKind(len(y) > 0)

    def encode(self, x: MentionAt, y: IntArray, h: int) -> int:
        return h - NEW

    def decode(self, x: MentionAt, code: int) -> tuple[Any, int]:
        if x.mention == _WHOLE and (resolver := self.resolver()):
            return resolver.resolve(x.document), NEW
        antecedent = int(code) + NEW
        return np.array([] if antecedent == NEW else [antecedent], np.int64), antecedent

    def batch(self, samples: Sequence[Sample[MentionAt]]) -> Any:
        raw = [sample.x.mention == _WHOLE for sample in samples]
        if any(raw) and not all(raw):
            raise InputError("the samples mix raw text with marked mentions; give one kind at a time")
        if any(raw) and not (self._keys or self._resolver):
            super().raw_samples([])
        return _WholeDocuments() if any(raw) else AntecedentBatch(self, samples)

    def sample_views(self, run: Run, captions: Sequence[str]) -> Sequence[View]:
        """`views` would draw entities, which a few mentions of a document do not make up."""
        rows = []
        for sample, given in zip(run.samples, run.latents(range(len(run.samples))), strict=True):
            document, mention = sample.x
            links = (mention, given, self.predict(run.w, sample.x)[1])
            rows.append([sample.name, *(_in_context(document, each) for each in links)])
        header = ["Sample", "Mention", "Its best link within its entity", "The model's link"]
        caption = "A mention has no link if it is its entity's first, or if the earlier ones are out of reach."
        return [TableView("The suspects' links", header, rows, caption)]


def _in_context(document: Document, index: int) -> str:
    if index == NEW:
        return "none"
    start, stop = document.mentions[index].start, document.mentions[index].end + 1
    before, after = document.tokens[max(start - _CONTEXT, 0) : start], document.tokens[stop : stop + _CONTEXT]
    return " ".join([*(token.word for token in before), f"[{document.text(index)}]", *(token.word for token in after)])


def _candidates(x: MentionAt) -> IntArray:
    return candidates(x.document)[x.mention]


def _right(x: MentionAt, y: IntArray | None) -> BoolArray:
    """Which candidates y allows. If it allows no antecedent within reach, the best that can be done is NEW."""
    options = _candidates(x)
    if y is None or not len(y):
        return options == NEW
    right: BoolArray = y.take(y.searchsorted(options), mode="clip") == options
    right[0] = not np.count_nonzero(right)
    return right


class AntecedentBatch:
    """A run of mentions, with a row of features for each of their candidates."""

    def __init__(self, task: AntecedentTask, samples: Sequence[Sample[MentionAt]]) -> None:
        parts, counts = [], list[int]()
        for document, run in itertools.groupby((sample.x for sample in samples), key=task.document_of):
            mentions = [x.mention for x in run]
            options = list(map(candidates(document).__getitem__, mentions))
            counts += map(len, options)
            parts.append((document, np.repeat(mentions, counts[-len(mentions) :]), np.concatenate(options)))
        starts = offsets(counts)
        self._firsts = starts[:-1]
        self._codes = np.concatenate([earlier for _, _, earlier in parts]) - NEW
        self._keys = np.repeat(np.arange(len(samples)) << 32, counts) + self._codes
        answers = [_NONE if sample.y is None else sample.y for sample in samples]
        allowed = np.repeat(np.arange(len(samples)) << 32, list(map(len, answers))) + np.concatenate(answers) - NEW
        places = self._keys.searchsorted(allowed).clip(max=len(self._keys) - 1)
        right = np.zeros(len(self._keys), np.bool_)
        right[places[self._keys[places] == allowed]] = True
        right[self._firsts] = ~np.logical_or.reduceat(right, self._firsts)  # As in `_right`.
        missed = np.repeat(~right[self._firsts], counts)
        losses = np.where(right, 0.0, missed + task.options.wrong_link_cost * (self._codes > 0))
        self._menus = task.menus(starts, parts, losses)

    def _coded(self, rows: IntArray, places: Choices) -> Choices:
        return Choices(self._codes[self._firsts[rows] + places.codes], places.scores)

    def scan(self, w: FloatArray, rows: IntArray) -> Scan:
        scan = self._menus.scan(w, rows)
        rivals = self._codes[self._firsts[rows, None] + scan.rival_codes]
        return Scan(self._coded(rows, scan.truth), rivals, scan.rival_scores, scan.rival_losses)

    def predict(self, w: FloatArray, rows: IntArray) -> Choices:
        return self._coded(rows, self._menus.predict(w, rows))

    def features(self, rows: IntArray, codes: AnyArray) -> Any:
        links = np.searchsorted(self._keys, (rows.astype(np.int64) << 32) + codes.astype(np.int64))
        return self._menus.features(rows, links - self._firsts[rows])


class _WholeDocuments:
    """The batch for raw text, which w has no part in. The resolver's work is done in ``decode``."""

    def predict(self, w: FloatArray, rows: IntArray) -> Choices:
        return Choices(np.zeros(len(rows), np.int64), np.zeros(len(rows)))

    def scan(self, w: FloatArray, rows: IntArray) -> Scan:
        raise InputError("training needs marked mentions; read the data with the purpose 'train'")
