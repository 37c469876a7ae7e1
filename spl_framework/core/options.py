"""Plugin options: frozen dataclasses whose values are parsed, checked and documented from their fields."""

import dataclasses
import difflib
import math
import numbers
import types
import typing
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar

from spl_framework.core.errors import InputError

Value = TypeVar("Value")

_TRUTH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def option(
    default: Value,
    help: str,
    *,
    reading: bool = False,
    minimum: float | None = None,
    maximum: float | None = None,
) -> Value:
    """Declare a field of an ``Options`` dataclass.

    Its type may be bool, int, float, str, a ``Literal``, a ``tuple[T, ...]`` (typed with commas), or one of
    those or None. An option of `reading` is not part of the model: each command may set it anew.
    """
    return dataclasses.field(
        default=default, metadata={"help": help, "reading": reading, "minimum": minimum, "maximum": maximum}
    )


@dataclasses.dataclass(frozen=True)
class NoOptions:
    """The options of a plugin that has none."""


@dataclasses.dataclass(frozen=True)
class OptionHelp:
    name: str
    type: str
    default: Any
    help: str
    reading: bool


def options_class(plugin: Any) -> Any:
    return getattr(plugin, "Options", NoOptions)


def describe_options(plugin: Any) -> list[OptionHelp]:
    declared = options_class(plugin)
    hints = typing.get_type_hints(declared)
    return [
        OptionHelp(
            name=field.name,
            type=_type_name(hints[field.name]),
            default=None if field.default is dataclasses.MISSING else field.default,
            help=field.metadata.get("help", ""),
            reading=field.metadata.get("reading", False),
        )
        for field in dataclasses.fields(declared)
    ]


def build_options(plugin: Any, values: Mapping[str, Any], owner: str) -> Any:
    """Make a plugin's options from typed values or from the strings that a user typed."""
    declared = options_class(plugin)
    fields = {field.name: field for field in dataclasses.fields(declared)}
    hints = typing.get_type_hints(declared)
    parsed = {}
    for key, value in values.items():
        name = key.replace("-", "_")
        if name not in fields:
            raise InputError(f"{owner} has no option {key!r}; {suggest(name, fields, 'its options')}")
        try:
            parsed[name] = _convert(value, hints[name])
        except (ValueError, OverflowError):
            raise InputError(f"option {key} of {owner} takes {_type_name(hints[name])}, not {value!r}") from None
        _check_range(parsed[name], fields[name].metadata, f"option {key} of {owner}")
    for name, field in fields.items():
        if name not in parsed and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"{owner} needs the option {name}; give it as {name}=VALUE")
    return declared(**parsed)


def parse_pairs(pairs: Iterable[str]) -> dict[str, str]:
    """Read ``KEY=VALUE`` strings."""
    values = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{pair!r} is not an option; write it as KEY=VALUE")
        values[key.strip()] = value.strip()
    return values


def as_typed(value: Any) -> str:
    """An option's value as a user would type it."""
    if isinstance(value, tuple | list):
        return ",".join(map(as_typed, value))
    return "auto" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def suggest(name: str, known: Iterable[str], what: str) -> str:
    """The fix for a mistyped name."""
    names = sorted(known)
    listing = f"{what}: {', '.join(names) or 'none'}"
    close = difflib.get_close_matches(name.lower(), names, n=1)
    return f"did you mean {close[0]}? ({listing})" if close else listing


def _convert(value: Any, hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        if type(None) in arguments and (value is None or str(value).lower() in ("none", "auto")):
            return None
        return _convert(value, arguments[0])
    if origin is tuple:
        parts = [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value
        return tuple(_convert(part, arguments[0]) for part in (parts if isinstance(parts, Iterable) else [parts]))
    if origin is Literal or hint is bool:
        choices = _TRUTH if hint is bool else {str(choice).lower(): choice for choice in arguments}
        if str(value).lower() not in choices:
            raise ValueError
        return choices[str(value).lower()]
    if value is None or (hint in (int, float) and not isinstance(value, str | numbers.Real)):
        raise ValueError
    if hint in (int, float):
        number = hint(value)
        if not math.isfinite(number) or number != float(value):
            raise ValueError
        return number
    return str(value) if hint is str else value


def _check_range(value: Any, metadata: Mapping[str, Any], what: str) -> None:
    minimum, maximum = metadata.get("minimum"), metadata.get("maximum")
    for number in value if isinstance(value, tuple) else () if value is None else (value,):
        if minimum is not None and number < minimum:
            raise InputError(f"{what} must be at least {minimum}, not {number}")
        if maximum is not None and number > maximum:
            raise InputError(f"{what} must be at most {maximum}, not {number}")


def _type_name(hint: Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return _type_name(arguments[0])
    if origin is tuple:
        return f"{_type_name(arguments[0])} or several, with commas"
    if origin is Literal:
        return " or ".join(map(str, arguments))
    return {bool: "true or false", int: "a whole number", float: "a number"}.get(hint, "text")
