"""Files to samples."""

from spl_framework import InputError, Reading, Sample
from splf_digits.idx import labels_beside, read_idx
from splf_digits.options import DigitsOptions


def read_samples(reading: Reading, options: DigitsOptions) -> list[Sample]:
    samples = []
    for source in reading.sources:
        beside = labels_beside(source.path)
        if beside is None:
            raise InputError("no labels lie beside it", source.path)
        for number, (image, label) in enumerate(
            zip(read_idx(source.path), map(str, read_idx(beside).tolist()), strict=True), 1
        ):
            if not options.classes or label in options.classes:
                samples.append(Sample(image, label, name=f"{source.path.name}:{number}"))
    return samples
