"""What `-o KEY=VALUE` can set."""

from dataclasses import dataclass

from spl_framework import option


@dataclass(frozen=True)
class BagsOptions:
    standardise: bool = option(True, "Scale each feature to mean 0 and variance 1 over the training rows.")
    bag_column: str = option("bag", "The column that says which bag a row is in.", reading=True)
    label_column: str = option("label", "The column that gives the bag's class.", reading=True)
