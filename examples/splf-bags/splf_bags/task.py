"""The model: Φ(x, y, h) is the bag's row h, standardised, and a 1, in class y's block."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from spl_framework import ArrayBatch, ClassTask, FloatArray, Reading, Sample
from splf_bags.bag import Bag
from splf_bags.demo import generated_bags
from splf_bags.options import BagsOptions
from splf_bags.reading import read_bags


class BagsTask(ClassTask[Bag]):
    """Classify bags of rows, each by the one row that best shows its class."""

    Options = BagsOptions

    def __init__(self, options: BagsOptions) -> None:
        self.options = options
        self.columns: tuple[str, ...] = ()

    @property
    def n_features(self) -> int:
        return len(self.classes) * (len(self.columns) + 1)

    def n_latents(self, x: Bag, y: str) -> int:
        return len(x.values)

    def joint_feature(self, x: Bag, y: str, h: int) -> FloatArray:
        blocks = np.zeros((len(self.classes), len(self.columns) + 1))
        blocks[self.classes.index(y)] = self._vectors([x])[h]
        return blocks.ravel()

    def batch(self, samples: Sequence[Sample[Bag]]) -> ArrayBatch:
        bags = [sample.x for sample in samples]
        counts = np.array([len(bag.values) for bag in bags])
        return ArrayBatch(self._vectors(bags), counts, self.labels(samples), len(self.classes))

    def _vectors(self, bags: Sequence[Bag]) -> FloatArray:
        rows = np.vstack([bag.select(self.columns) for bag in bags])
        return np.column_stack([(rows - self.mean) / self.scale, np.ones(len(rows))])

    def initial_latent(self, x: Bag, y: str, rng: np.random.Generator) -> int:
        """A witness tends to be an unusual row, so rows far from the mean are drawn more often."""
        odds = (self._vectors([x]) ** 2).sum(axis=1) ** 2
        return int(rng.choice(len(odds), p=odds / odds.sum()))

    def fit(self, samples: Sequence[Sample[Bag, str]]) -> None:
        super().fit(samples)
        self.columns = samples[0].x.columns
        rows = np.vstack([sample.x.select(self.columns) for sample in samples])
        self.mean, self.scale = np.zeros(len(self.columns)), np.ones(len(self.columns))
        if self.options.standardise:
            self.mean = rows.mean(axis=0)
            self.scale = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1)

    def state(self) -> Mapping[str, Any]:
        return {**super().state(), "columns": list(self.columns), "mean": self.mean, "scale": self.scale}

    def restore(self, state: Mapping[str, Any], version: int) -> None:
        super().restore(state, version)
        self.columns, self.mean, self.scale = tuple(state["columns"]), state["mean"], state["scale"]

    def read(self, reading: Reading) -> Sequence[Sample[Bag]]:
        return read_bags(reading, self.options, () if reading.purpose == "train" else self.columns)

    def demo(self, rng: np.random.Generator) -> Sequence[Sample[Bag, str]]:
        return generated_bags(rng)

    def describe_latent(self, x: Bag, y: str, h: int) -> Mapping[str, Any]:
        return {"witness": x.row_names[h]}
