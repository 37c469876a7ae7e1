"""Files of any format to samples."""

from collections.abc import Iterable
from pathlib import Path

from spl_framework import InputError, Reading, Sample, Source, warn
from spl_framework.files import IMAGE_SUFFIXES
from splf_digits.framing import standardise
from splf_digits.idx import is_idx, read_idx
from splf_digits.npz import read_npz
from splf_digits.options import DigitsOptions
from splf_digits.pictures import read_folder, read_picture
from splf_digits.stack import Stack
from splf_digits.table import read_pixel_table


def read_samples(reading: Reading, options: DigitsOptions) -> list[Sample]:
    samples = [sample for source in reading.sources for sample in _read_source(source, reading, options)]
    if options.classes:
        samples = _of_classes(samples, options.classes, reading)
    if blank := [sample.name for sample in samples if not sample.x.any()]:
        warn(f"{len(blank):,} image(s) are blank, such as {blank[0]}; transparent parts count as white")
    return samples


def _read_source(source: Source, reading: Reading, options: DigitsOptions) -> Iterable[Sample]:
    needs_labels = source.label is None and reading.purpose != "predict"
    for path, stack in _stacks(source.path, reading.purpose == "train", needs_labels):
        if needs_labels and stack.labels is None:
            raise InputError(f"has no label; {stack.how_to_label}, or give one to all as LABEL=PATH", path)
        labels = stack.labels or [""] * len(stack.names)
        for image, label, name in zip(standardise(stack.images, options.ink), labels, stack.names, strict=True):
            yield Sample(image, source.label or label or None, name=name)


def _stacks(path: Path, training: bool, needs_labels: bool) -> Iterable[tuple[Path, Stack]]:
    if path.is_dir():
        return read_folder(path)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return [(path, read_picture(path, str(path)))]
    if path.suffix.lower() == ".npz":
        return [(path, read_npz(path, training))]
    if is_idx(path) or "ubyte" in path.name.lower():
        return [(path, read_idx(path))]
    return [(path, read_pixel_table(path, needs_labels))]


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
