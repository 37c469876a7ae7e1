"""Fuzz a reader or the model loader: ``python examples/fuzz_readers.py TARGET FOLDER [--seconds N]``.

Needs ``pip install atheris``. A reader must give samples or InputError; a model must load, predict and render, or
raise SplfError. The first input that fails at each line of code is copied to FOLDER/TARGET/findings, and the exit
status is then 1.
"""

import argparse
import contextlib
import copy
import gzip
import inspect
import io
import json
import os
import shutil
import sys
import time
import traceback
import warnings
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import atheris
import numpy as np
from PIL import Image

import spl_framework as splf
from spl_framework.core import limits
from spl_framework.files import read_table
from splf_coref.demo import demo_lines
from splf_coref.formats.corpus import read_records, write_corpus

RNG = np.random.default_rng(0)
NPY = b"\x93NUMPY"
MODELS = [
    ("motif", {}),
    ("motif", {"preset": "paper"}),
    ("digits", {"components": 4, "angles": 3}),
    ("digits", {"preset": "paper"}),
    ("objects", {"window": "3x3", "scales": (0.5, 1.0)}),
    ("coref", {}),
    ("coref", {"model": "forest"}),
]
ODD_VALUES = [
    *(None, True, 0, 1, -1, 2, 3, 31, 100, 2**31, 10**30, 10**400, 0.5, 1e308, "", "x", "\ud800", "ACGT" * 99),
    *([], [[]], [0], ["a"], ["a", "a"], [[1, 2], [3]], {}, {"a": 1}, {"$float": "nan"}, {"$float": "inf"}),
    {"$array": "arrays/0"},
]
ARRAY_CHANGES = [
    *(np.ravel, np.transpose, np.zeros_like, np.sum, np.atleast_3d),
    *(lambda a, part=part: np.atleast_1d(a)[part] for part in (np.s_[:0], np.s_[:1], np.s_[1:], np.s_[..., :-1])),
    *(lambda a, kind=kind: a.astype(kind) for kind in ("?", "i1", "f2", ">f8", "c8", "U3", "M8[s]")),
    *(lambda a, value=value: np.full(a.shape, value) for value in (np.nan, np.inf, 1e308, -1e308)),
    lambda a: np.repeat(a, 2, axis=0),
]


@dataclass
class Case:
    """A seed. The file `name` is fuzzed, and the task reads `data`, which is that file unless given."""

    name: str
    content: str | bytes
    options: dict[str, Any] = field(default_factory=dict)
    data: str = ""


def npy(*arrays):
    file = io.BytesIO()
    for array in arrays:
        np.save(file, array)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return file.getvalue()


def chain_cases():
    yield Case("a", "-DOCSTART- -X- O\n\n# id = 1\nEU NNP B-ORG\n# # ?\n\nIt PRP O|B-ORG\n? . O\n")
    yield Case("a", 'id\tword\ttag\n1\t""""\tX\n2-3\tab\t_\n2\ta b\t\\?\n\n1\t?\t?\n', {"column": "tag"})
    rows = (f"{n}\tit\tit\tPRON\tA|B\t_\t0\troot\t_\t_\n" for n in ("1-2", 1, 2, "2.1"))
    yield Case("a", "# newdoc\n" + "".join(rows), {"column": "xpos"})
    yield Case("a", '{"tokens": ["a", "b", "c"], "tags": ["X", null, ["X", "Y"]], "doc_id": 1}\n{"tokens": []}\n')
    yield Case("a", '{"tokens": ["a", "b"], "ner_tags": [1, -100]}\n', {"tag_names": ("O", "B-X")})
    yield Case("a", "@weight:2\nX\tw[0]=a\\:b\tn:0.5\n?\tw[0]=\\\\\t__EOS__\n")
    yield Case("a", 'He said, "Go (now)."\nWhy not?\n')


