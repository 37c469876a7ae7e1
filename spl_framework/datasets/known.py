"""The public data sets: their credit, terms, files and splits."""

import functools
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib.resources import files
from typing import Any

from spl_framework.core.errors import InputError
from spl_framework.core.options import suggest

_ONE_PAIR = {"": ("train", "test")}


@dataclass(frozen=True, order=True)
class RemoteFile:
    """`path` is its place in the cache. The size and the checksum are those of the unpacked bytes."""

    path: str
    url: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Split:
    """Patterns for the files that the reader is given, and for those that it finds by itself.

    `table` is instead the path and text of a list that we write, and give to the reader.
    """

    given: str = ""
    beside: str = ""
    table: tuple[str, str] | None = None


@dataclass(frozen=True)
class PublicData:
    """`pairs` names a training split and the test split that goes with it. The first is the default."""

    name: str
    task: str
    about: str
    credit: str
    terms: str
    files: Sequence[RemoteFile]
    splits: Mapping[str, Split]
    pairs: Mapping[str, tuple[str, str]]

    def matching(self, *patterns: str) -> list[RemoteFile]:
        return [file for file in self.files if any(fnmatchcase(file.path, pattern) for pattern in patterns)]

    def split_name(self, asked: str | None, purpose: str) -> str:
        """The split that was named, or the half of a pair that suits the purpose."""
        half = 0 if purpose == "train" else 1
        meanings = {name: name for name in self.splits} | {name: pair[half] for name, pair in self.pairs.items()}
        by_case = {name.lower(): split for name, split in meanings.items()}
        chosen = by_case.get((asked or next(iter(self.pairs))).lower())
        if chosen is None:
            raise InputError(
                f"{self.name} has no split {asked!r}; {suggest(str(asked), filter(None, meanings), 'its splits')}"
            )
        if chosen not in self.splits:
            raise InputError(f"{self.name}:{asked} was published with no test file; hold out part of its training data")
        return chosen


def public_data(name: str) -> PublicData:
    if name.lower() not in known():
        raise InputError(f"there is no data set called {name!r}; {suggest(name, known(), 'the data sets')}")
    return known()[name.lower()]


@functools.cache
def known() -> dict[str, PublicData]:
    remote = {name: _remote_files(groups) for name, groups in _facts("files.toml").items()}
    by_folder = {part: Split(f"*/{part}/*") for part in ("train", "dev", "test")}
    proteins, folds = ("Egr1", "Gata3", "Hnf4a", "Max", "Srf"), range(1, 6)
    paper_folds = [f"{protein}_{fold}" for protein in ("052", "074", "108", "131", "146") for fold in folds]
    paper_splits = [f"train{fold}" for fold in paper_folds] + [f"test052_{fold}" for fold in folds]
    stems = {"train": "train", "test": "t10k"}
    splits = {
        "litbank": by_folder,
        "gum": by_folder,
        "mnist": {part: Split(f"*/{stem}-images*", f"*/{stem}-*") for part, stem in stems.items()},
        "mammals": _mammals_splits(remote["mammals"]),
        "uniprobe": {f"{name}_{array}": Split(f"*/{name}_*_{array}_*") for name in proteins for array in ("v1", "v2")},
        "uniprobe-paper": {name: Split(f"*/{name}.data") for name in paper_splits},
    }
    pairs = {
        "mammals": {str(fold): (f"train_{fold}", f"test_{fold}") for fold in folds},
        "uniprobe": {name: (f"{name}_v1", f"{name}_v2") for name in proteins},
        "uniprobe-paper": {fold: (f"train{fold}", f"test{fold}") for fold in paper_folds},
    }
    return {
        name: PublicData(name, **about, files=remote[name], splits=splits[name], pairs=pairs.get(name, _ONE_PAIR))
        for name, about in _facts("about.toml").items()
    }


def _remote_files(groups: Sequence[Mapping[str, Any]]) -> list[RemoteFile]:
    return sorted(
        RemoteFile(f"{group['folder']}/{file}", group["url"].format(file), size, sha256)
        for group in groups
        for file, (size, sha256) in group["files"].items()
    )


def _mammals_splits(photos: Sequence[RemoteFile]) -> dict[str, Split]:
    folder = "objects/mammals/"
    rows = [f"{photo.path.removeprefix(folder)},{photo.path.split('/')[-2]}\n" for photo in photos]
    return {
        name: Split(beside="*", table=(f"{folder}{name}.csv", "image,class\n" + "".join(rows[row] for row in chosen)))
        for name, chosen in _facts("mammals_folds.toml").items()
    }


def _facts(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))
