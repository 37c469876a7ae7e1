"""When two spellings are one class."""

import unicodedata
from collections.abc import Iterable, Sequence

from splf_objects.options import Options
from splf_objects.photos import NONE

_USUAL_BACKGROUNDS = ("background", "empty", "negative")


def label_key(label: str | None) -> str:
    """The same whatever the letter case, the way accents are stored, and a closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", label or "").casefold().split()).rstrip(".")


class Spellings:
    """A class is spelt as the model spells it, or else as first met. The background is spelt "none"."""

    def __init__(self, classes: Sequence[str], options: Options) -> None:
        self._answers_none = options.answers_none
        self._spelt = {label_key(name): name for name in classes}
        if options.answers_none:
            backgrounds = [options.background] if options.background else _USUAL_BACKGROUNDS
            self._spelt |= {label_key(name): NONE for name in (NONE, *backgrounds)}

    def of(self, name: str) -> str:
        return self._spelt.setdefault(label_key(name), name)

    def is_background(self, name: str) -> bool:
        return self._answers_none and self._spelt.get(label_key(name)) == NONE

    def without_background(self, names: Iterable[str]) -> list[str]:
        """A photo that shows an object is no background photo, whatever else is said of it."""
        listed = list(names)
        return [name for name in listed if not self.is_background(name)] or listed[:1]