def coref_cases():
    record = next(read_records(demo_lines(RNG), Path("demo")))
    for name in ("conll", "conllu", "jsonlines"):
        text = write_corpus([(record.document, record.entities)], name)
        yield Case("a", text if name == "jsonlines" else text.split("\n\n")[0] + "\n\n#end document\n")
    words = "d 0 0 She PRP (TOP(S(NP*) - - - A (PERSON) (1)\nd 0 1 saw VBD (VP* - - - A * (2\n"
    yield Case("a", f"#begin document (d); part 000\n{words}d 0 2 her PRP (NP*)))) - - - A * (1)|2)\n\n#end document\n")
    rows = [
        ("0.1", "_", "(e3)"),
        (1, 0, "(e1-x-1)"),
        (2, 1, "(e2[1/2]-x-1)"),
        ("2.1", "_", "(e1)"),
        (3, 2, "(e2[2/2])"),
    ]
    lines = (f"{n}\tit\tit\tPRON\tPRP\tNumber=Sing\t{head}\tobj\t_\tEntity={entity}\n" for n, head, entity in rows)
    yield Case("a", "# newdoc id = d\n# global.Entity = eid-etype-head\n" + "".join(lines) + "\n")
    document = {"doc_key": "d", "sentences": [["a", "b"]], "speakers": [["x", "y"]], "clusters": [[[0, 0], [1, 1]]]}
    yield Case("a", json.dumps(document))
    pieces = {"sentences": [["[CLS]", "a", "##b"]], "subtoken_map": [0, 0, 0], "sentence_map": [0, 0, 0]}
    yield Case("a", json.dumps({**pieces, "clusters": [[[1, 2]]]}))
    yield Case("a", json.dumps({"id": "d", "sentences": [["a"], ["b"]], "mention_clusters": [[[0, 0, 1], [1, 0, 1]]]}))
    yield Case("a", json.dumps({"cased_words": ["a", "b"], "sent_id": [0, 1], "part_id": 1, "clusters": [[[0, 1]]]}))
    yield Case("a", "+1 1:0.5 2:1 # 1 1 2\n-1 1:-2e3 # 1 1 3\n-1 3:1 # 1 2 3\n")


def motif_cases():
    dna = ["".join(RNG.choice(list("ACGT"), 20)) for _ in range(6)]
    fasta = "".join(f">s{n} x\n{x}\nacgun\n" for n, x in enumerate(dna))
    yield Case("a.fa", fasta)
    yield Case("a.fa.gz", gzip.compress(fasta.encode()))
    yield Case("a", "6\n" + "".join(f"s{n}:{(-1) ** n}:0:{x}\n" for n, x in enumerate(dna)))
    yield Case("a", "name,sequence,label\n" + "".join(f"s{n},{x},{n % 2}\n" for n, x in enumerate(dna)))
    yield Case("a", "".join(f"{x};k{n % 2}\n" for n, x in enumerate(dna)), {"bound": "k1", "column": "2"})
    yield Case("a", "".join(f"{n}.5\t{x}\n" for n, x in enumerate(dna)), {"positives": 2})
    yield Case(
        "a",
        "".join(f"@r{n} x\n{x}\n+\n{mark}{'I' * 19}\n" for n, (x, mark) in enumerate(zip(dna, ">@+#", strict=False))),
    )
    for separator in "\t ":
        kmers = (" ".join(x[start : start + 6] for start in range(15)) for x in dna)
        yield Case("a", "".join(f"{x}{separator}{n % 2}\n" for n, x in enumerate(kmers)))


