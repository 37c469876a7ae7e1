import json
import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from command import splf
from scipy.sparse import csr_array

from spl_framework import DataWarning, Sample, make_task, read_samples
from spl_framework.tasks.repeats import warn_of_repeats
from splf_objects import Photo

WORDS = ["Ann", "met", "Bo", "and", "she", "smiled"]


def conll(name, words, marks):
    rows = "".join(f"{name} 0 {at} {word} {mark}\n" for at, (word, mark) in enumerate(zip(words, marks, strict=True)))
    return f"#begin document ({name}); part 000\n{rows}\n#end document\n"


@pytest.mark.parametrize(("model", "count"), [("antecedent", "3 of 9"), ("forest", "1 of 3")])
def test_predictions_among_the_gold_files_are_told_under_any_name_and_format(tmp_path, model, count):
    marks = ["(1)", "-", "(2)", "-", "(1)", "-"]
    (data := tmp_path / "data").mkdir()
    (data / "gold.conll").write_text(conll("a", WORDS, marks) + conll("b", [*WORDS[:-1], "left"], marks))
    trained = splf("train", "--task", "coref", "-o", f"model={model}", "--data", data, "--out", tmp_path / "m")
    assert "epeat" not in trained.stderr
    splf("predict", tmp_path / "m", "--data", data, "--out", data / "response.conll")
    assert splf("evaluate", tmp_path / "m", "--data", data).stderr.count("samples repeat an earlier one") == 1
    (data / "response.conll").unlink()
    other = {"doc_key": "c", "sentences": [WORDS], "clusters": [[[0, 0]], [[2, 2], [4, 4]]]}
    (data / "other.jsonl").write_text(json.dumps(other))
    assert f"{count} samples repeat" in splf("evaluate", tmp_path / "m", "--data", data).stderr


@pytest.mark.parametrize("command", ["train", "compare"])
def test_a_strangers_test_data_that_was_trained_on_is_told_once(notes, command):
    assert "epeat" not in splf(command, *notes).stderr
    shutil.copy("data/a2.txt", "b.txt")
    shutil.copy("data/b1.txt", "data/b3.txt")
    (line,) = [line for line in splf(command, *notes, "--test", "b.txt").stderr.splitlines() if "epeat" in line]
    assert (
        f"1 of 1 test samples are also in the training data: sample 1 (b.txt) is sample 2 ({Path('data/a2.txt')})"
        in line
    )
    assert "1 of 5 samples repeat" in line


@dataclass
class Named:
    name: str
    value: object


class Node:
    __slots__ = ("graph", "value")

    def __init__(self, value, graph=None):
        self.value, self.graph = value, graph


def told(inputs):
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        warn_of_repeats(object(), [Sample(x, 0) for x in inputs])
    return [str(each.message)[:6] for each in heard]


@pytest.mark.parametrize(
    "make",
    [
        str,
        int,
        lambda k: (k, 0.5),
        lambda k: {"a": [np.full(2000, k)]},
        lambda k: np.array([[k], "a"], object),
        lambda k: csr_array([[0, k]]),
        lambda k: Named(str(k), 0),
        lambda k: Named(str(np.random.default_rng().random()), np.array([k])),
        lambda k: Path(f"{k}.png"),
        lambda k: frozenset([k]),
        Node,
    ],
)
def test_inputs_of_any_type_are_compared_by_value(make):
    assert told([make(-1), make(-2), make(3)]) == []
    assert told([make(-1), make(-2), make(-1)]) == ["1 of 3"]


def test_cycles_and_inputs_that_cannot_be_taken_apart_raise_no_alarm():
    graph = []
    graph += [Node(1, graph), Node(2, graph)]
    assert told(graph) == []
    streams = [iter([1]), (k for k in [1])]
    assert told(streams) == []
    assert [list(stream) for stream in streams] == [[1], [1]]


def test_generated_controls_are_not_repeats_of_the_users_sequences(tmp_path):
    task = make_task("motif")
    (tmp_path / "a.fa").write_text(f">a\n{'A' * 40}\n>b\n{'ACGTTGCAGT' * 4}\n")
    with pytest.warns(DataWarning, match="shuffles") as heard:
        samples = read_samples(task, tmp_path / "a.fa")
        warn_of_repeats(task, samples)
    assert len({sample.x for sample in samples}) < len(samples)
    assert not any("epeat" in str(each.message) for each in heard)


def test_a_copied_photo_is_told_whatever_its_true_boxes():
    dark, light = np.zeros((8, 8, 3), np.uint8), np.ones((8, 8, 3), np.uint8)
    photos = [Photo(pixels, 8, 8, true_boxes=((0, 0, n, n),)) for n, pixels in enumerate((dark, light, dark.copy()), 1)]
    with pytest.warns(DataWarning, match="1 of 3 samples repeat"):
        warn_of_repeats(make_task("objects"), [Sample(photo, "cat") for photo in photos])
