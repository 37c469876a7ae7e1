"""The model: Φ(x, y, h) is the vector of the bag's row h, in class y's block. A lone row is a bag of one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from spl_framework import ArrayBatch, ClassTask, FloatArray, Format, InputError, Reading, Results, Run, Sample, View
from spl_framework.files import csv_text
from splf_table.bag import Bag, Layout
from splf_table.batch import OneSidedBatch
from splf_table.columns import LABEL_NAMES, listed
from splf_table.demo import inspected_batches
from splf_table.features import Features
from splf_table.grids import frame_grid, read_grid
from splf_table.options import TableOptions
from splf_table.reading import samples_of, warn_of_leaks, warn_of_spellings
from splf_table.views import heaviest_columns, rows_view

MAX_CLASSES = 1000
_BAGS_FOR_GUESS = 2000
_SUSPECT_COLUMNS = 8


class TableTask(ClassTask[Bag]):
    """Classify the rows of a table, or bags of rows by the one row that decides."""

    Options = TableOptions
    features: Features

    def __init__(self, options: TableOptions) -> None:
        self.options = options
        self.positive: str | None = None  # If set, this class alone has a block of w.
        self.guess: FloatArray | None = None

    @property
    def n_features(self) -> int:
        return len(self._weighted) * self.features.length

    @property
    def _weighted(self) -> tuple[str, ...]:
        return self.classes if self.positive is None else (self.positive,)

    def n_latents(self, x: Bag, y: str) -> int:
        return len(x.values) if self.positive in (None, y) else 1

    def is_fully_observed(self, x: Bag, y: str) -> bool:
        return self.n_latents(x, y) == 1

    def joint_feature(self, x: Bag, y: str, h: int) -> FloatArray:
        blocks = np.zeros((len(self._weighted), self.features.length))
        if y in self._weighted:
            blocks[self._weighted.index(y)] = self.features.vectors([Bag(x.sheet, x.values[h, None])])[0]
        return blocks.ravel()

    def batch(self, samples: Sequence[Sample[Bag]]) -> ArrayBatch:
        vectors = self.features.vectors([sample.x for sample in samples])
        counts = np.array([len(sample.x.values) for sample in samples])
        if self.positive is None:
            return ArrayBatch(vectors, counts, self.labels(samples), len(self.classes))
        return OneSidedBatch(vectors, counts, self.labels(samples), self.classes.index(self.positive))

    def initial_latent(self, x: Bag, y: str, rng: np.random.Generator) -> int:
        """The row that a model of the bags' means likes best, with some noise so that restarts differ."""
        if self.guess is None or self.n_latents(x, y) == 1:
            return 0
        scores = self.features.basis(self.features.encoded([x])) @ self.guess[self.classes.index(y)]
        return int(np.argmax(scores + 0.1 * scores.std() * rng.gumbel(size=len(scores))))

    def default_C(self, samples: Sequence[Sample[Bag, str]]) -> float:
        # A kernel's vectors spread over many more directions than a row's own.
        return (300 if self.options.kernel == "rbf" else 100) * len(samples) ** 0.5

    def fit(self, samples: Sequence[Sample[Bag, str]]) -> None:
        if not all(isinstance(sample.x, Bag) for sample in samples):
            raise InputError("this task's samples come from read_samples or from its method from_frame; use one")
        super().fit(samples)
        if len(self.classes) > min(MAX_CLASSES, max(len(samples) / 2, 20)):
            raise InputError(
                f"the label has {len(self.classes):,} values in {len(samples):,} samples ({listed(self.classes)}); "
                f"give a column of up to {MAX_CLASSES:,} classes that recur, and cut a quantity into ranges first"
            )
        self.features = Features.fitted([sample.x for sample in samples], self.options)
        has_bags = any(len(sample.x.values) > 1 for sample in samples)
        self.positive = self._positive(has_bags)
        self.guess = self._fit_means(samples) if has_bags else None

    def _positive(self, has_bags: bool) -> str | None:
        if (given := self.options.positive) and (len(self.classes) != 2 or given not in self.classes):
            raise InputError(f"positive={given} is not one of two classes ({listed(self.classes)}); check it")
        # For lone rows a second block would only mirror the first.
        return given or (self.classes[1] if len(self.classes) == 2 and not has_bags else None)

    def _fit_means(self, samples: Sequence[Sample[Bag, str]]) -> FloatArray:
        """Ridge regression of each class on the mean vector of each bag."""
        drawn = [samples[row] for row in np.random.default_rng(0).permutation(len(samples))[:_BAGS_FOR_GUESS]]
        basis = self.features.basis
        means = self.features.whitened(np.array([basis(self.features.encoded([s.x])).mean(axis=0) for s in drawn]))
        means -= means.mean(axis=0)
        targets = np.eye(len(self.classes))[self.labels(drawn)]
        gram = means @ means.T
        gram += (np.trace(gram) / len(gram) or 1.0) * np.eye(len(gram))
        weights = np.linalg.solve(gram, targets - targets.mean(axis=0)).T @ means
        return weights if self.features.whitening is None else weights @ self.features.whitening.T

    def state(self) -> Mapping[str, Any]:
        return {**super().state(), "features": self.features.state(), "positive": self.positive, "guess": self.guess}

    def restore(self, state: Mapping[str, Any], version: int) -> None:
        super().restore(state, version)
        self.features = Features.restored(state["features"])
        self.positive, self.guess = state["positive"], state["guess"]

    def read(self, reading: Reading) -> Sequence[Sample[Bag]]:
        options, layout = self.options, self._layout(reading.purpose)
        samples: list[Sample[Bag]] = []
        for source in reading.sources:
            wanted = [*([options.label] if options.label else LABEL_NAMES[:3]), options.bag, options.id]
            wanted += [layout.label, layout.bag, *layout.features] if layout else []
            grid = read_grid(source.path, wanted, options.header, layout)
            prefix = f"{source.path} " if len(reading.sources) > 1 else ""
            samples += samples_of(grid, options, layout, reading.purpose != "predict", source.label, prefix)
            layout = samples[0].x.sheet.layout
        return self._checked(samples, reading.purpose)

    def from_frame(self, frame: Any, purpose: Literal["train", "evaluate", "predict"] = "train") -> list[Sample[Bag]]:
        """The samples of a data frame or a dictionary of columns. To evaluate or predict, call it on ``model.task``."""
        samples = samples_of(frame_grid(frame), self.options, self._layout(purpose), purpose != "predict")
        return self._checked(samples, purpose)

    def _layout(self, purpose: str) -> Layout | None:
        return self.features.layout if self.classes and purpose != "train" else None

    def _checked(self, samples: list[Sample[Bag]], purpose: str) -> list[Sample[Bag]]:
        if purpose == "train":
            warn_of_leaks(samples)
            warn_of_spellings(samples)
        elif self.classes:
            self.features.warn_of_new_values([sample.x for sample in samples], self.options.max_values)
        return samples

    def demo(self, rng: np.random.Generator) -> Sequence[Sample[Bag, str]]:
        options = TableOptions(bag="batch", id="part")
        return samples_of(frame_grid(inspected_batches(rng)), options, None, labelled=True)

    def repeat_key(self, sample: Sample[Bag, str]) -> object:
        """Equal rows are normal in a table. A copy has the same id or bag name too."""
        x = sample.x
        if not x.row_names:
            return None
        if not (levels := x.sheet.levels):
            return hash((sample.name, x.values.tobytes()))
        texts = tuple(values[int(code)] for place, values in levels.items() for code in x.values[:, place])
        return hash((sample.name, texts, np.delete(x.values, list(levels), axis=1).tobytes()))

    def formats(self) -> Sequence[Format]:
        about = "A table of name, class, score and, for bags, the deciding row."
        return [Format("csv", about, lambda results: csv_text(self._records(results)), (".csv",))]

    def _records(self, results: Results[Bag, str, int]) -> Iterator[dict[str, Any]]:
        has_bags = bool(self.features.layout.bag or self.options.bag)
        for start in range(0, len(results.samples), self.batch_size):
            samples = results.samples[start : start + self.batch_size]
            best = self.batch(samples).best_latents(results.w, np.arange(len(samples)))
            for row, sample in enumerate(samples):
                guess = results.predictions[start + row]
                # A class without weights always scores 0, so the other's best row says more, even where it lost.
                number = self.classes.index(self.positive or guess.y)
                yield {
                    "name": sample.name or start + row + 1,
                    "class": guess.y,
                    "score": best.scores[row, number],
                    **({"row": sample.x.row_names[best.latents[row, number]]} if has_bags else {}),
                    **{f"p_{name}": probability for name, probability in guess.probabilities or ()},
                }

    def views(self, run: Run) -> Sequence[View]:
        weights = run.w.reshape(len(self._weighted), -1)
        return [heaviest_columns(self.features, weights, self._weighted, [sample.x for sample in run.samples])]

    def sample_views(self, run: Run, captions: Sequence[str]) -> Sequence[View]:
        bags, weights = [sample.x for sample in run.samples], run.w.reshape(len(self._weighted), -1)
        heaviest = [str(row[0]) for row in heaviest_columns(self.features, weights, self._weighted, bags).rows]
        columns = list(dict.fromkeys([*heaviest, *self.features.layout.features]))[:_SUSPECT_COLUMNS]
        return [rows_view(columns, list(zip(captions, bags, run.latents(range(len(bags))), strict=True)))]