def digits_cases():
    images, labels = RNG.integers(0, 255, (2, 4, 4), np.uint8), np.array([1, 7], np.uint8)
    for name, array in (("a-images", images), ("a-labels", labels), ("a-images", images.astype(">f8"))):
        header = bytes([0, 0, 8 if array.itemsize == 1 else 14, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        yield Case(name, header + array.tobytes(), data="a-images")
    yield Case("a.npz", npy(images, labels))
    yield Case("a.npz", npy(images.reshape(2, 16) / 255, np.array(["a", "b"])))
    yield Case("a.npz", npy(images[..., None].astype("i8"), np.eye(2)))
    yield Case("a.npz", zipped([("x_train.npy", npy(images)), ("y_train.npy", npy(labels))]))
    wild = RNG.random((4, 4, 4), np.float32)
    wild[1, 2, 2] = -999
    yield Case("emnist-x.npy", npy(wild))
    yield Case("emnist-y.npy", npy(np.arange(4)), data="emnist-x.npy")
    rows = "".join(
        f"{y},{','.join(map(str, x.ravel() * (x.ravel() > 200)))}\n" for x, y in zip(images, labels, strict=True)
    )
    yield Case("a.csv", rows)
    yield Case("a.csv", "label," + ",".join(f"pixel{n}" for n in range(16)) + "\n" + rows)


def objects_cases():
    for name in ("a.png", "b.png"):
        Image.fromarray(RNG.integers(0, 255, (12, 16, 3), np.uint8)).save(name)
    Path("plain.csv").write_text("a.png,cat\nb.png,dog\n")
    yield Case("a.csv", "image,class,xmin,ymin,xmax,ymax\na.png,cat,1,2,9,8.5\nb.png,dog,,,,\n")
    yield Case("a.csv", "a.png;cat\nb.png;dog\n")
    box = "<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>9</xmax><ymax>8</ymax></bndbox>"
    voc = f"<size><width>16</width><height>12</height></size><object><name>cat</name>{box}</object>"
    yield Case("a.xml", f'<?xml version="1.0" encoding="utf-8"?><annotation>{voc}</annotation>', data="plain.csv")
    yield Case("a.csv", "filename,width,height,class,x1,y1,x2,y2,difficult\na.png,16,12,cat,1,2,9,8,0\n")
    yield Case("a.csv", "filename, cat, dog\na.png, 1, 0\nb.png, 0, 1\n")
    coco = {
        "images": [{"id": 1, "file_name": "a.png", "width": 16, "height": 12}, {"id": 2, "file_name": "b.png"}],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [1, 2, 8, 6.5], "iscrowd": 0}],
    }
    yield Case("a.json", json.dumps(coco))
    for folder in ("yolo/images", "yolo/labels", "voc/JPEGImages", "voc/ImageSets/Main"):
        Path(folder).mkdir(parents=True, exist_ok=True)
    shutil.copy("a.png", "yolo/images")
    shutil.copy("a.png", "voc/JPEGImages")
    yield Case("yolo/labels/a.txt", "0 0.5 0.5 0.4 0.3\n0 0.1 0.1 0.9 0.1 0.5 0.8\n", data="yolo")
    yield Case("yolo/data.yaml", "train: images\nnames:\n  0: cat\n  1: 'dog'\nnc: [2]\n", data="yolo")
    yield Case("yolo/classes.txt", "cat\ndog\n", data="yolo")
    yield Case("voc/ImageSets/Main/train.txt", "a\n")
    for name, kind, saving in (("c.jpg", "u1", {"progressive": True}), ("c.png", "u2", {"transparency": 1})):
        Image.fromarray(RNG.integers(0, 255, (8, 8)).astype(kind)).save(name, **saving)
        yield Case(name, Path(name).read_bytes()[:-2])
    yield Case("maps.npz", npy(*RNG.random((2, 2, 2, 2))), {"features": "maps.npz"}, "plain.csv")


def table_cases():
    rows = "".join(f"c{n};{n % 2};{n},5;{'red' if n % 3 else 'NA'};2024-01-0{n + 1}\n" for n in range(4))
    yield Case("a", "A title\n\nid;label;mass;colour;day\n" + rows)
    yield Case("a", "m,label,a,b\nx,1,1e3,\ny,0,-2,?\nx,,3,4\n", {"bag": "m", "kernel": "rbf"})
    yield Case("a", "1.5 7 a\n2.5 8 b\n", {"label": "-1", "text": "2"})
    yield Case("a", "+1 qid:1 1:0.5 7:1 # x\n-1 qid:2 2:-2e3\n+1 qid:1\n", {"bag": "qid"})
    yield Case("a.npz", npy(RNG.random((3, 2)), np.array([0, 1, 1])))
    yield Case("a.npz", npy(np.array([["a", "1"], ["b", "2"]]), np.array([b"x", b"y"])))


