"""What a check found."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

_WIDTH = 116


@dataclass(frozen=True)
class Failure:
    """A broken law, on the smallest case that was found.

    Attributes
    ----------
    example, values
        The counter-example's parts and the values that disagree, each as text under its name.
    pattern
        What every failing case had in common, or "".
    places
        Where to look in the plugin's source.
    replay
        A command or call that tries this law again with the same seed.
    """

    fault: str
    example: Mapping[str, str]
    values: Mapping[str, str]
    pattern: str
    usual_cause: str
    places: Sequence[str]
    replay: str


@dataclass(frozen=True)
class Verdict:
    """How one law fared. `note` says why it was skipped, or what it was checked against."""

    law: str
    claim: str
    status: Literal["passed", "failed", "skipped"]
    cases: int = 0
    failed_cases: int = 0
    note: str = ""
    failure: Failure | None = None

    def __str__(self) -> str:
        if (failure := self.failure) is None:
            return f"{self.law} {self.status}" + (f": {self.note}" if self.note else "")
        sections = [
            {"law": self.claim, "fault": failure.fault},
            failure.example,
            failure.values,
            {"pattern": failure.pattern, "usual cause": failure.usual_cause},
        ]
        width = max(len(name) for section in sections for name in section) + 4
        paragraphs = [
            [line for name, text in section.items() if text for line in _labelled(name, text, width)]
            for section in sections
        ]
        # Paths and commands are never folded, so that they can be clicked and pasted.
        last = [*(("look at", place) for place in failure.places), ("replay", failure.replay)]
        paragraphs[-1] += [f"  {name}".ljust(width) + text for name, text in last]
        body = "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
        return f"{self.law} failed on {self.failed_cases} of {self.cases} cases\n{body}"


@dataclass(frozen=True)
class Report:
    """The verdicts on one plugin or, for a task, on one of its models. `source` says where the cases came from."""

    name: str
    kind: str
    preset: str | None
    source: str
    verdicts: Sequence[Verdict]

    @property
    def passed(self) -> bool:
        return not any(verdict.failure for verdict in self.verdicts)


def _labelled(name: str, text: str, width: int) -> list[str]:
    lines = [line for part in text.splitlines() for line in textwrap.wrap(part, _WIDTH - width)]
    return [("" if number else f"  {name}").ljust(width) + line for number, line in enumerate(lines)]
