"""From peaks to the genome's sequence around their summits."""

from pathlib import Path

from spl_framework import InputError, warn
from splf_motif.genome import Genome
from splf_motif.options import MotifOptions
from splf_motif.peak_files import Peak, read_peak_file
from splf_motif.records import Records
from splf_motif.regions import Region


def read_peaks(path: Path, genome: Genome, options: MotifOptions, strongest_first: bool) -> Records:
    peaks = _on_genome(read_peak_file(path), genome, path)
    if strongest_first:
        peaks.sort(key=lambda peak: -peak.strength)
    if (options.alphabet == "rna" or options.strands == "forward") and not all(peak.region.strand for peak in peaks):
        warn(f"{path}: one strand is searched, and peaks without a strand in column 6 are read from the + strand")
    records, shortened = Records(path), 0
    for peak in peaks:
        chrom, start, end, _ = peak.region
        window = _window(peak, options.window, genome.lengths[chrom])
        shortened += window.end - window.start < (options.window or end - start)
        records.add(window.name, genome.sequence(window), peak.line)
        records.extents.append(Region(chrom, min(start, window.start), max(end, window.end)))
    if shortened:
        warn(f"{path}: {shortened:,} of {len(peaks):,} peaks lie at a chromosome's end, so their sequences are shorter")
    if masked := sum(not x.strip("Nn") for x in records.sequences):
        warn(f"{path}: the genome has only N at {masked:,} of {len(peaks):,} peaks; check that it is their assembly")
    return records


def _on_genome(peaks: list[Peak], genome: Genome, path: Path) -> list[Peak]:
    """The peaks on chromosomes that the genome has, under its names for them."""
    placed, unknown = [], []
    for peak in peaks:
        if (chrom := genome.own_name(peak.region.chrom)) is None:
            unknown.append(peak.region.chrom[:40])
        elif peak.summit >= genome.lengths[chrom]:
            raise InputError(
                f"the peak lies past the end of {chrom}, which has {genome.lengths[chrom]:,} bases in {genome.path}; "
                "give the assembly that the peaks were called on",
                path,
                peak.line,
            )
        else:
            placed.append(peak._replace(region=peak.region._replace(chrom=chrom)))
    listing = ", ".join(list(dict.fromkeys(unknown))[:3])
    if not placed:
        raise InputError(
            f"none of the peaks' chromosomes ({listing}) is in {genome.path}, which has "
            f"{', '.join(list(genome.lengths)[:3])}; give the genome that the peaks were called on",
            path,
        )
    if unknown:
        warn(
            f"{path}: passed over {len(unknown):,} of {len(peaks):,} peaks on chromosomes that {genome.path} lacks, "
            f"such as {listing}"
        )
    return placed


def _window(peak: Peak, size: int, length: int) -> Region:
    """On either strand the summit is base ``len // 2``, so a window that a chromosome's end cuts loses both sides."""
    if not size:
        return peak.region._replace(end=min(max(peak.region.end, peak.region.start + 1), length))
    start = peak.summit - (size - (peak.region.strand == "-")) // 2
    if start >= 0 and start + size <= length:
        return peak.region._replace(start=start, end=start + size)
    reach = min(peak.summit, length - 1 - peak.summit)
    return peak.region._replace(start=peak.summit - reach, end=peak.summit + reach + 1)
