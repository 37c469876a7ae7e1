"""What the two models share: reading, scoring, writing and drawing whole documents."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from spl_framework import Format, InputError, IntArray, MarkedText, Preset, Reading, Results, Run, Sample, Span, View
from spl_framework.pretrained import Pretrained
from splf_coref.demo import demo_lines
from splf_coref.documents import Document, Record, Resolved, per_document
from splf_coref.encoder.terms import LINK_COLUMNS
from splf_coref.encoder.vectors import encode
from splf_coref.features.attributes import stable_hash
from splf_coref.formats import page, resolved
from splf_coref.formats.corpus import Clustered, mention_table, read_corpus, read_records, write_corpus
from splf_coref.formats.pairs import MAX_FEATURE_INDEX
from splf_coref.formats.text import as_raw, with_source
from splf_coref.graphs import components, parents
from splf_coref.matching import score_documents
from splf_coref.options import Options
from splf_coref.tokens import Habits

X = TypeVar("X")
H = TypeVar("H")

_DRAWN_DOCUMENTS = 3
_DRAWN_TOKENS = 1200


@per_document
def _text_hash(document: Document) -> int:
    if document.pairs is None:
        return hash(tuple(token.word for token in document.tokens))
    return hash((document.pairs.features.indices.tobytes(), document.pairs.features.data.tobytes()))


class CorpusTask(ABC, Generic[X, H]):
    presets: ClassVar[Mapping[str, Preset]] = {"paper": Preset({"model": "forest", "loss": "pairwise"}, C=1.0)}
    Options = Options
    state_version = 2
    max_mentions: ClassVar[int]
    hash_bits: ClassVar[int]
    pretrained: Pretrained | None = None

    def __init__(self, options: Any) -> None:
        self.options = options
        self.given_features = 0  # The number of features in the training files; 0 if they were text.
        self.habits = Habits()
        self._fitted = False

    @abstractmethod
    def samples_of(self, record: Record, group: str) -> Iterable[Sample[X]]: ...

    @abstractmethod
    def document_of(self, x: X) -> Document: ...

    @abstractmethod
    def edges_of(self, x: X, h: H) -> IntArray:
        """The links of a latent value, as rows of (later, earlier)."""

    @abstractmethod
    def true_edges(self, x: X, y: IntArray) -> IntArray:
        """Links that join what y says belongs together."""

    @property
    def n_features(self) -> int:
        return self.given_features or 2**self.hash_bits + (LINK_COLUMNS if self.options.encoder else 0)

    def check_kind(self, document: Document, path: Path | None = None) -> None:
        if (document.pairs is not None) != bool(self.given_features):
            trained, given = ("pair features", "text") if self.given_features else ("text", "pair features")
            raise InputError(
                f"the model was trained on {trained}, but document {document.name} is {given}; give {trained}", path
            )

    def read(self, reading: Reading) -> list[Sample[X]]:
        find = "predicted" in (self.options.mentions, self.options.tokens) and reading.purpose != "train"
        records = read_corpus(reading, self.max_mentions, self.options.span_ends, find, self.habits)
        if find and self.options.tokens == "predicted":
            return self._recut_samples(records, reading.sources[0].path)
        if find or not all(record.document.marked for record in records):
            return self.raw_samples(records, reading.sources[0].path)
        if reading.purpose == "train":
            _check_learnable([each.entities for each in records if each.entities is not None], reading.sources[0].path)
        elif self._fitted:
            # Test data of the wrong kind is refused now, and not after the training.
            self.check_kind(records[0].document, reading.sources[0].path)
        self.run_encoder([record.document for record in records])
        return self._samples(records)

    def run_encoder(self, documents: Sequence[Document]) -> None:
        """Pin the encoder, if there is one, and fill its cache in one go and before any worker needs it."""
        if self.options.encoder is None:
            return
        if self.options.model == "forest" or any(each.pairs is not None for each in documents):
            raise InputError("an encoder needs the antecedent model, and text in place of pair features; leave it out")
        self.pretrained = self.pretrained or Pretrained.find(self.options.encoder)
        encode(self.pretrained, documents)

    def raw_samples(self, records: Sequence[Record], path: Path | None = None) -> list[Sample[X]]:
        """A sample for each document, whose mentions are to be found. Its prediction's y is a `Resolved`."""
        raise InputError(
            "this model links marked mentions only; to have it find them, train it again on text, "
            "with the default options model=antecedent and detector=true",
            path,
        )

    def _recut_samples(self, records: Sequence[Record], path: Path) -> list[Sample[X]]:
        """Only the documents' text reaches the model. Their keys keep their own tokens."""
        keys = [record._replace(document=with_source(record.document)) for record in records]
        samples = self.raw_samples([as_raw(key.document, self.habits) for key in keys], path)
        answers = [None if entities is None else Resolved(document, entities) for document, entities, _ in keys]
        return [replace(sample, y=answer) for sample, answer in zip(samples, answers, strict=True)]

    def demo(self, rng: np.random.Generator) -> list[Sample[X]]:
        return self._samples(read_records(demo_lines(rng), Path("demo")))

    def _samples(self, records: Iterable[Record]) -> list[Sample[X]]:
        # Files may reuse a name, so the group also depends on the words.
        return [
            sample
            for record in records
            for words in [stable_hash([token.word for token in record.document.tokens])]
            for sample in self.samples_of(record, f"{record.document.name} {words:08x}")
        ]

    def repeat_key(self, sample: Sample[X]) -> object:
        """A copy may have another name, format or annotation."""
        return _text_hash(self.document_of(sample.x))

    def sample_strategy(self) -> Any:
        """A Hypothesis strategy of labelled samples that are small enough for brute force."""
        from hypothesis import strategies

        from splf_coref.strategies import small_records

        records = small_records(self.given_features)
        return records.flatmap(lambda record: strategies.sampled_from(self._samples([record])[::-1]))

    def fit(self, samples: Sequence[Sample[X]]) -> None:
        documents = {self.document_of(sample.x) for sample in samples}
        self.given_features = max((each.pairs.features.shape[1] for each in documents if each.pairs), default=0)
        self.run_encoder(list(documents))
        self.habits = Habits.of(document.tokens for document in documents)
        self._fitted = True

    def state(self) -> dict[str, Any]:
        encoder = {"encoder": asdict(self.pretrained)} if self.pretrained else {}
        return {"given_features": self.given_features, "habits": self.habits.names(), **encoder}

    def restore(self, state: Mapping[str, Any], version: int) -> None:
        count = state.get("given_features")
        if not isinstance(count, int) or not 0 <= count <= MAX_FEATURE_INDEX:
            raise InputError("the model's count of features is damaged; train it again")
        self.given_features, self._fitted = count, True
        self.habits = Habits.restored(state.get("habits", []))
        self.pretrained = Pretrained(**state["encoder"]) if "encoder" in state else None

    def metrics(self, results: Results[X, IntArray, H]) -> dict[str, float]:
        return score_documents(zip(self._truth(results), self._predicted(results), strict=True))

    def formats(self) -> list[Format]:
        def corpus(name: str | None) -> Any:
            return functools.partial(self._write, name)

        def shown(write: Any) -> Any:
            return lambda results: write(self._predicted(results))

        return [
            Format("input", "The input's own format, with the predicted entities.", corpus(None)),
            Format("conll", "CoNLL-2012 columns, for the reference scorer.", corpus("conll"), (".conll",)),
            Format("conllu", "CoNLL-U with Entity=, as in CorefUD.", corpus("conllu"), (".conllu",)),
            Format("jsonlines", "One JSON object a document.", corpus("jsonlines"), (".jsonlines", ".jsonl")),
            Format("csv", "A row for each mention.", shown(mention_table), (".csv",)),
            Format("resolved", "The text with its pronouns replaced by names.", shown(resolved.write)),
            Format("html", "The text with its chains coloured, and its characters.", shown(page.write), (".html",)),
        ]

    def _write(self, format: str | None, results: Results[X, IntArray, H]) -> str:
        return write_corpus(self._predicted(results), format)

    def _truth(self, results: Results[X, Any, H]) -> Clustered:
        if isinstance(results.samples[0].y, Resolved):
            return [sample.y for sample in results.samples]
        return self._clustered((sample.x, self.true_edges(sample.x, sample.y)) for sample in results.samples)

    def _predicted(self, results: Results[X, Any, H]) -> Clustered:
        if isinstance(results.predictions[0].y, Resolved):
            return [prediction.y for prediction in results.predictions]
        pairs = zip(results.samples, results.predictions, strict=True)
        return self._clustered((sample.x, self.edges_of(sample.x, prediction.h)) for sample, prediction in pairs)

    def _clustered(self, links: Iterable[tuple[X, IntArray]]) -> Clustered:
        edges: dict[Document, list[IntArray]] = {}
        for x, own in links:
            edges.setdefault(self.document_of(x), []).append(own)
        return [(each, components(len(each.mentions), *np.concatenate(own).T)) for each, own in edges.items()]

    def views(self, run: Run) -> list[View]:
        rows: dict[Document, list[int]] = {}
        for row, sample in enumerate(run.samples):
            rows.setdefault(self.document_of(sample.x), []).append(row)
        views: list[View] = []
        for document, own in list(rows.items())[:_DRAWN_DOCUMENTS]:
            latents = zip(own, run.latents(own), strict=True)
            views.append(_marked(document, np.concatenate([self.edges_of(run.samples[r].x, h) for r, h in latents])))
        return views


