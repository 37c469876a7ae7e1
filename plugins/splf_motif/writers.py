"""Results as files: each sequence's best site, the matrix and the logo."""

from functools import partial

import numpy as np

from spl_framework import Format, Results
from splf_motif.logo import draw_logo
from splf_motif.scanner import Scanner
from splf_motif.sites import site_formats


def formats_of(scanner: Scanner) -> list[Format]:
    return [
        *site_formats(scanner),
        Format("meme", "The matrix in MEME minimal format.", partial(_meme, scanner), (".meme",), needs_data=False),
        Format("logo", "The sequence logo as PNG.", partial(_logo, scanner, "png"), (".png",), needs_data=False),
        Format("svg", "The sequence logo as SVG.", partial(_logo, scanner, "svg"), (".svg",), needs_data=False),
    ]


def _meme(scanner: Scanner, results: Results) -> str:
    summary = results.summary
    counts = np.array(summary["counts"])
    frequencies = zip(scanner.bases, summary["base_frequencies"], strict=True)
    lines = [
        "MEME version 4\n",
        f"ALPHABET= {scanner.bases}\n",
        # The format has this line only for alphabets with a complement.
        *([] if scanner.rna else [f"strands: {'+ -' if scanner.shape.strands == 2 else '+'}\n"]),
        "Background letter frequencies",
        " ".join(f"{base} {share:.4f}" for base, share in frequencies) + "\n",
        f"MOTIF {summary['consensus'].replace('T', scanner.bases[3])}",
        # Some readers insist on an E-value. None is computed, and 0 is the format's default.
        f"letter-probability matrix: alength= 4 w= {len(counts)} nsites= {summary['sites']} E= 0",
        *(" ".join(f"{share:.6f}" for share in row / row.sum()) for row in counts),
    ]
    return "\n".join(lines) + "\n"


def _logo(scanner: Scanner, file_format: str, results: Results) -> bytes:
    return draw_logo(np.array(results.summary["counts"]), scanner.bases, file_format)
