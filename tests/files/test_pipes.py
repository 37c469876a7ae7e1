import gzip
import io
import os
import struct
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import spl_framework as splf
from spl_framework.cli import app
from spl_framework.core import limits
from spl_framework.tasks.repeats import warn_of_repeats

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/fd and /dev/full")
PIXELS = np.tril(np.full((28, 28), 255, np.uint8))


def saved(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def conllu():
    rows = [("Ann", "Entity=(e1)"), ("saw", "_"), ("herself", "Entity=(e1)")]
    lines = (f"{at}\t{word}\t_\tX\t_\t_\t0\troot\t_\t{misc}\n" for at, (word, misc) in enumerate(rows, 1))
    return ("# newdoc id = a\n# global.Entity = eid\n" + "".join(lines) + "\n").encode()


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def piped(content, *arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), input=content, catch_exceptions=False)
    assert result.exit_code == status, result.output
    assert "scratch" not in result.output
    assert not list(Path(tempfile.gettempdir()).iterdir())
    return result


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("task", "name", "content"),
    [
        ("coref", "a.conllu", conllu()),
        ("coref", "a.jsonl", b'{"doc_key": "a", "sentences": [["I", "me"]], "clusters": [[[0, 0], [1, 1]]]}'),
        ("motif", "a.fa", b">a\nACGTACGTTTGACCAGTAGGA\n"),
        ("digits", "a.npz", saved(lambda file: np.savez(file, images=PIXELS[None]))),
        ("digits", "a-ubyte", struct.pack(">4I", 0x803, 1, 28, 28) + PIXELS.tobytes()),
        ("digits", "a.png", saved(lambda file: Image.fromarray(PIXELS).save(file, "PNG"))),
        ("objects", "a.jpg", saved(lambda file: Image.fromarray(PIXELS).resize((96, 96)).save(file, "JPEG"))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_descriptor_gives_what_the_file_gives(tmp_path, task, name, content, pack):
    (tmp_path / name).write_bytes(content)
    reader, writer = os.pipe()
    os.write(writer, pack(content))
    os.close(writer)
    pipe, file = (splf.read_samples(task, data, "predict") for data in (f"/dev/fd/{reader}", tmp_path / name))
    os.close(reader)
    renamed = [each.name.replace(str(tmp_path), "/dev/fd").replace(name, str(reader)) for each in file]
    assert [each.name for each in pipe] == renamed
    with pytest.warns(splf.DataWarning, match=f"{len(file)} of {len(file)} test samples"):
        warn_of_repeats(splf.make_task(task), file, pipe)


def test_standard_input_may_be_labelled_and_named_twice(tmp_path):
    fasta = "".join(f">s\n{''.join(row)}\n" for row in np.random.default_rng(0).choice(list("ACGT"), (6, 30)))
    arguments = "train", "--task", "motif", "--solver", "cccp", "--data", "bound=-", "--test", "bound=/dev/stdin"
    assert "test samples are also in the training data" in piped(fasta, *arguments).stderr


def test_a_named_pipe_keeps_its_name_for_a_strangers_task(notes):
    os.mkfifo("a.txt.gz")
    threading.Thread(target=Path("a.txt.gz").write_bytes, args=[gzip.compress(b"1 -1")], daemon=True).start()
    assert "sample 1 (a.txt.gz) is sample 1" in piped("", "train", *notes, "--test", "a.txt.gz").stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "Error: -: nothing came"),
        (b"\n\nhello", "Error: -, line 3:"),
        (gzip.compress(b"hello")[:-6], "Error: -: the gzip data is cut"),
        (b"x" * 1001, "Error: -: is over the limit"),
        (gzip.compress(b"x" * 1001), "Error: -: is over the limit"),
    ],
    ids=range(5),
)
def test_bad_data_is_called_what_the_user_called_it(monkeypatch, content, message):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    assert message in piped(content, "train", "--task", "coref", "--data", "-", status=2).stderr


def test_a_piped_table_says_why_its_images_are_not_found():
    result = piped("image,class\na.jpg,cat\n", "train", "--task", "objects", "--data", "-", status=2)
    assert "a pipe has no folder" in result.stderr


def run(*arguments, **streams):
    command = [sys.executable, "-m", "spl_framework", *arguments]
    return subprocess.run(command, **{"stderr": subprocess.PIPE, **streams}, text=True, check=False, timeout=100)


def test_a_file_behind_standard_input_is_not_replaced(notes):
    Path("b.txt").write_text("3 4")
    with Path("b.txt").open() as file:
        assert "also reads" in run("train", *notes, "--test", "-", "--out", "b.txt", stdin=file).stderr
    assert Path("b.txt").read_text() == "3 4"


def test_a_full_disk_is_one_message_and_loses_no_model(notes):
    predict = "predict", "m.splf", *notes[:2], *notes[4:]
    with Path("/dev/full").open("w") as full:
        assert run("train", *notes, "--out", "m.splf", stdout=full, stderr=full).returncode == 1
        for arguments in (["--help"], predict):
            result = run(*arguments, stdout=full)
            assert (
                result.stderr
                == "Error: standard output cannot be written (No space left on device); send it elsewhere\n"
            )
            assert result.returncode == 1
    reader, writer = os.pipe()
    os.close(reader)
    for arguments in (predict, [*predict, "--out", "/dev/stdout"]):
        result = run(*arguments, stdout=writer)
        assert (result.stderr, result.returncode) == ("", 1)
    os.close(writer)
