"""Stretches of a genome, and the sequence names that spell them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# bedtools may put a name before the place and a strand after it; samtools marks a reverse complement with /rc.
_NAME = re.compile(r"(?:.*::)?(\S+):(\d[\d,]{0,17})-(\d[\d,]{0,17})(\([-+.]?\)|/rc)?")


class Region(NamedTuple):
    """Bases `start` to `end`, from 0 and without the last. The strand is "+", "-" or empty."""

    chrom: str
    start: int
    end: int
    strand: str = ""

    @property
    def name(self) -> str:
        """As `bedtools getfasta` writes it."""
        return f"{self.chrom}:{self.start}-{self.end}" + (f"({self.strand})" if self.strand else "")

    def part(self, start: int, end: int, strand: str) -> "Region":
        """Where a part of this region's sequence lies in the genome."""
        if self.strand == "-":
            return Region(self.chrom, self.end - end, self.end - start, "+" if strand == "-" else "-")
        return Region(self.chrom, self.start + start, self.start + end, strand)


def names_a_region(name: str) -> bool:
    return ":" in name and bool(_NAME.fullmatch(name))


def region_named(name: str, length: int) -> Region | None:
    """bedtools counts from 0 and samtools from 1. The length tells which, and a name that fits neither gives None."""
    if not (match := _NAME.fullmatch(name)):
        return None
    start, end = (int(number.replace(",", "")) for number in match.group(2, 3))
    if end - length not in (start, max(start - 1, 0)):
        return None
    return Region(match[1], end - length, end, {"(+)": "+", "(-)": "-", "/rc": "-"}.get(match[4], ""))


def overlap_groups(regions: Sequence[Region | None]) -> list[int]:
    """For each region, the row of the leftmost one that a chain of overlaps joins it to."""
    groups = list(range(len(regions)))
    chrom, reach, leader = None, 0, 0
    for region, row in sorted((region, row) for row, region in enumerate(regions) if region):
        if region.chrom != chrom or region.start >= reach:
            chrom, reach, leader = region.chrom, region.end, row
        reach = max(reach, region.end)
        groups[row] = leader
    return groups
