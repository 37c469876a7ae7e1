"""From the files that a user names to labelled, weighted samples."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from spl_framework import InputError, Reading, Sample, Source, Spool, warn
from spl_framework.files import list_files, plain_suffix
from splf_motif.alphabet import BOUND, CONTROL
from splf_motif.genome import Genome, open_genome
from splf_motif.labels import classes_of
from splf_motif.linker import Linker, find_linker
from splf_motif.matched import matched_regions
from splf_motif.options import MotifOptions
from splf_motif.peak_files import PEAK_SUFFIXES, holds_peaks
from splf_motif.peaks import read_peaks
from splf_motif.records import Records, read_unless_table
from splf_motif.regions import Region, names_a_region, overlap_groups, region_named
from splf_motif.shuffle import shuffled
from splf_motif.tables import read_sequence_table

_SUFFIXES = (".fa", ".fasta", ".fna", ".fas", ".fq", ".fastq", ".s", ".seq", ".sites", ".data", ".txt", ".tsv", ".csv")
_ENOUGH_CONTROLS = 2000
_MOST_SHUFFLES = 10


def read_sequences(reading: Reading, options: MotifOptions) -> Sequence[Sample]:
    with open_genome(options.genome) if options.genome else nullcontext() as genome:
        return _read_samples(reading, options, genome)


def _read_samples(reading: Reading, options: MotifOptions, genome: Genome | None) -> Sequence[Sample]:
    with_labels = reading.purpose != "predict"
    files = [
        _read_file(path, source.label, options, genome, with_labels, reading.on_disk)
        for source in reading.sources
        for path in _paths(source, genome is not None)
    ]
    if not with_labels:
        return [Sample(x, name=name) for file in files for name, x in zip(file.names, file.sequences, strict=True)]

    if options.positives and not any(file.is_array for file in files):
        warn(f"the option positives has no effect on {files[0].path}, which is not read as an array of intensities")
    classes = _classes(files, options)
    sizes = Counter(chain(*classes))
    if options.controls == "matched" and CONTROL in sizes:
        warn("the option controls has no effect, since the data has controls of its own")
    if BOUND not in sizes and reading.purpose == "train":
        raise InputError("every sequence is a control; add bound ones, as in --data bound=peaks.fa")
    sequences, names = chain(*(file.sequences for file in files)), chain(*(file.names for file in files))
    if CONTROL in sizes and not any(file.extents or any(map(names_a_region, file.names)) for file in files):
        # With no controls to make and no overlaps to find, no sample needs another.
        weights = map(_weights(sizes, options).__getitem__, chain(*classes))
        return (Spool if reading.on_disk else list)(map(Sample, sequences, chain(*classes), weights, names))

    samples, extents = _ranked_and_grouped(list(map(Sample, sequences, chain(*classes), repeat(1.0), names)), files)
    if CONTROL not in sizes and options.controls == "matched":
        samples += _matched_controls(samples, extents, genome, reading)
    elif CONTROL not in sizes:
        samples += _shuffled_controls(samples, reading, options)
    by_class = _weights(Counter(sample.y for sample in samples), options)
    for sample in samples:
        sample.weight = by_class[sample.y]
    return samples


def _weights(sizes: Counter[str], options: MotifOptions) -> dict[str, float]:
    return {name: sizes.total() / (len(sizes) * size) if options.balance else 1.0 for name, size in sizes.items()}


def _paths(source: Source, has_genome: bool) -> list[Path]:
    if not source.path.is_dir():
        return [source.path]
    files = list_files(source.path)
    sequences, peaks = ([path for path in files if plain_suffix(path) in kind] for kind in (_SUFFIXES, PEAK_SUFFIXES))
    # Never both, since the genome may lie beside its peaks.
    paths = (peaks or sequences) if has_genome else (sequences or peaks)
    if not paths:
        raise InputError(f"the folder has no file of sequences ({', '.join(_SUFFIXES)}); name the files", source.path)
    if others := sorted(set(files) - set(paths)):
        warn(f"{source.path}: passed over {len(others)} file(s) with other endings, such as {others[0].name}")
    return paths


def _read_file(
    path: Path, label: str | None, options: MotifOptions, genome: Genome | None, with_labels: bool, on_disk: bool
) -> Records:
    if plain_suffix(path) in (".bb", ".bigbed", ".bignarrowpeak"):
        raise InputError("this is bigBed; convert it with bigBedToBed", path)
    records = read_unless_table(path, on_disk)
    if records is None and holds_peaks(path, genome is not None):
        if genome is None:
            raise InputError(
                "this holds coordinates, not sequences; add -o genome=FASTA, or run `bedtools getfasta` first", path
            )
        records = read_peaks(path, genome, options, strongest_first=with_labels)
    records = records or read_sequence_table(path, options, with_labels and label is None)
    records.finish()
    if label is not None:
        records.labels = [label] * len(records.sequences)
    return records


def _classes(files: list[Records], options: MotifOptions) -> list[list[str]]:
    """Of each file's sequences."""
    classes = classes_of(files, options.bound)
    unlabelled = [file for file in files if file.labels is None]
    if len(unlabelled) > 1 or (unlabelled and BOUND in classes.values()):
        raise InputError(
            "cannot tell whether this file holds bound sequences or controls; "
            "label each file, as in --data bound=peaks.fa --data control=flanks.fa",
            unlabelled[-1].path,
        )
    return [[BOUND] * len(f.sequences) if f.labels is None else [classes[label] for label in f.labels] for f in files]


