"""No output takes the place of a file that the command reads."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from command import splf
from PIL import Image

import spl_framework


def refused(victim, *arguments):
    before = Path(victim).read_bytes()
    result = splf(*arguments, status=2)
    assert "also reads" in result.stderr
    assert Path(victim).read_bytes() == before
    return result


@pytest.mark.parametrize("way", ["numpy", "lazy", "program"])
@pytest.mark.parametrize("flags", [["--out"], ["--report"]])
def test_a_file_in_the_data_folder_is_kept_however_it_is_read(notes, way, flags):
    refused("data/a1.txt", "train", *notes, "-o", f"way={way}", *flags, "data/a1.txt")
    assert not list(Path().glob("*.splf"))


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize("victim", ["data/a1.txt", "notes.py", "m.splf"])
def test_a_link_to_an_input_is_refused(notes, link, victim):
    splf("train", *notes, "--out", "m.splf")
    link(Path("alias"), Path(victim).absolute())
    refused(victim, "predict", "m.splf", "--task", "notes.py", "--data", "data", "--out", "alias")


def test_an_options_file_and_a_plugin_of_another_kind_are_kept(notes):
    Path("words.h5").write_text("words")
    refused("words.h5", "train", *notes, "-o", "extra=words.h5", "--out", "words.h5")
    source = "import spl_framework as s\nclass Ear:\n  @s.hookimpl\n  def splf_training_ended(self): pass\n"
    Path("ear.py").write_text(source + "@s.hookimpl\ndef splf_listener(): return Ear\n")
    for _ in "source", "compiled":
        refused("ear.py", "train", *notes, "--listener", "ear.py", "--out", "ear.py")


def test_the_labels_beside_an_idx_file_are_kept(tmp_path):
    images, labels = tmp_path / "a-images-idx3-ubyte", tmp_path / "a-labels-idx1-ubyte"
    images.write_bytes(struct.pack(">4I", 0x803, 2, 8, 8) + bytes(range(128)))
    labels.write_bytes(struct.pack(">2I", 0x801, 2) + b"\1\7")
    refused(labels, "train", "--task", "digits", "--data", images, "--out", labels)


def test_a_file_first_read_after_training_is_kept_and_so_is_the_model(notes):
    Path("late.dat").write_text("1")
    refused("late.dat", "train", *notes, "--out", "late.dat")
    assert spl_framework.load_model(next(Path().glob("*.splf")), "notes.py").converged


def test_a_folder_is_not_begun_if_it_would_replace_what_its_format_reads(notes):
    splf("train", *notes, "--out", "m.splf")
    Path("pages").mkdir()
    Path("pages/first").write_text("mine")
    refused("pages/first", "predict", "m.splf", *notes[:2], *notes[4:], "--format", "late", "--out", "pages")
    assert [path.name for path in Path("pages").iterdir()] == ["first"]


def test_compare_refuses_before_its_first_run(notes):
    shutil.copy("data/a1.txt", "summary.csv")
    refused("summary.csv", "compare", *notes, "--data", "summary.csv", "--out", ".")
    assert not list(Path("runs").iterdir())


@pytest.mark.parametrize("way", ["numpy", "lazy"])
def test_earlier_outputs_are_written_again_even_in_the_data_folder(notes, way):
    outputs = "--out", "data/m.splf", "--report", "data/r.html", "--checkpoint", "data/c", "--resume"
    for _ in range(2):
        splf("train", *notes, "-o", f"way={way}", *outputs[: 7 if way == "numpy" else 2])
        splf("predict", "data/m.splf", *notes[:2], *notes[4:], "--out", "data/guesses.csv")
        assert Path("data/guesses.csv").read_text() == "text"
        Path("data/guesses.csv").write_text("old")


def test_compare_makes_a_damaged_run_again(notes):
    splf("compare", *notes, "--out", "out")
    (run,) = Path("out/runs").iterdir()
    run.write_text("{")
    splf("compare", *notes, "--out", "out")
    assert "objective" in run.read_text()


def test_predict_keeps_photos_and_marks_that_it_does_not_need(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for shade, name in enumerate("ab"):
        Path("images", name).mkdir(parents=True)
        Image.new("L", (64, 64), shade).save(f"images/{name}/{name}.png")
    splf("train", "--task", "objects", "--solver", "cccp", "--data", "images", "--out", "m.splf")
    Path("labels/b").mkdir(parents=True)
    marks = "images/a/a.xml", "labels/b/b.txt", "images/_annotations.coco.json"
    for path in marks:
        Path(path).write_text("gold")
    # A name that ends in .png asks for the templates, which need no data.
    for victim in ("images/a/a.png", *marks):
        refused(victim, "predict", "m.splf", "--data", "images", "--out", victim)
    for _ in range(2):
        splf("predict", "m.splf", "--data", "images", "--out", "templates.png")


def test_predict_keeps_the_labels_beside_an_array(tmp_path):
    images, labels, model = tmp_path / "X_test.npy", tmp_path / "y_test.npy", tmp_path / "m.splf"
    np.save(images, np.random.default_rng(0).random((4, 8, 8)))
    np.save(labels, [1, 7, 1, 7])
    splf("train", "--task", "digits", "--solver", "cccp", "--data", images, "--out", model)
    refused(labels, "predict", model, "--data", images, "--out", labels)
