"""Give ``splf`` input past each stated limit, within 4 GB and a minute: ``python limits.py [WORD]``.

WORD picks the rows that contain it. The exit status is 1 unless each input is refused for the limit that it passes.
"""

import argparse
import contextlib
import gzip
import json
import os
import resource
import struct
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from pathlib import Path

from measure import ONE_THREAD, print_table

MIB = 2**20
MEMORY = 4 * 10**9
SECONDS = 60
WIDE_TASK = """
from spl_framework import ClassTask, Sample, hookimpl

class Wide(ClassTask):
    n_features = 2**26 + 1
    def joint_feature(self, x, y, h): raise NotImplementedError
    def batch(self, samples): raise NotImplementedError
    def n_latents(self, x, y): return 1
    def demo(self, rng): return [Sample(0, "a"), Sample(1, "b")]

@hookimpl
def splf_task(): return Wide
"""


def train(task, name, content, *options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return ["train", "--task", task, "--data", name, *options]


def bomb(task, unit, mebibytes, head=b""):
    """Gzip files may be joined end to end, so one packed piece serves for all."""
    piece = gzip.compress(unit * (8 * MIB // len(unit)))
    return train(task, "bomb.gz", gzip.compress(head) + piece * (mebibytes // 8))


def zip_bomb(name, sizes):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for member, mebibytes in sizes.items():
            with archive.open(member, "w", force_zip64=True) as file:
                for _ in range(mebibytes):
                    file.write(b" " * MIB)
    return name


def png(side):
    """A black picture of one bit a pixel."""
    chunks = [
        b"IHDR" + struct.pack(">2I5B", side, side, 1, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(bytes(side * (1 + -(-side // 8))), 1),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def photos(count, side):
    Path("0.png").write_bytes(png(side))
    for number in range(1, count):
        os.link("0.png", f"{number}.png")
    return train("objects", "photos.csv", "".join(f"{number}.png,{number % 2}\n" for number in range(count)))


def conll(cells, *options):
    rows = "".join(f"d 0 {number} it {cell}\n" for number, cell in enumerate(cells))
    return train("coref", "a.conll", f"#begin document (d); part 000\n{rows}#end document\n", *options)


def jsonlines(mentions):
    document = {"doc_key": "d", "sentences": [["it"] * mentions], "clusters": [[[n, n] for n in range(mentions)]]}
    return train("coref", "a.jsonl", json.dumps(document))


def wide_task():
    Path("wide.py").write_text(WIDE_TASK)
    return ["train", "--task", "wide.py"]


# What is given, the limit that the message must name, and how to make the command.
CASES = [
    ("Gzip of 5 GiB, in empty lines", "25,000,000", lambda: bomb("digits", b"\n", 5120)),
    ("Gzip of 16 million empty lines", "2,000,000", lambda: bomb("digits", b"\n", 16)),
    ("Gzip of 5 GiB, in short FASTA records", "25,000,000", lambda: bomb("motif", b">a\nACGT\n", 5120)),
    ("Gzip of 5 GiB, in lines of 1,000 bases", "4,294,967,296", lambda: bomb("motif", b"ACGT" * 250 + b"\n", 5120)),
    (
        "Gzip of 5 GiB, as IDX",
        "4,294,967,296",
        lambda: bomb("digits", b"\0", 5120, struct.pack(">4I", 0x803, 5 * MIB, 32, 32)),
    ),
    (
        "`.npz` of 4.1 GiB",
        "4,294,967,296",
        lambda: ["train", "--task", "digits", "--data", zip_bomb("a.npz", {"x.npy": 4200})],
    ),
    ("A line of 512 MiB", "33,554,432", lambda: bomb("coref", b"a", 512)),
    ("Rows of 8 million cells", "1,048,576", lambda: bomb("digits", b"," * (8 * MIB - 1) + b"\n", 512)),
    ("A cell of 8 MiB", "131,072", lambda: bomb("digits", b"a", 8)),
    ("An image of 121 million pixels", "120,000,000", lambda: photos(2, 11_000)),
    ("An image of 900 million pixels", "120,000,000", lambda: photos(2, 30_000)),
    ("20,001 images", "20,000", lambda: photos(20_001, 8)),
    ("10 million mentions in CoNLL", "50,000", lambda: bomb("coref", b"it\t(1)\n\n", 80, b"#begin document\n")),
    ("500,000 mentions in jsonlines", "50,000", lambda: jsonlines(500_000)),
    ("5,001 mentions for the forest model", "5,000", lambda: conll(["(1)"] * 5001, "-o", "model=forest")),
    ("Pair features of mention 5,001", "5,000", lambda: train("coref", "a.pairs", "+1 1:1 # 1 1 5001\n")),
    ("Mentions nested 20,000 deep", "100 deep", lambda: conll(["(1"] * 20_000 + ["1)"] * 20_000)),
    ("Feature index 16,777,217", "16,777,216", lambda: train("coref", "a.pairs", "+1 16777217:1 # 1 1 2\n")),
    ("A task with 67,108,865 weights", "67,108,864", wide_task),
    (
        "EM over a document's forests",
        "100,000",
        lambda: ["train", "--task", "coref", "-o", "model=forest", "--solver", "em"],
    ),
    ("A model of 2.1 GiB", "2,147,483,648", lambda: ["predict", zip_bomb("a.splf", {"model.json": 1, "w.npy": 2150})]),
    ("A model with 300 MiB of JSON", "268,435,456", lambda: ["predict", zip_bomb("a.splf", {"model.json": 300})]),
]


def capped(arguments):
    """The exit status, the last message, and the wall time, CPU time and peak memory."""
    start = time.perf_counter()
    with subprocess.Popen(
        ["timeout", "--signal=KILL", "--foreground", str(SECONDS), sys.executable, "-m", "spl_framework", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | ONE_THREAD,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY)),
    ) as process:
        message = process.stderr.read().strip().rpartition("\n")[2]
        _, status, usage = os.wait4(process.pid, 0)
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return (
        os.waitstatus_to_exitcode(status),
        message,
        [f"{wall:.1f} s", f"{cpu:.1f} s", f"{usage.ru_maxrss // 1024} MB"],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="")
    word, failures = parser.parse_args().word, []

    def rows():
        for name, limit, make in CASES:
            if word in name:
                with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                    status, message, figures = capped(make())
                if status != 2 or limit not in message:
                    failures.append(f"{name}: exit status {status}, {message}")
                yield name, *figures

    print_table(["Input", "Wall time", "Time to refusal, CPU", "Memory"], rows())
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
