"""Measure the coref task: python examples/benchmarks/coref.py DATA [PART]..."""

import argparse
import functools
import itertools
import json
import re
import sys
import tempfile
import warnings
from pathlib import Path

from measure import Measured, measure, print_table, splf

import spl_framework
from splf_coref.formats.text import with_source
from splf_coref.scores import score

FIGURES = {"conll": "CoNLL F1", "muc": "MUC", "b3": "B³", "ceafe": "CEAF-e"}
LONG_MENTIONS = 4000
NOVEL_WORDS = (50_000, 200_000)
CORPORA = {"LitBank": "coref/litbank", "GUM": "coref/gum/conllu"}
MODELS = tempfile.TemporaryDirectory()


def train(*arguments: object) -> Measured:
    return splf("train", "--task", "coref", *arguments)


def cost(run: Measured) -> list[str]:
    return [f"{run.wall:.0f} s", f"{run.cpu:.0f} s", f"{run.megabytes:.0f} MB"]


def documents(path: Path) -> list[spl_framework.Sample]:
    with warnings.catch_warnings(action="ignore"):
        return list(spl_framework.read_samples(spl_framework.make_task("coref", model="forest"), [str(path)]))


def string_match(path: Path) -> dict[str, float]:
    """The baseline that joins mentions with the same words, whatever their case."""
    return score(
        (dict(enumerate(each.y.tolist())), {index: each.x.text(index).lower() for index in range(len(each.y))})
        for each in documents(path)
    )


def demo(data: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        command = ["env", f"NUMBA_CACHE_DIR={cache}", sys.executable, "-m", "spl_framework", "train", "--task", "coref"]
        runs = {name: measure(*command, "--solver", "spl", "--json") for name in ("First run", "Later runs")}
    print_table(["Demo", "Time", "CPU", "Memory"], ([name, *cost(run)] for name, run in runs.items()))


@functools.cache
def trained(folder: Path, *options: str) -> tuple[Path, Measured]:
    """A corpus's model, which several parts share."""
    model = Path(MODELS.name, f"{folder.name}-{len(options)}.splf")
    return model, train("--solver", "spl", "--data", folder / "train", "--out", model, *options)


def corpora(data: Path) -> None:
    def rows():
        for name, path in CORPORA.items():
            folder = data / path
            baseline = string_match(folder / "test")
            yield [name, "string match", *(f"{baseline[key]:.1f}" for key in FIGURES), *[""] * 5]
            run = train("--solver", "spl", "--data", folder / "train", "--test", folder / "test")
            figures = [f"{run.json['metrics']['test'][key]:.1f}" for key in FIGURES]
            yield [name, "`spl`", *figures, run.json["converged"], f"{run.json['oracle_passes']:.0f}", *cost(run)]

    print_table(["Test set", "Method", *FIGURES.values(), "Converged", "Passes", "Time", "CPU", "Memory"], rows())


def found(data: Path, *settings: str) -> None:
    keys = {"mentions": "Mention F1", **FIGURES, "corefud": "CorefUD"}
    inputs = {"Marked mentions": [], "Tokens": ["-o", "mentions=predicted"], "Raw text": ["-o", "tokens=predicted"]}

    def rows():
        for (name, path), (given, options) in itertools.product(CORPORA.items(), inputs.items()):
            run = splf("evaluate", trained(data / path, *settings)[0], "--data", data / path / "test", *options)
            yield [name, given, *(f"{run.json['metrics'][key]:.1f}" for key in keys)]

    print_table(["Test set", "Input", *keys.values()], rows())
    costs = ([name, *cost(trained(data / path, *settings)[1])] for name, path in CORPORA.items())
    print_table(["Training with the detector", "Time", "CPU", "Memory"], costs)


def encoder(data: Path) -> None:
    """Run it twice: the first run's training also fills the cache of vectors."""
    found(data, "-o", "encoder=FacebookAI/roberta-base")


def novel(data: Path) -> None:
    """LitBank's training excerpts end to end, and again from the first, as one plain text."""
    folder = data / CORPORA["LitBank"]
    excerpts = [with_source(sample.x).source for sample in documents(folder / "train")]

    def rows(text: Path):
        for words in NOVEL_WORDS:
            pieces = (piece for each in itertools.cycle(excerpts) for piece in re.findall(r"\S+\s*", each + "\n\n"))
            text.write_text("".join(itertools.islice(pieces, words)), encoding="utf-8")
            run = splf("predict", trained(folder)[0], "--data", text, "--out", text.with_suffix(".jsonl"))
            yield [f"{words:,}", *cost(run)]

    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Words", "Time", "CPU", "Memory"], rows(Path(scratch, "novel.txt")))


def long_document(data: Path) -> str:
    """LitBank excerpts end to end, as one document."""
    sentences: dict[tuple[int, int], list[str]] = {}
    clusters: dict[tuple[int, int], list[list[int]]] = {}
    tokens = mentions = 0
    for number, sample in enumerate(documents(data / "coref/litbank/train")):
        for token in sample.x.tokens:
            sentences.setdefault((number, token.sentence), []).append(token.word)
        for mention, entity in list(zip(sample.x.mentions, sample.y, strict=True))[: LONG_MENTIONS - mentions]:
            clusters.setdefault((number, entity), []).append([tokens + mention.start, tokens + mention.end])
        tokens, mentions = tokens + len(sample.x.tokens), mentions + len(sample.y)
        if mentions >= LONG_MENTIONS:
            break
    return json.dumps({"sentences": list(sentences.values()), "clusters": list(clusters.values())})


def long(data: Path) -> None:
    def rows(folder: Path):
        text, model = folder / "long.jsonlines", folder / "model.splf"
        text.write_text(long_document(data))
        settings = {"antecedent": ["--solver", "spl", "-o", "detector=false"]}
        settings["forest"] = ["--solver", "cccp", "--preset", "paper", "-C", "0.01", "--epsilon", "0.01"]
        for name, arguments in settings.items():
            run = train(*arguments, "--data", text, "--out", model)
            yield [name, f"`train {' '.join(arguments)}`", run.json["converged"], *cost(run)]
            yield [name, "`predict`", "", *cost(splf("predict", model, "--data", text, "--out", folder / "out.conll"))]

    with tempfile.TemporaryDirectory() as folder:
        print_table(["Model", "Command", "Converged", "Time", "CPU", "Memory"], rows(Path(folder)))


def forest(data: Path) -> None:
    def rows():
        folder = data / "coref/litbank"
        files = [part for path in sorted((folder / "train").iterdir())[:30] for part in ("--data", path)]
        for loss in ("mitre", "pairwise"):
            options = ["--preset", "paper", "--solver", "cccp", "-o", f"loss={loss}"]
            run = train(*options, *files, "--test", folder / "test")
            figures = [f"{run.json['metrics']['test'][key]:.1f}" for key in ("conll", "mitre_loss", "pairwise_loss")]
            yield [loss, *figures, f"{run.json['oracle_passes']:.0f}", *cost(run)]

    print_table(["Loss", "CoNLL F1", "MITRE loss", "Pairwise loss", "Passes", "Time", "CPU", "Memory"], rows())


PARTS = {part.__name__: part for part in (demo, corpora, found, encoder, novel, long, forest)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds coref/")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    chosen = parser.parse_args()
    for part in chosen.parts or PARTS:
        PARTS[part](chosen.data)