def _check_learnable(clusterings: Sequence[IntArray], path: Path) -> None:
    if all((entities == np.arange(len(entities))).all() for entities in clusterings):
        raise InputError(
            "every mention is an entity of its own, so there is no link to learn from; "
            "give coreferent mentions the same id",
            path,
        )
    if not any(entities.any() for entities in clusterings):
        raise InputError(
            "every document has one entity only, so there is no wrong link to learn from; "
            "give different entities different ids, or their pairs the label -1",
            path,
        )


def _marked(document: Document, edges: IntArray) -> MarkedText:
    count, shown = len(document.mentions), min(len(document.tokens), _DRAWN_TOKENS)
    groups = np.unique(components(count, *edges.T), return_inverse=True)[1].tolist()
    visible = [mention for mention in document.mentions if mention.start < shown]
    spans = [
        Span(
            mention.start,
            min(mention.end, shown - 1),
            group,
            None if parent is None or parent >= len(visible) else parent,
        )
        for mention, group, parent in zip(visible, groups, parents(count, edges), strict=False)
    ]
    caption = "Each colour is an entity. The links are the latent forest that the model imputes for the true entities."
    if shown < len(document.tokens):
        caption += f" These are the first {shown:,} of {len(document.tokens):,} tokens."
    return MarkedText(
        f"Entities and forest: {document.name}", [t.word for t in document.tokens[:shown]], spans, caption
    )
