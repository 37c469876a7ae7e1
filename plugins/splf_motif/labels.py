"""Which labels mean bound. That is never guessed."""

from collections.abc import Sequence

from spl_framework import InputError, warn
from spl_framework.files import Table
from splf_motif.alphabet import BOUND, CONTROL
from splf_motif.records import Records

_WORDS = {
    BOUND: "1 bound binding binder pos positive positives true yes peak peaks fg foreground primary",
    CONTROL: "0 -1 control controls ctrl unbound nonbinding nonbinder neg negative negatives false no "
    "bg background shuffle shuffled",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "?")


def meaning(label: str) -> str | None:
    """The class that a label plainly names."""
    return _MEANINGS.get(_plain(label))


def classes_of(files: Sequence[Records], bound: str | None) -> dict[str, str]:
    """The class of every label in these files. `bound` is the label that the user named."""
    places: dict[str, tuple[Records, int]] = {}
    for records in files:
        for label, line in zip(records.labels or (), records.lines, strict=False):
            if label not in places:
                places[label] = records, line
    for label, (records, line) in places.items():
        if _plain(label) in _MISSING:
            raise InputError(f"the label is missing ({label!r}); fill it in or remove the row", records.path, line)
    listing = ", ".join(repr(label[:30]) for label in list(places)[:8])
    if bound is not None and _plain(bound) in map(_plain, places):
        return {label: BOUND if _plain(label) == _plain(bound) else CONTROL for label in places}

    unknown = [label for label in places if not meaning(label)]
    if bound is not None and unknown:
        raise InputError(f"no sequence has the label {bound!r} of the option bound; the labels are {listing}")
    if {"0", "-1"} <= set(map(_plain, places)):
        raise InputError(f"the labels are {listing}, so 0 may not mean control; name the bound one, as in -o bound=1")
    classes = {label: known for label in places if (known := meaning(label))}
    if len(unknown) == len(classes) == 1 and min(classes).isalpha():
        classes[unknown[0]] = CONTROL if BOUND in classes.values() else BOUND
        warn(f"the label {unknown[0]!r} is taken as {classes[unknown[0]]}, since the other class is named")
    elif unknown:
        records, line = places[unknown[0]]
        raise InputError(
            f"cannot tell whether {unknown[0][:30]!r} means bound (the labels are {listing}); "
            "name the bound one with -o bound=LABEL, or use the labels bound and control",
            records.path,
            line,
        )
    return classes


def _plain(label: str) -> str:
    """One spelling for 1, +1, 1.0 and 1.00e+00, and for either letter case."""
    label = label.strip().casefold().replace("−", "-")
    return f"{float(label.replace(',', '.')) + 0.0:.15g}" if Table.is_number(label) else label
