"""Files of any format to samples."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from spl_framework import InputError, Reading, Sample, Source, warn
from spl_framework.files import IMAGE_SUFFIXES, plain_suffix, read_bytes
from splf_digits.framing import standardise
from splf_digits.idx import is_idx, read_idx
from splf_digits.npz import read_npz
from splf_digits.options import DigitsOptions
from splf_digits.pictures import read_folder, read_picture
from splf_digits.plausibility import is_transposed, without_wild_pixels
from splf_digits.stack import Stack
from splf_digits.table import read_pixel_table

_PNG_OR_JPEG = (b"\x89PNG", b"\xff\xd8\xff")
# An .npy file, or a zip archive whose first member is one.
_NUMPY = re.compile(rb"\x93NUMPY|PK\x03\x04.{26}[^\0]{1,200}\.npy", re.DOTALL)
_SAVE = "save its arrays with numpy.savez(path, images=..., labels=...)"
_OTHER_FORMATS = {
    rb"PK\x03\x04.{26}[^\0]*data\.pkl": f"this is a PyTorch file; {_SAVE}",
    rb"PK\x03\x04.{26}(\[Content_Types|_rels/|xl/|docProps/|mimetype)": "this is a spreadsheet; save it as CSV",
    rb"PK\x03\x04|PK\x05\x06": "this is a zip archive; unpack it, and name the folder or file",
    rb".{257}ustar": "this is a tar archive; unpack it, and name the folder or file",
    rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ": "this is packed by 7-Zip, RAR, bzip2 or xz; unpack it",
    rb"MATLAB \d": f"this is a MATLAB file; {_SAVE}",
    rb"\x89HDF": f"this is an HDF5 file; {_SAVE}",
    rb"PAR1": f"this is a Parquet file; {_SAVE}",
    rb"\x80[\x02-\x05]": f"this is a Python pickle, which could run code and is never opened; {_SAVE}",
    rb"(?i)(.*\n)?@relation\s": "this is ARFF; save it as CSV, with one image a row",
    rb"(\xef\xbb\xbf|.*[\r\n])?[ \t]*[-+\d.]+([ \t]+(qid|\d+):[-+\d.eE]+){2}": (
        "this is svmlight (LIBSVM) text, which does not give the images' size; "
        f"load it with sklearn.datasets.load_svmlight_file(path, n_features=...), and {_SAVE}"
    ),
}


def read_samples(reading: Reading, options: DigitsOptions, turns_emnist: bool) -> list[Sample]:
    samples = [sample for source in reading.sources for sample in _read_source(source, reading, options, turns_emnist)]
    if options.classes:
        samples = _of_classes(samples, options.classes, reading)
    if blank := [sample.name for sample in samples if not np.count_nonzero(sample.x)]:
        warn(f"{len(blank):,} image(s) are blank, such as {blank[0]}; transparent parts count as white")
    return samples


def _read_source(source: Source, reading: Reading, options: DigitsOptions, turns_emnist: bool) -> Iterable[Sample]:
    needs_labels = source.label is None and reading.purpose != "predict"
    stacks: Iterable[tuple[Path, Stack]]
    if source.path.is_dir():
        stacks = read_folder(source.path, needs_labels)
    elif source.path.suffix.lower() in IMAGE_SUFFIXES or read_bytes(source.path, 4).startswith(_PNG_OR_JPEG):
        stacks = [(source.path, read_picture(source.path, str(source.path)))]
    else:
        stack = without_wild_pixels(_read_stack(source, reading, needs_labels), source.path)
        if options.transpose or (options.transpose is None and is_transposed(stack, source.path, turns_emnist)):
            stack = replace(stack, images=np.ascontiguousarray(stack.images.transpose(0, 2, 1)))
        stacks = [(source.path, stack)]
    for path, stack in stacks:
        if needs_labels and stack.labels is None:
            raise InputError(f"has no label; {stack.how_to_label}, or give one to all as LABEL=PATH", path)
        labels = stack.labels or [""] * len(stack.names)
        for image, label, name in zip(standardise(stack.images, options.ink), labels, stack.names, strict=True):
            yield Sample(image, source.label or label or None, name=name)


def _read_stack(source: Source, reading: Reading, needs_labels: bool) -> Stack:
    path, start = source.path, read_bytes(source.path, 4096)
    if plain_suffix(path) in (".npz", ".npy") or _NUMPY.match(start):
        return read_npz(path, reading.purpose == "train", source.label is None)
    if is_idx(path):
        return read_idx(path)
    for pattern, advice in _OTHER_FORMATS.items():
        if re.match(pattern, start, re.DOTALL):
            raise InputError(advice, path)
    return read_idx(path) if "ubyte" in path.name.lower() else read_pixel_table(path, needs_labels)


def _of_classes(samples: list[Sample], classes: tuple[str, ...], reading: Reading) -> list[Sample]:
    present = {sample.y for sample in samples}
    absent = [name for name in classes if name not in present]
    none_present = present.isdisjoint(classes)
    if reading.purpose == "predict":
        # Folders of images to predict need not be named after classes.
        return samples if none_present else [sample for sample in samples if sample.y in (*classes, None)]
    if none_present or (absent and reading.purpose == "train"):
        raise InputError(
            f"no image is of class {', '.join(absent)}; the data's classes are {', '.join(sorted(present)[:40])}, "
            "so check the data or the option classes",
            reading.sources[0].path if len(reading.sources) == 1 else None,
        )
    return [sample for sample in samples if sample.y in classes]
