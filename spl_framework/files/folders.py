"""Whether a folder's subfolders can be taken for classes."""

import re
from collections.abc import Iterable
from pathlib import Path

from spl_framework.core.errors import InputError

_SPLIT = re.compile(
    r"(?:.*[\W_])?"
    r"(?:(?P<train>train(?:ing|val)?)|(?P<test>test(?:ing)?)|(?P<val>val(?:id(?:ation)?)?)"
    r"|(?P<other>dev|eval(?:uation)?|hold[\W_]?out|pred(?:ict(?:ion)?)?|unlabell?ed))"
    r"(?:[\W_]*(?:set|data|dataset|split|images?|imgs?))?[\W_]*\d*",
    re.IGNORECASE,
)


def check_class_folders(folder: Path, files: Iterable[Path]) -> None:
    """Refuse a folder whose subfolders, which hold these files, are splits such as ``train`` and ``test``."""
    places = [file.relative_to(folder).parts for file in files]
    names = sorted({parts[0] for parts in places if len(parts) > 1})
    splits = {name: match.lastgroup for name in names if (match := _SPLIT.fullmatch(name))}
    # One such name may be a class: "train" beside "bus", or "valid" beside "invalid".
    holds_classes = any(len(parts) > 2 and splits.get(parts[0]) in ("test", "val") for parts in places)
    if holds_classes or len(set(splits.values())) > 1:
        first = min(splits, key=lambda name: splits[name] != "train")
        raise InputError(
            f"its folders look like splits of the data ({', '.join(map(repr, list(splits)[:4]))}), not classes; "
            f"give one split, such as {folder / first}, or give each class as LABEL=FOLDER",
            folder,
        )