def tables_cases():
    yield Case("a", 'A title\n\nname;label;value\n"a;b";7,0;1,5\nc;NA;−2e3\n')
    yield Case("a", "# x y\n1.0 2\n3e1 4\n")
    yield Case("a", "```\n| name | label |\n| --- | --- |\n| a | 1 |\n```\n")
    yield Case("a", "\ufeff,label,0,1,2\r\n0,a,1,2,3\r\n,,,,\r\n")


def read_every_cell(path, header):
    table = read_table(path, header)
    table.column("label")
    for row in (table.first, *table.rest):
        for column in range(len(row.cells)):
            for read, which in ((table.label, column), (table.number, column), (table.numbers, [column])):
                with contextlib.suppress(splf.InputError):
                    read(row, which)


class ReaderTarget:
    """An input's first byte picks the case and the purpose, and the rest is the file."""

    allowed = splf.InputError

    def __init__(self, name):
        self.name, self.cases = name, list(CASES[name]())
        self.contents = [
            case.content.encode() if isinstance(case.content, str) else case.content for case in self.cases
        ]
        self.seeds = [bytes([n]) + content for n, content in enumerate(self.contents)]
        for case, content in zip(self.cases, self.contents, strict=True):
            self.write(case, content)

    def write(self, case, content):
        # A changed zip fails its checksum, so bare arrays are fuzzed too, and zipped afterwards.
        if content.startswith(NPY) and not case.name.endswith(".npy"):
            names = ("a.png.npy", "b.png.npy") if self.name == "objects" else ("x.npy", "y.npy")
            content = zipped(zip(names, (NPY + part for part in content.split(NPY)[1:]), strict=False))
        Path(case.name).write_bytes(content)

    def run(self, data):
        turn, number = divmod(data[0], len(self.cases))
        case = self.cases[number]
        if case.data:
            for other, content in zip(self.cases, self.contents, strict=True):
                self.write(other, content)
        self.write(case, data[1:])
        if self.name == "tables":
            return read_every_cell(Path(case.name), ["label"] if turn % 2 else [])
        task = splf.make_task(self.name, **case.options)
        samples = splf.read_samples(task, Path(case.data or case.name), "predict" if turn % 2 else "train")
        if self.name == "chain":  # Its output is the input again, so a writer may fail on what the reader took.
            tags = [("X",) * len(sample.x.words) for sample in samples]
            results = splf.Results(np.zeros(1), samples, [splf.Prediction(y, y, 0.0) for y in tags])
            for format in task.formats():
                format.render(results)
        if self.name == "table" and not turn % 2:  # A fitted task reads by other rules, and must encode what it took.
            task.fit(samples)
            vectors = task.batch(splf.read_samples(task, Path(case.name), "evaluate")).vectors
            assert np.isfinite(vectors).all()
        return samples


class ModelTarget:
    """An input picks a trained model, and up to three changes to its JSON and arrays."""

    allowed = splf.SplfError

    def __init__(self):
        limits.MAX_LISTED_PAIRS = 100  # Or each refusal would take seconds.
        self.models = []
        for name, options in MODELS:
            task = splf.make_task(name, **options)
            samples = task.demo(np.random.default_rng(0))
            samples = [samples[row] for row in RNG.permutation(len(samples))[:12]]
            model = splf.train(task, samples, solver="cccp")
            model.save("a.splf")
            model.render(samples[:1])
            with np.load("a.splf") as members:
                arrays = {key: members[key] for key in members if key != "model.json"}
                self.models.append((json.loads(members["model.json"]), arrays, samples[:1]))
        self.seeds = [RNG.bytes(24) for _ in range(300)]

    def run(self, data):
        choices = iter(data)

        def pick(items):
            return items[next(choices, 0) % len(items)]

        document, arrays, samples = pick(self.models)
        document, arrays = copy.deepcopy(document), dict(arrays)
        for _ in range(pick((1, 1, 2, 3))):
            if pick((False, False, True)):
                key = pick(list(arrays))
                with contextlib.suppress(ValueError, TypeError, OverflowError):
                    arrays[key] = pick(ARRAY_CHANGES)(arrays[key])
            else:
                change_node(document, pick)
        members = [(f"{key}.npy", npy(array)) for key, array in arrays.items()]
        Path("a.splf").write_bytes(zipped([("model.json", json.dumps(document)), *members]))
        model = splf.load_model("a.splf")
        model.predict(samples)
        model.render(samples)