def _ranked_and_grouped(samples: list[Sample], files: list[Records]) -> tuple[list[Sample], list[Region | None]]:
    """The samples and what each covers in the genome. Those that overlap are no independent evidence."""
    extents: list[Region | None] = []
    for file in files:
        extents += file.extents or map(region_named, file.names, map(len, file.sequences))
    if all(file.extents for file in files):
        # Two files' signals need not share a scale, so they are merged by rank.
        ranks = [row / len(file.names) for file in files for row in range(len(file.names))]
        order = sorted(range(len(samples)), key=lambda row: (samples[row].y != BOUND, ranks[row]))
        samples, extents = [samples[row] for row in order], [extents[row] for row in order]
    groups = overlap_groups(extents)
    if len(set(groups)) < len(groups):
        for sample, group in zip(samples, groups, strict=True):
            sample.group = group
    return samples, extents


def _number_groups(bound: list[Sample]) -> None:
    for number, sample in enumerate(bound):
        sample.group = number if sample.group is None else sample.group


def _matched_controls(
    bound: list[Sample], extents: list[Region | None], genome: Genome | None, reading: Reading
) -> list[Sample]:
    if genome is None:
        raise InputError("matched controls are cut from a genome; add -o genome=FASTA")
    avoided = []
    for sample, extent in zip(bound, extents, strict=True):
        if extent is None or (chrom := genome.own_name(extent.chrom)) is None:
            raise InputError(
                f"matched controls must avoid the bound sequences, but {sample.name!r} names no place in the genome; "
                "give peak files, or use -o controls=shuffled"
            )
        avoided.append(extent._replace(chrom=chrom))
    # Test data must not get the training data's draws.
    rng = np.random.default_rng([reading.seed, reading.purpose == "train"])
    regions = matched_regions(genome, [sample.x for sample in bound], avoided, rng)
    _number_groups(bound)
    return [
        Sample(genome.sequence(region), CONTROL, name=region.name, group=sample.group)
        for sample, region in zip(bound, regions, strict=True)
    ]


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
    _number_groups(bound)
    return [
        Sample(x, CONTROL, name=f"{sample.name or number + 1}_shuffled", group=sample.group)
        for _ in range(copies)
        for number, (sample, x) in enumerate(zip(bound, shuffled(sequences, linker, rng), strict=True))
    ]
