"""The task's options and the published preset."""

from dataclasses import dataclass
from typing import Literal

from spl_framework import Preset, option


@dataclass(frozen=True)
class MotifOptions:
    width: int | None = option(None, "Each motif's width. By default the data decides.", minimum=2, maximum=100)
    motifs: int = option(
        10, "The most motifs to find. The search ends at one that is not significant.", minimum=1, maximum=50
    )
    strands: Literal["both", "forward"] = option("both", "Where a site may lie in DNA. RNA has one strand.")
    background: int = option(
        0, "Score a site against the words of this length that it replaces; 0 for none.", minimum=0, maximum=3
    )
    skip_last: int = option(0, "Leave out this many windows at the end of each sequence.", minimum=0, maximum=100)
    start: Literal["enriched", "random"] = option(
        "enriched", "First sites: from enriched words, or at random for one motif."
    )
    trim_linker: bool = option(True, "Look for no site in an end that nearly all bound sequences share.")
    balance: bool = option(True, "Give both classes the same total weight.", reading=True)
    positives: int | None = option(
        None, "Take this many of each array's brightest probes as bound.", reading=True, minimum=1
    )
    bound: str | None = option(None, "The label of bound sequences; every other label is a control.", reading=True)
    column: str | None = option(
        None, "A table's column of labels or intensities, by header or by number from 1.", reading=True
    )
    shuffles: int | None = option(
        None,
        "Shuffled controls for each sequence, if none are given. By default 1, and up to 10 to train on few sequences.",
        reading=True,
        minimum=1,
        maximum=100,
    )
    alphabet: Literal["auto", "dna", "rna"] = option("auto", "auto takes sequences that are written with U as RNA.")
    known: str | None = option(None, "Name the motifs after those of this JASPAR, MEME or HOMER file.", reading=True)
    genome: str | None = option(None, "The FASTA file that peak files refer to.", reading=True)
    window: int = option(
        100, "Bases to take around each peak's summit; 0 for whole intervals.", reading=True, minimum=0, maximum=100_000
    )
    controls: Literal["shuffled", "matched"] = option(
        "shuffled", "If none are given: shuffles, or regions of the genome with the peaks' GC content.", reading=True
    )
    sites: Literal["best", "all"] = option(
        "best", "Write each sequence's best site, or every site of every motif under pvalue.", reading=True
    )
    pvalue: float = option(1e-4, "The highest p-value of a site, with sites=all.", reading=True, minimum=0, maximum=1)


PAPER = Preset(
    {
        "width": 10,
        "strands": "forward",
        "background": 2,
        "skip_last": 2,
        "start": "random",
        "motifs": 1,
        "trim_linker": False,
        "balance": False,
    },
    C=150.0,
)
