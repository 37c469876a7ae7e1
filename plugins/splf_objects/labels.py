"""When two spellings are one class."""

import unicodedata


def label_key(label: str | None) -> str:
    """The same whatever the letter case, the way accents are stored, and a closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", label or "").casefold().split()).rstrip(".")
