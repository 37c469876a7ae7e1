"""The options of both models."""

from dataclasses import dataclass
from typing import Literal

from spl_framework import option

_WRONG_LINK_COSTS = {"mitre": 0.3, "pairwise": 1.0}


@dataclass(frozen=True)
class Options:
    model: Literal["antecedent", "forest"] = option(
        "antecedent", "One antecedent for each mention, or the paper's spanning forest for each document."
    )
    loss: Literal["mitre", "pairwise"] = option(
        "mitre", "The loss to train for. A wrong link costs r = 0.3 under mitre and r = 1 under pairwise."
    )
    r: float | None = option(None, "The cost of a wrong link, in place of the loss's own.", minimum=0.001, maximum=1000)
    detector: bool = option(
        True, "Also learn to find mentions, which raw text needs. Only the antecedent model on text can."
    )
    encoder: str | None = option(
        None, "A pretrained encoder whose vectors add features: a folder, or a name such as FacebookAI/roberta-base."
    )
    mentions: Literal["given", "predicted"] = option(
        "given", "Whether to link the mentions that a file marks, or to find them from its words alone.", reading=True
    )
    tokens: Literal["given", "predicted"] = option(
        "given",
        "Whether to use a corpus's tokens, or to cut its text as raw text is and find the mentions.",
        reading=True,
    )
    span_ends: Literal["inclusive", "exclusive"] | None = option(
        None, "Whether a jsonlines span ends on its last word or one past it. Default: by the layout.", reading=True
    )

    @property
    def wrong_link_cost(self) -> float:
        return _WRONG_LINK_COSTS[self.loss] if self.r is None else self.r
