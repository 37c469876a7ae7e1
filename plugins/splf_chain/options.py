"""The task's options."""

from dataclasses import dataclass
from typing import Literal

from spl_framework import option
from splf_chain.formats import ReadingOptions


@dataclass(frozen=True)
class ChainOptions(ReadingOptions):
    min_count: int = option(1, "Drop a feature that fewer tagged tokens than this have.", minimum=1)
    start: Literal["tagger", "random"] = option(
        "tagger", "The first guess of the missing tags: by a quick tagger of the known ones, or at random."
    )
