"""Results as files: the matrices and their logos."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from spl_framework import Format, Results
from splf_motif.collection import KnownMotif
from splf_motif.logo import base_shares, titled_logos
from splf_motif.matching import with_matches
from splf_motif.scanner import Scanner
from splf_motif.views import evalue_text, motif_ids, motifs_of, printable


def formats_of(scanner: Scanner, known: Sequence[KnownMotif]) -> list[Format]:
    meme, logos = partial(_meme, scanner, known), partial(_logos, scanner.bases, known)
    return [
        Format("meme", "The motifs' matrices in MEME minimal format.", meme, (".meme",), needs_data=False),
        Format("logo", "The sequence logos as PNG.", partial(logos, "png"), (".png",), needs_data=False),
        Format("svg", "The sequence logos as SVG.", partial(logos, "svg"), (".svg",), needs_data=False),
    ]


def _meme(scanner: Scanner, known: Sequence[KnownMotif], results: Results) -> str:
    frequencies = zip(scanner.bases, results.summary["base_frequencies"], strict=True)
    lines = [
        "MEME version 4\n",
        f"ALPHABET= {scanner.bases}\n",
        # The format has this line only for alphabets with a complement.
        *([] if scanner.rna else [f"strands: {'+ -' if scanner.shape.strands == 2 else '+'}\n"]),
        "Background letter frequencies",
        " ".join(f"{base} {share:.4f}" for base, share in frequencies),
    ]
    motifs = motifs_of(with_matches(results.summary, known))
    for motif, own_name in zip(motifs, motif_ids(motifs, scanner.bases), strict=True):
        names = [own_name]
        if motif.get("match"):
            names.append(printable(motif["match"]["name"]).replace(" ", "_"))
        shares = base_shares(np.array(motif["counts"]))
        # Readers take a missing E-value as 0, which is certainty. 1 claims nothing.
        evalue = evalue_text(motif) or "1"
        lines += [
            f"\nMOTIF {' '.join(names)}",
            f"letter-probability matrix: alength= 4 w= {len(shares)} nsites= {motif['sites']} E= {evalue}",
            *(" ".join(f"{share:.6f}" for share in row) for row in shares),
        ]
    return "\n".join(lines) + "\n"


def _logos(bases: str, known: Sequence[KnownMotif], file_format: str, results: Results) -> bytes:
    motifs, titles = motifs_of(with_matches(results.summary, known)), []
    for number, motif in enumerate(motifs, 1):
        facts = [f"Motif {number}", f"{motif['sites']:,} sites"]
        if evalue := evalue_text(motif):
            facts.append(f"E = {evalue}" + ("" if motif["significant"] else " (not significant)"))
        if motif.get("match"):
            facts.append(f"like {printable(motif['match']['name'])}")
        titles.append(", ".join(facts))
    drawing = titled_logos([np.array(motif["counts"]) for motif in motifs], titles, bases)
    return drawing.png() if file_format == "png" else drawing.svg()
