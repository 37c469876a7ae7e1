"""Motif discovery on ChIP-seq peaks beside STREME, and on random DNA.

DATA holds motif/deepbind_encode and motif/published_motifs. STREME is the program. With --release, the `splf` of
version 0.1 is run too.
"""

import argparse
import gzip
import io
import statistics
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from Bio import motifs
from measure import measure, print_table, splf
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import spl_framework

PEAKS, MOTIFS, RANDOM_SETS = 2000, 5, 100
HARD = ("SP1", "ARID3A", "MYC", "SUZ12")


def write_fasta(path: Path, sequences: Sequence[str]) -> Path:
    path.write_text("".join(f">{number}\n{x}\n" for number, x in enumerate(sequences)))
    return path


def best_scores(text: str, samples: Sequence[spl_framework.Sample]) -> np.ndarray:
    """Each sequence's best log-odds under each matrix of a MEME file. The sequences have one length."""
    letters = np.array([list(sample.x.upper()) for sample in samples])
    one_hot, columns = (letters[:, :, None] == np.array(list("ACGT"))).astype(np.float32), []
    for motif in motifs.parse(io.StringIO(text[text.index("MEME version") :]), "minimal"):
        log_odds = np.log2(np.array([motif.pwm[base] for base in "ACGT"]) + 0.01) + 2
        windows = np.lib.stride_tricks.sliding_window_view(one_hot, log_odds.shape[1], axis=1)
        strands = [np.einsum("nwbp,bp->nw", windows, matrix) for matrix in (log_odds, log_odds[::-1, ::-1])]
        columns.append(np.max(strands, axis=(0, 2)))
    return np.column_stack(columns)


def streme_auc(text: str, peaks: Path, test: Path) -> float:
    """That of a logistic regression on its motifs' best scores."""
    task = spl_framework.make_task("motif")
    train, held = (spl_framework.read_samples(task, path) for path in (peaks, test))
    model = LogisticRegression(max_iter=1000).fit(best_scores(text, train), [s.y == "bound" for s in train])
    return roc_auc_score([s.y == "bound" for s in held], model.decision_function(best_scores(text, held)))


def names(summary: dict) -> str:
    return ", ".join(motif["match"]["name"] if motif["match"] else "?" for motif in summary["motifs"])


def peaks(arguments: argparse.Namespace, folder: Path) -> None:
    known = arguments.data / "motif/published_motifs/JASPAR2024_CORE_vertebrates.jaspar"
    common = "train", "--task", "motif", "-o", f"known={known}"

    def rows() -> Iterator[Sequence[object]]:
        aucs = {}
        for path in sorted(arguments.data.glob("motif/deepbind_encode/*_AC.seq.gz")):
            protein, test = path.name.partition("_")[0], path.with_name(path.name.replace("_AC.", "_B."))
            lines = gzip.decompress(path.read_bytes()).decode().splitlines()[1 : PEAKS + 1]
            fasta = write_fasta(folder / "peaks.fa", [line.split("\t")[2] for line in lines])
            files = "--data", fasta, "--test", test
            default = splf(*common, *files)  # It also compiles what the next run needs.
            ours = splf(*common, *files, "-o", f"motifs={MOTIFS}")
            peer = measure(arguments.streme, "--p", fasta, "--dna", "--nmotifs", MOTIFS, "--text")
            old = [arguments.release, "train", "--task", "motif", "--solver", "cccp", *files, "--json"]
            runs = [default, ours, *([measure(*old)] if arguments.release else [])]
            aucs[protein] = [
                *(run.json["metrics"]["test"]["auc"] for run in runs),
                streme_auc(peer.output, fasta, test),
            ]
            times = f"{ours.cpu:.1f} / {peer.cpu:.1f} s", f"{ours.cpu / peer.cpu:.2f}"
            yield protein, *(f"{auc:.3f}" for auc in aucs[protein]), *times, names(default.json["summary"])
        means = (f"{statistics.mean(column):.3f}" for column in zip(*map(aucs.get, HARD), strict=True))
        yield f"Mean of {', '.join(HARD)}", *means, "", "", ""
        (path,) = arguments.data.glob("motif/deepbind_encode/SP1_*_AC.seq.gz")
        run = splf(*common, "--data", path, "--test", path.with_name(path.name.replace("_AC.", "_B.")))
        figures = f"{run.json['metrics']['test']['auc']:.3f}", *[""] * (2 + bool(arguments.release))
        yield "SP1, all peaks", *figures, f"{run.cpu:.1f} s", "", names(run.json["summary"])

    header = (
        "Protein",
        "AUC",
        f"`motifs={MOTIFS}`",
        *["0.1's `cccp`"] * bool(arguments.release),
        "STREME",
        "CPU, ours / STREME's",
        "Ratio",
    )
    print_table((*header, "Names"), rows())


def chance(arguments: argparse.Namespace, folder: Path) -> None:
    """Sets of 20 to 2,000 random sequences, of 30 to 200 bases and 30 to 70% G and C, against their shuffles."""
    rng, evalues, task = np.random.default_rng(0), [], spl_framework.make_task("motif")
    for seed in range(RANDOM_SETS):
        size, gc = (round(20 * 100 ** rng.random()), rng.integers(30, 201)), rng.uniform(0.3, 0.7)
        letters = rng.choice(list("ACGT"), size, p=np.array([1 - gc, gc, gc, 1 - gc]) / 2)
        samples = spl_framework.read_samples(task, write_fasta(folder / "r.fa", [*map("".join, letters)]), seed=seed)
        summary = spl_framework.train(task, samples, "cccp:max_iterations=1").summary
        evalues.append(min(motif["evalue"] for motif in summary["motifs"]))
    print_table(("Sets", "With E < 0.05", "Lowest E"), [(len(evalues), sum(e < 0.05 for e in evalues), min(evalues))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("streme")
    parser.add_argument("--release")
    parser.add_argument("--part", choices=("peaks", "chance"))
    given = parser.parse_args()
    warnings.simplefilter("ignore", spl_framework.DataWarning)
    with tempfile.TemporaryDirectory() as name:
        for part in (peaks, chance):
            if given.part in (None, part.__name__):
                part(given, Path(name))
