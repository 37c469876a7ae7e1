"""The motifs as a person sees them: a table for the terminal, and the same with pictures for the report."""

import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np

from spl_framework import Curve, Picture, Run, TableView, View
from splf_motif.drawing import Drawing
from splf_motif.logo import aligned_logos

Motif: TypeAlias = Mapping[str, Any]
_Columns: TypeAlias = dict[str, Callable[[Motif], str | Picture | None]]

_LONGEST_NAME = 60


def motifs_of(summary: Mapping[str, Any]) -> Sequence[Motif]:
    """A model from before there were several describes its one motif at the top."""
    return summary.get("motifs") or [summary]


def motif_ids(motifs: Sequence[Motif], bases: str) -> list[str]:
    """What files call the motifs: the consensus, with a number if an earlier one has it too."""
    words = [motif["consensus"].replace("T", bases[3]) for motif in motifs]
    return [f"{word}-{words[:row].count(word) + 1}" if word in words[:row] else word for row, word in enumerate(words)]


def evalue_text(motif: Motif) -> str | None:
    """From the logarithm, since a float ends at 1e-308."""
    logarithm = motif.get("log10_evalue")
    if logarithm is None:
        return None
    return f"{10**logarithm:.2g}" if -3 < logarithm < 1.9 else f"{Decimal(10) ** Decimal(logarithm):.1e}"


def printable(name: str) -> str:
    """A known motif's name on one short line, with no control codes."""
    text = "".join(letter if letter.isprintable() else "?" for letter in name[: _LONGEST_NAME + 1])
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 3]}..."


def motif_table(summary: Mapping[str, Any], bases: str) -> TableView:
    columns: _Columns = {
        "motif": lambda motif: motif["iupac"].replace("T", bases[3]),
        "E-value": lambda motif: _significance(motif, " "),
        "bound": lambda motif: _percent(motif.get("bound_share")),
        "controls": lambda motif: _percent(motif.get("control_share")),
        "match": lambda motif: _match(motif, summary, " "),
    }
    return _table(summary, columns, _verdict(summary))


def report_views(run: Run, bases: str) -> Sequence[View]:
    summary, motifs = run.summary, motifs_of(run.summary)
    columns: _Columns = {
        "logo": lambda motif: _logo(motif, bases),
        "match": lambda motif: _match(motif, summary, "\n", runners_up=True),
        "motif": lambda motif: f"{motif['iupac'].replace('T', bases[3])}\n{motif['sites']:,} sites",
        "E-value": lambda motif: _significance(motif, "\n"),
        "bound": lambda motif: _percent(motif.get("bound_share")),
        "controls": lambda motif: _percent(motif.get("control_share")),
        "bases from the centre": lambda motif: _histogram(motif.get("positions")),
    }
    notes = [_verdict(summary)]
    if any(motif.get("match") for motif in motifs):
        notes.append(
            f"Under a logo is its best match among {summary['known_motifs']:,} known motifs, aligned and on the same "
            "strand. Related proteins share a motif, so take the name as a family's."
        )
    if any(motif.get("positions") for motif in motifs):
        notes.append("The shares are of sequences with a site. A peak's centre is its summit.")
    distances = [step.notes.get("hamming") for step in run.history]
    return [
        _table(summary, columns, " ".join(filter(None, notes))),
        Curve(
            "Distance between the selected sites",
            [math.nan if distance is None else distance for distance in distances],
            "mean Hamming distance per position",
            "Over the bound sequences that each iteration trained on. Unrelated sites give about 0.75.",
        ),
    ]


def _table(summary: Mapping[str, Any], columns: _Columns, caption: str) -> TableView:
    """A column that no motif has a value for is left out."""
    motifs = motifs_of(summary)
    cells = {name: [cell(motif) for motif in motifs] for name, cell in columns.items()}
    filled = {name: column for name, column in cells.items() if any(column)}
    rows = [[index + 1, *(column[index] or "" for column in filled.values())] for index in range(len(motifs))]
    title = "No significant motif" if _none_significant(motifs) else "Motifs" if len(motifs) > 1 else "Motif"
    return TableView(title, ["", *filled], rows, caption)


def _none_significant(motifs: Sequence[Motif]) -> bool:
    return all(evalue_text(motif) and not motif["significant"] for motif in motifs)


def _verdict(summary: Mapping[str, Any]) -> str:
    motifs = motifs_of(summary)
    if _none_significant(motifs):
        return "No motif is significant. This is the best that was found, and chance alone could give it."
    return "" if any(map(evalue_text, motifs)) else "Significance was not tested."


def _significance(motif: Motif, separator: str) -> str | None:
    text = evalue_text(motif)
    return text if text is None or motif["significant"] else f"{text}{separator}(not significant)"


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def _match(motif: Motif, summary: Mapping[str, Any], separator: str, runners_up: bool = False) -> str | None:
    if not (match := motif.get("match")):
        return "none" if "known_motifs" in summary else None
    facts = [*([printable(match["id"])] if match["id"] != match["name"] else []), f"p = {match['pvalue']:.1e}"]
    parts = [printable(match["name"]), f"({', '.join(facts)})"]
    if runners_up and match["runners_up"]:
        parts.append(f"or {', '.join(map(printable, match['runners_up']))}")
    return separator.join(parts)


def _logo(motif: Motif, bases: str) -> Picture:
    match = motif.get("match")
    title = f"Logo of {motif['consensus'].replace('T', bases[3])}" + (f", over {match['name']}" if match else "")
    return Picture(title, aligned_logos(np.array(motif["counts"]), match, bases).png())


def _histogram(positions: Mapping[str, Sequence[float]] | None) -> Picture | None:
    if not positions or not any(positions["counts"]):
        return None
    edges, counts = np.array(positions["edges"], np.float64), np.array(positions["counts"], np.float64)
    drawing, floor = Drawing(150, 62), 46
    places = np.interp(edges, edges[[0, -1]], (0, drawing.width))
    for left, width, height in zip(places, np.diff(places), (floor - 2) * counts / counts.max(), strict=False):
        drawing.box(left, floor - height, 0.9 * width, height, "#6e9fe0")
    drawing.box(0, floor, drawing.width, 0.7)
    drawing.label(0, floor + 14, f"{edges[0]:+,.0f}", "start")
    drawing.label(drawing.width, floor + 14, f"{edges[-1]:+,.0f}", "end")
    if 40 < (centre := float(np.interp(0, edges, places))) < drawing.width - 40:
        drawing.box(centre - 0.35, floor, 0.7, 4)
        drawing.label(centre, floor + 14, "0")
    fullest = counts.argmax()
    title = f"Sites are commonest from {edges[fullest]:+,.0f} to {edges[fullest + 1]:+,.0f} bases from the centre"
    return Picture(title, drawing.png())
