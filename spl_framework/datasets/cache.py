"""From a data set's name to its files on this machine."""

import os
import sys
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import pooch

from spl_framework.core.errors import InputError
from spl_framework.datasets.download import download
from spl_framework.datasets.known import PublicData, Split, public_data
from spl_framework.files.inputs import not_an_input
from spl_framework.files.writing import write_output


def cache_root() -> Path:
    """The folder that ``SPLF_DATA_CACHE`` names, or else one in the system's place for caches."""
    return Path(os.environ.get("SPLF_DATA_CACHE") or pooch.os_cache("spl-framework")).expanduser().absolute()


def fetch(name: str) -> Path:
    """Download whatever the cache lacks of a data set, or of ``NAME:SPLIT``. Gives the cache's root."""
    name, _, asked = name.partition(":")
    data = public_data(name)
    chosen = [data.split_name(asked, purpose) for purpose in _purposes(data, asked)] if asked else data.splits
    return _fill_cache(data, [data.splits[split] for split in chosen])


def locate(name: str, split: str | None, purpose: str, root: str | PathLike[str] | None = None) -> list[Path]:
    """The files to give a task's reader, downloaded if need be.

    Parameters
    ----------
    split
        A split, or a pair of them, such as a fold. By default, the data set's first pair; if it has
        several, only to train on.
    purpose
        Of a pair, "train" takes the training split. "evaluate" and "predict" take the test split.
    root
        A folder laid out like the cache, whose files may be gzipped. With it nothing is downloaded or checked.
    """
    data = public_data(name)
    split_name = data.split_name(split, purpose)
    if not split and len(data.pairs) > 1:
        first = f"{data.name}:{next(iter(data.pairs))}"
        # Another fold's test file overlaps the training data, and another protein's means nothing.
        if purpose != "train":
            raise InputError(
                f"{data.name} has several test splits; name the pair that the model is trained on, such as {first}, "
                "which is what the bare name trains on (`splf data list` shows the others)"
            )
        print(f"Reading {data.name}:{split_name}. Test on {first}; `splf data list` shows the others.", file=sys.stderr)
    chosen = data.splits[split_name]
    folder = _fill_cache(data, [chosen]) if root is None else Path(root).expanduser()
    paths = [chosen.table[0]] if chosen.table else [file.path for file in data.matching(chosen.given)]
    return [_plain_or_packed(folder / path, data) for path in paths]


def _purposes(data: PublicData, asked: str) -> list[str]:
    """Both halves of a pair, where both exist."""
    lacks_test = any(
        name.lower() == asked.lower() and test not in data.splits for name, (_, test) in data.pairs.items()
    )
    return ["train"] if lacks_test else ["train", "evaluate"]


def _fill_cache(data: PublicData, splits: Iterable[Split]) -> Path:
    root, splits = cache_root(), list(splits)
    download(data, data.matching(*{pattern for split in splits for pattern in (split.given, split.beside)}), root)
    for path, text in (split.table for split in splits if split.table):
        # A full cache may be read-only.
        with not_an_input():
            stale = not (root / path).is_file() or (root / path).read_bytes() != text.encode()
        if stale:
            write_output(root / path, text)
    return root


def _plain_or_packed(path: Path, data: PublicData) -> Path:
    for candidate in (path, path.with_name(f"{path.name}.gz")):
        if os.path.isfile(candidate):  # noqa: PTH113 (Path.is_file raises on a folder that may not be entered)
            return candidate
    raise InputError(f"no such file, plain or gzipped; lay the folder out as `splf data fetch {data.name}` does", path)
