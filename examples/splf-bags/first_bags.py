from collections.abc import Sequence

import numpy as np

from spl_framework import FloatArray, ListedTask, Sample, hookimpl


class FirstBags(ListedTask[FloatArray, int, int]):
    """Say which kind of unusual row hides in a bag of rows."""

    n_features = 2 * 5

    def outputs(self, x: FloatArray) -> range:
        return range(2)

    def latents(self, x: FloatArray, y: int) -> range:
        return range(len(x))

    def joint_feature(self, x: FloatArray, y: int, h: int) -> FloatArray:
        blocks = np.zeros((2, 5))
        blocks[y] = np.append(x[h], 1)
        return blocks.ravel()

    def demo(self, rng: np.random.Generator) -> Sequence[Sample[FloatArray, int]]:
        samples = [Sample(rng.normal(size=(8, 4)), number % 2) for number in range(100)]
        for sample in samples:
            sample.x[rng.integers(8), sample.y] += 4
        return samples


@hookimpl
def splf_task() -> type[FirstBags]:
    return FirstBags