def change_node(node, pick):
    # The task's options and state are where a wrong value goes furthest.
    if isinstance(node.get("task"), dict) and node["task"] and pick((True, False)):
        node = node["task"]
    while True:
        key = pick(list(node) if isinstance(node, dict) else range(len(node)))
        if not (isinstance(node[key], dict | list) and node[key] and pick((True, True, True, False))):
            break
        node = node[key]
    if pick(range(8)):
        node[key] = copy.deepcopy(pick(ODD_VALUES))
    else:
        del node[key]


def instrument():
    """Trace the product's plain functions one by one, because Numba cannot compile traced ones."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("splf_", "spl_framework.files", "spl_framework.model")):
            owners = [module, *(value for value in vars(module).values() if inspect.isclass(value))]
            for function in {value for owner in owners for value in vars(owner).values() if inspect.isfunction(value)}:
                if function.__code__.co_filename == module.__file__:
                    atheris.instrument_func(function)


def fuzz(target, folder, seconds):
    places, runs, deadline = set(), 0, time.process_time() + seconds

    def test(data):
        nonlocal runs
        if time.process_time() > deadline:
            print(f"{runs:,} inputs, {len(places)} findings", flush=True)
            os._exit(bool(places))  # libFuzzer's own limit counts wall time, and it never returns.
        runs += 1
        try:
            target.run(data or b"\0")
        except target.allowed:
            pass
        except Exception as error:
            frames = traceback.extract_tb(error.__cause__.__traceback__ if error.__cause__ else error.__traceback__)
            if (place := (frames[-1].filename, frames[-1].lineno)) not in places:
                places.add(place)
                copied = shutil.copytree(".", folder / "findings" / str(len(places)), dirs_exist_ok=True)
                (copied / "traceback.txt").write_text(traceback.format_exc(), errors="backslashreplace")
                print(f"{copied}: {error!r:.300}", flush=True)

    for number, seed in enumerate(target.seeds):
        (folder / "corpus" / f"seed{number}").write_bytes(seed)
    flags = ["-timeout=20", "-rss_limit_mb=3000", "-verbosity=0", f"-artifact_prefix={folder}/"]
    atheris.Setup([sys.argv[0], str(folder / "corpus"), *flags], test)
    atheris.Fuzz()


CASES = {
    "chain": chain_cases,
    "coref": coref_cases,
    "motif": motif_cases,
    "digits": digits_cases,
    "objects": objects_cases,
    "table": table_cases,
    "tables": tables_cases,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=[*CASES, "model"])
    parser.add_argument("folder", type=Path, help="keeps the corpus between runs, and the findings")
    parser.add_argument("--seconds", type=float, default=20, help="CPU time")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve() / arguments.target
    for name in ("corpus", "files"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    os.chdir(folder / "files")
    warnings.simplefilter("ignore")
    if arguments.target == "model":
        target = ModelTarget()
    else:
        target = ReaderTarget(arguments.target)
        for seed in target.seeds:
            target.run(bytes([seed[0] + len(target.cases)]) + seed[1:])  # A seed refused even to predict tests little.
    instrument()
    fuzz(target, folder, arguments.seconds)


if __name__ == "__main__":
    main()
