"""The motif task: y says whether a protein binds a sequence, and h says where and on which strand."""

import math
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from spl_framework import (
    AnyArray,
    BoolArray,
    ClassTask,
    FloatArray,
    Format,
    InputError,
    Preset,
    Reading,
    Results,
    Run,
    Sample,
    Spool,
    Summary,
    TableView,
    View,
    warn,
)
from splf_motif.alphabet import BOUND, CONTROL, is_rna
from splf_motif.collection import read_collection
from splf_motif.demo import planted_samples
from splf_motif.discovery import Found, discover
from splf_motif.linker import Linker, find_linker, thinned
from splf_motif.matching import with_matches
from splf_motif.options import PAPER, MotifOptions
from splf_motif.reading import read_sequences
from splf_motif.scanner import Scanner
from splf_motif.seeding import NARROWEST
from splf_motif.several import SeveralBatch
from splf_motif.sites import scan_results, site_formats
from splf_motif.summary import summarise_run
from splf_motif.views import motif_table, report_views
from splf_motif.windows import Shape, WindowBatch
from splf_motif.writers import formats_of

_SHIFTS = (-1, 1, -2, 2)
_TELLING_SEQUENCES = 1000
_FLANK = 3


class MotifTask(ClassTask[str]):
    """Find the DNA motifs that tell bound sequences from controls.

    x is a string of nucleotide letters, and y is "bound" or "control".
    """

    Options = MotifOptions
    presets: Mapping[str, Preset] = {"paper": PAPER}
    classes = (BOUND, CONTROL)
    batch_size = 8192
    state_version = 2

    def __init__(self, options: MotifOptions) -> None:
        self.options = options
        self._known = [] if options.known is None else read_collection(Path(options.known).expanduser())
        self._adopt([np.zeros((options.width or NARROWEST, 4))], 0, Linker(), options.alphabet == "rna")
        self._log10_evalues: list[float] | None = None

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update({"_known": [], "_log10_evalues": None, **attributes})
        if "_seed" in attributes:  # Pickled by version 0.1, with its one motif.
            self._adopt([vars(self).pop("_seed")], 0, self.scanner.linker, self.scanner.rna)

    @property
    def n_features(self) -> int:
        return sum(shape.n_features for shape in self.scanner.shapes) + self.scanner.has_several

    @property
    def code_type(self) -> type:
        return object if self.scanner.has_several else np.int64

    @property
    def default_solver(self) -> str:
        """From good first sites, a lower objective than CCCP's predicts no better."""
        return "spl-plus" if self.options.start == "random" else "cccp"

    def joint_feature(self, x: str, y: str, h: int) -> FloatArray:
        codes: AnyArray = np.array([self.encode(x, y, h)], self.code_type)
        return np.asarray(self.scanner.batch([x]).features(np.zeros(1, np.int64), codes)[0], np.float64)

    def n_latents(self, x: str, y: str) -> int:
        length, none = len(self.scanner.searched(x)), self.scanner.has_several
        return math.prod(shape.n_latents(length) + none for shape in self.scanner.shapes) if y == BOUND else 1

    def batch(self, samples: Sequence[Sample[str]]) -> WindowBatch | SeveralBatch:  # type: ignore[override]
        return self.scanner.batch([sample.x for sample in samples], self.labels(samples))

    def initial_latent(self, x: str, y: str, rng: np.random.Generator) -> int:
        if y != BOUND:
            return 0
        if self.options.start == "random":
            return super().initial_latent(x, y, rng)
        return int(self._seeded_latents(self.scanner.batch([x]))[0])

    def starting_codes(self, batch: WindowBatch | SeveralBatch) -> AnyArray | None:
        if self.options.start == "random" or type(self).initial_latent is not MotifTask.initial_latent:
            return None
        return 2 * self._seeded_latents(batch) * (batch.labels == 0) + batch.labels

    def moves(self, w: FloatArray) -> Sequence[FloatArray]:
        """A lone motif shifted each way. A column that comes in is flat, at the mean of one that left."""
        if self.scanner.has_several or self.scanner.shape.flank:
            return []  # Flanks see both ways already, and a shift would push the site off its core.
        shape, moved = self.scanner.shape, []
        for shift in (shift for shift in _SHIFTS if abs(shift) < shape.width):
            matrix = np.roll(shape.matrix(w), shift, axis=0)
            wrapped = matrix[:shift] if shift > 0 else matrix[shift:]
            wrapped[:] = wrapped.mean(axis=1, keepdims=True)
            moved.append(np.append(matrix, w[matrix.size :]))
        return moved

    def default_C(self, samples: Sequence[Sample[str, str]]) -> float:
        """More examples of the rarer class bear less regularisation."""
        bound = sum(sample.y == BOUND for sample in samples)
        return float(np.clip(min(bound, len(samples) - bound) // 3, 30, 300))

    def fit(self, samples: Sequence[Sample[str, str]]) -> None:
        labels = self.labels(samples)
        sequences, is_bound = Spool.like(samples, (sample.x for sample in samples)), labels == 0
        if labels.min() < 0 or not all(isinstance(x, str) for x in sequences):
            raise InputError(f"give each sample's x as a string of bases, and its y as {BOUND!r} or {CONTROL!r}")
        bound, control = (Spool.like(samples, compress(sequences, side)) for side in (is_bound, ~is_bound))
        if not bound or not control:
            raise InputError(f"the training data has one class only; add {CONTROL if bound else BOUND} sequences")
        options = self.options
        linker = find_linker(bound) if options.trim_linker else Linker()
        for end, bases in (("begin", linker.head), ("end", linker.tail)):
            if bases:
                warn(
                    f"the bound sequences {end} with the same {len(bases)} bases ({bases[:60]}), which are left out "
                    "as a linker; -o trim_linker=false keeps them"
                )
        rna = self._takes_as_rna(bound, control)
        self._adopt([np.zeros((options.width or NARROWEST, 4))], 0, linker, rna)
        width = self.scanner.shape.core
        if all(len(self.scanner.searched(x)) < width for x in bound):
            raise InputError(
                f"every bound sequence is too short for a motif of {width} bases; give longer ones or a lower -o width"
            )
        if not any(x.strip("NnXx") for x in bound):
            raise InputError("the bound sequences hold only N; give ones that are not wholly masked")
        if options.width is None or options.start == "enriched":
            found = self._discover(samples, sequences, is_bound)
            seeded = options.start == "enriched"
            self._adopt([each.seed.weights for each in found], _FLANK * (seeded and not options.width), linker, rna)
            self._log10_evalues = [each.log10_evalue for each in found] if seeded else None

    def state(self) -> Mapping[str, Any]:
        scanner = self.scanner
        return {
            "seed": np.concatenate(self._seeds),
            "widths": [len(seed) for seed in self._seeds],
            "flank": scanner.shape.flank,
            "log10_evalues": self._log10_evalues,
            "linker": [scanner.linker.head, scanner.linker.tail],
            "rna": scanner.rna,
        }

    def restore(self, state: Mapping[str, Any], version: int) -> None:
        seeds = np.split(np.asarray(state["seed"], np.float64), np.cumsum(state.get("widths", ()), dtype=int)[:-1])
        head, tail = map(str, state["linker"])
        self._adopt(seeds, int(state.get("flank", 0)), Linker(head, tail), bool(state.get("rna")))
        self._log10_evalues = state.get("log10_evalues")

    def read(self, reading: Reading) -> Sequence[Sample[str]]:
        return read_sequences(reading, self.options)

    def repeat_key(self, sample: Sample[str]) -> str | None:
        """Our own shuffle of a masked sequence may equal it, which is no fault of the data."""
        return None if sample.group is not None and sample.y == CONTROL else sample.x

    def demo(self, rng: np.random.Generator) -> Sequence[Sample[str, str]]:
        return planted_samples(rng)

    def metrics(self, results: Results[str, str, int]) -> Mapping[str, float]:
        is_bound = self.labels(results.samples) == 0
        scores = self.scanner.total(results.w, scan_results(self.scanner, results)[1])
        metrics = dict(super().metrics(results))
        if is_bound.any() and not is_bound.all():
            metrics["auc"] = area_under_roc(scores[is_bound], scores[~is_bound])
        return metrics

    def formats(self) -> Sequence[Format]:
        return [*site_formats(self.scanner, self.options), *formats_of(self.scanner, self._known)]

    def summarise(self, run: Run) -> Summary:
        summary = summarise_run(self.scanner, self._seed_tables, self._log10_evalues, run)
        return Summary(with_matches(summary.values, self._known), summary.steps)

    def summary_table(self, summary: Mapping[str, Any]) -> TableView:
        return motif_table(summary, self.scanner.bases)

    def views(self, run: Run) -> Sequence[View]:
        return report_views(run, self.scanner.bases)

    def _seeded_latents(self, batch: WindowBatch | SeveralBatch) -> AnyArray:
        if isinstance(batch, WindowBatch):
            return batch.best_sites(self._seed_tables[0])[0]
        latents = np.zeros(len(batch.labels), object)
        for motif, tables, radix in reversed([*zip(batch.motifs, self._seed_tables, batch.radixes, strict=True)]):
            sites, scores = motif.best_sites(tables)
            latents = latents * radix + (sites + 1) * (scores > 0)
        return latents

    def _takes_as_rna(self, bound: Sequence[str], control: Sequence[str]) -> bool:
        if self.options.alphabet != "auto":
            return self.options.alphabet == "rna"
        # One class is enough: shuffles, and controls cut from a genome, are written with T.
        rna = any(is_rna(thinned(sequences, _TELLING_SEQUENCES)) for sequences in (bound, control))
        if rna and self.options.strands == "both":
            warn(
                "the sequences hold U, so they are taken as RNA and one strand is searched; -o alphabet=dna tries both"
            )
        return rna

    def _discover(self, samples: Sequence[Sample], sequences: Sequence[str], is_bound: BoolArray) -> list[Found]:
        options = self.options
        found = discover(
            self.scanner.all_searched(sequences),
            is_bound,
            Spool.like(samples, (sample.group for sample in samples)),
            self.scanner.shape.strands,
            options.width,
            options.motifs if options.start == "enriched" else 1,
        )
        if options.start == "enriched" and not found[0].is_significant:
            warn(
                f"no motif is significant: the best has an E-value of {10 ** found[0].log10_evalue:.2g} on held-out "
                "sequences. It is reported all the same, but may be chance"
            )
        return found

    def _adopt(self, seeds: Sequence[FloatArray], flank: int, linker: Linker, rna: bool) -> None:
        """The seed matrices fix the widths, and place the first sites."""
        options = self.options
        strands = 2 if options.strands == "both" and not rna else 1
        shapes = [Shape(len(seed) + 2 * flank, strands, options.background, options.skip_last, flank) for seed in seeds]
        self.scanner = Scanner(tuple(shapes), linker, rna)
        self._seeds = seeds
        self._seed_tables = [
            shape.tables(np.pad(seed.ravel(), (4 * flank, shape.n_features - seed.size - 4 * flank)))
            for shape, seed in zip(shapes, seeds, strict=True)
        ]


def area_under_roc(bound: FloatArray, control: FloatArray) -> float:
    """The chance that a bound sequence outscores a control. A tie counts half."""
    control = np.sort(control)
    below = np.searchsorted(control, bound, "left") + np.searchsorted(control, bound, "right")
    return float(below.mean() / (2 * len(control)))
