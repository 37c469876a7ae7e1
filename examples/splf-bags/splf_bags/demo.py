"""Generated bags: all but the plain ones hide one row that gives their class away."""

import numpy as np

from spl_framework import Sample
from splf_bags.bag import Bag

COLUMNS = ("length", "mass", "charge", "noise")
CLASSES = ("long", "heavy", "charged", "plain")
UNITS = (10.0, 500.0, 0.01, 1.0)


def generated_bags(rng: np.random.Generator, count: int = 300) -> list[Sample[Bag, str]]:
    samples = []
    for number in range(count):
        kind = number % len(CLASSES)
        values = rng.normal(size=(rng.integers(3, 13), len(COLUMNS)))
        names = [f"row {row + 1}" for row in range(len(values))]
        if CLASSES[kind] != "plain":
            planted = rng.integers(len(values))
            values[planted, kind] += 5
            names[planted] = "planted"
        samples.append(Sample(Bag(values * UNITS, COLUMNS, names), CLASSES[kind], name=f"bag {number + 1}"))
    return samples
