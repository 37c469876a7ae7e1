"""What a law is made of."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from hypothesis.strategies import SearchStrategy


class Broken(Exception):
    """A law does not hold on this case.

    `clues` are explanations that fit the case, the most telling first. One that fits every failure is shown.
    """

    def __init__(self, fault: str, values: Mapping[str, str], clues: Iterable[str] = ()) -> None:
        super().__init__(fault)
        self.fault, self.values, self.clues = fault, values, list(clues)


class Case:
    """One input to a law."""

    def shown(self) -> dict[str, str]:
        """Its parts as text."""
        raise NotImplementedError

    def simplified(self, fails: Callable[[Self], bool]) -> Self:
        """Shrink whatever Hypothesis cannot see into."""
        return self


class Bench(Protocol):
    """A plugin, set up to be tested."""

    source: str

    def suspects(self, law: "Law") -> Sequence[Any]:
        """The functions to look at when the law fails."""


@dataclass(frozen=True)
class Law:
    """A claim about a plugin, and the means to test it.

    Attributes
    ----------
    test
        Takes the bench and a case, and raises `Broken`. It may return what it checked the case against.
    needs
        Laws whose failure would make this one fail as well, and so point the wrong way.
    obstacle
        Takes the bench, and says why the law does not apply, or gives None.
    methods
        The plugin's methods that the law is about.
    share
        Scales the number of cases.
    """

    name: str
    claim: str
    usual_cause: str
    test: Callable[[Any, Any], str | None]
    cases: Callable[[Any], SearchStrategy[Any]]
    needs: tuple[str, ...] = ()
    obstacle: Callable[[Any], str | None] = lambda _: None
    methods: tuple[str, ...] = ()
    share: float = 1.0


def law(name: str, cases: Callable[[Any], SearchStrategy[Any]], **more: Any) -> Callable[[Callable[..., Any]], Law]:
    """Make a `Law` of a test. Its docstring gives the claim and, after "Usual cause:", what most often breaks it."""

    def stated(test: Callable[..., Any]) -> Law:
        claim, _, usual_cause = " ".join((inspect.getdoc(test) or "").split()).partition(" Usual cause: ")
        return Law(name, claim, usual_cause, test, cases, **more)

    return stated
