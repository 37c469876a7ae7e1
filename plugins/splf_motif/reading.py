"""From the files that a user names to labelled, weighted samples."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from spl_framework import InputError, Reading, Sample, Source, warn
from spl_framework.files import list_files, plain_suffix
from splf_motif.alphabet import BOUND, CONTROL
from splf_motif.labels import classes_of
from splf_motif.linker import Linker, find_linker
from splf_motif.options import MotifOptions
from splf_motif.records import Records, read_unless_table
from splf_motif.shuffle import shuffled
from splf_motif.tables import read_sequence_table

_SUFFIXES = (".fa", ".fasta", ".fna", ".fas", ".fq", ".fastq", ".s", ".seq", ".sites", ".data", ".txt", ".tsv", ".csv")
_ENOUGH_CONTROLS = 2000
_MOST_SHUFFLES = 10


def read_sequences(reading: Reading, options: MotifOptions) -> list[Sample]:
    with_labels = reading.purpose != "predict"
    files = [
        _read_file(path, source.label, options, with_labels) for source in reading.sources for path in _paths(source)
    ]
    if not with_labels:
        return [Sample(x, name=name) for file in files for name, x in zip(file.names, file.sequences, strict=True)]

    if options.positives and not any(file.is_array for file in files):
        warn(f"the option positives has no effect on {files[0].path}, which is not read as an array of intensities")
    samples = _labelled(files, options)
    classes = {sample.y for sample in samples}
    if classes == {BOUND}:
        samples += _shuffled_controls(samples, reading, options)
    elif classes == {CONTROL} and reading.purpose == "train":
        raise InputError("every sequence is a control; add bound ones, as in --data bound=peaks.fa")
    if options.balance:
        sizes = Counter(sample.y for sample in samples)
        weights = {name: len(samples) / (len(sizes) * size) for name, size in sizes.items()}
        for sample in samples:
            sample.weight = weights[sample.y]
    return samples


def _paths(source: Source) -> list[Path]:
    if not source.path.is_dir():
        return [source.path]
    files = list_files(source.path)
    paths = [path for path in files if plain_suffix(path) in _SUFFIXES]
    if not paths:
        raise InputError(f"the folder has no file of sequences ({', '.join(_SUFFIXES)}); name the files", source.path)
    if others := [path for path in files if plain_suffix(path) not in _SUFFIXES]:
        warn(f"{source.path}: passed over {len(others)} file(s) with other endings, such as {others[0].name}")
    return paths


def _read_file(path: Path, label: str | None, options: MotifOptions, with_labels: bool) -> Records:
    records = read_unless_table(path) or read_sequence_table(path, options, with_labels and label is None)
    records.finish()
    if label is not None:
        records.labels = [label] * len(records.sequences)
    return records


def _labelled(files: list[Records], options: MotifOptions) -> list[Sample]:
    classes = classes_of(files, options.bound)
    unlabelled = [file for file in files if file.labels is None]
    if len(unlabelled) > 1 or (unlabelled and BOUND in classes.values()):
        raise InputError(
            "cannot tell whether this file holds bound sequences or controls; "
            "label each file, as in --data bound=peaks.fa --data control=flanks.fa",
            unlabelled[-1].path,
        )

    def samples_of(file: Records) -> Iterator[Sample]:
        for number, (name, x) in enumerate(zip(file.names, file.sequences, strict=True)):
            yield Sample(x, BOUND if file.labels is None else classes[file.labels[number]], name=name)

    return [sample for file in files for sample in samples_of(file)]


def _shuffled_controls(bound: list[Sample], reading: Reading, options: MotifOptions) -> list[Sample]:
    sequences = [sample.x for sample in bound]
    wanted = min(-(-_ENOUGH_CONTROLS // len(bound)), _MOST_SHUFFLES) if reading.purpose == "train" else 1
    copies = options.shuffles or wanted
    linker = find_linker(sequences) if options.trim_linker else Linker()
    rng = np.random.default_rng(reading.seed)
    warn(
        f"all {len(bound):,} sequences are taken as bound, and {copies * len(bound):,} dinucleotide shuffles of them "
        "as controls; give your own with control=PATH"
    )
    for number, sample in enumerate(bound):
        sample.group = number
    return [
        Sample(x, CONTROL, name=f"{sample.name or number + 1}_shuffled", group=sample.group)
        for _ in range(copies)
        for number, (sample, x) in enumerate(zip(bound, shuffled(sequences, linker, rng), strict=True))
    ]
