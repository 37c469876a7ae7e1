import csv
import gzip
import io
from pathlib import Path

import numpy as np
import pytest
from command import TOYS, splf, splf_json
from toys import Bags, FastBags, bags

import spl_framework
from spl_framework.cli import predict
from spl_framework.files.writing import write_output

READER = """
class Reader(FastBags):
    def read(self, reading):
        print("a plugin's chatter")
        lines = [line for source in reading.sources for line in source.path.read_text().splitlines()]
        return [splf.Sample(bag.x, bag.y, name=line) for line, bag in zip(lines, bags(n=len(lines)))]

    def summarise(self, run):
        return splf.Summary({"first": run.samples[0].name})

FastBags = Reader
"""
LATE_REFUSAL = """
def refuse(self, results):
    raise splf.InputError("no good")

FastBags.metrics = refuse
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("task.py").write_text(Path(TOYS).read_text() + READER)
    Path("names.txt").write_text("\n".join(["[red]\x1b[31m", "=1+1", *map(str, range(20))]))


def test_the_demo_says_what_it_is_and_the_json_has_its_keys():
    result = splf("train", "--task", TOYS)
    assert "generated demo data" in result.stderr and "converged" in result.stdout
    facts = splf_json("train", "--task", TOYS, "--solver", "spl:mu=2", "--seed", 3)
    assert {key: facts[key] for key in ("task", "solver", "qp", "seed", "n_train", "converged")} == {
        "task": "toys.py",
        "solver": "spl",
        "qp": "dual",
        "seed": 3,
        "n_train": 30,
        "converged": True,
    }
    assert facts["oracle_passes"] == facts["history"][-1]["passes"]
    assert facts["objective"] == min(step["objective"] for step in facts["history"])
    assert set(facts["seconds"]) == {"load", "train"} and set(facts["metrics"]) == {"train", "test"}


def test_train_evaluate_and_predict_agree_and_keep_text_as_text(here):
    data = ("--task", "task.py", "--data", "names.txt")
    facts = splf_json("train", *data, "--out", "model")
    assert splf_json("evaluate", "model", *data)["metrics"] == facts["metrics"]["train"]
    splf("predict", "model", *data, "--out", "out.csv")
    assert splf("predict", "model", *data).stdout == Path("out.csv").read_text()
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    wrong = [row["class"] != sample.y for row, sample in zip(rows, bags(n=22), strict=True)]
    assert 100 * np.mean(wrong) == pytest.approx(facts["metrics"]["train"]["error"])
    assert rows[1]["name"] == "'=1+1"
    assert "[red]\\x1b[31m" in splf("train", *data).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--task", "corefs"], "did you mean coref"),
        (["--task", "gone.py"], "no such file"),
        (["--solver", "slp"], "no solver called 'slp'"),
        (["--solver", "spl:mu=1"], "at least 1.001"),
        (["--solver", "spl:mu"], "KEY=VALUE"),
        (["--solver", "spl:pace=quick"], "no pace called 'quick'"),
        (["--qp", "mosek"], "installed: dual, osqp"),
        (["--preset", "paper"], "no preset 'paper'"),
        (["-o", "size=3"], "no option 'size'"),
        (["-C", "0"], "C cannot be 0"),
        (["-C", "nan"], "C cannot be nan"),
        (["--epsilon", "-1"], "epsilon cannot be -1"),
        (["--restarts", "0"], "restarts cannot be 0"),
        (["--resume"], "add --checkpoint"),
        (["--data", "gone.txt"], "gone.txt: no such file"),
        (["--data", "names.txt", "--test", "gone.txt"], "gone.txt: no such file"),
        (["--data", "empty.txt"], "no samples"),
        (["--data", "one.txt"], "one class only"),
        (["--data", "names.txt", "--out", "names.txt"], "choose another name"),
        (["--out", "nowhere/model"], "make its folder"),
        (["--out", "."], "is a folder"),
    ],
)
def test_bad_input_gets_one_message_and_overwrites_nothing(here, arguments, message):
    for name, text in {"model": "precious", "empty.txt": "", "one.txt": "only"}.items():
        Path(name).write_text(text)
    before = {path: path.read_bytes() for path in Path().glob("*.*") if path.is_file()}
    result = splf("train", "--task", "task.py", "--out", "model", *arguments, "--json", status=2)
    assert message in result.stderr and result.stderr.count("Error") == 1 and result.stdout == ""
    assert Path("model").read_text() == "precious" and all(path.read_bytes() == before[path] for path in before)


@pytest.mark.parametrize("task", [Bags, FastBags])
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("latent", [0, 2])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_features_that_are_not_finite_name_their_sample(task, value, latent):
    samples = bags()
    samples[20].x[latent, 1] = value
    with pytest.raises(spl_framework.InputError, match=r"sample 21 \(bag20\).*NaN"):
        spl_framework.train(task, samples)


@pytest.mark.parametrize("out", ["drawn/", "one.jpg"])
def test_a_table_is_not_written_under_the_name_of_a_folder_or_picture(here, out):
    data = ("--task", "task.py", "--data", "names.txt")
    splf("train", *data, "--out", "model")
    assert "add --format" in splf("predict", "model", *data, "--out", out, status=2).stderr
    assert not Path(out).exists()


def test_an_out_that_ends_in_gz_is_gzipped(here):
    data = ("--task", "task.py", "--data", "names.txt")
    splf("train", *data, "--out", "model")
    splf("predict", "model", *data, "--out", "out.csv.gz")
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == splf("predict", "model", *data).stdout


def test_bad_test_data_found_after_training_loses_neither_model(here):
    Path("task.py").write_text(Path("task.py").read_text() + LATE_REFUSAL)
    Path("model").write_text("precious")
    splf("train", "--task", "task.py", "--out", "model", status=2)
    (kept,) = Path().glob("interrupted-*.splf")
    assert Path("model").read_text() == "precious" and spl_framework.load_model(kept, "task.py").converged


def test_predict_without_out_names_a_folder_and_shows_crlf_as_line_ends(here, monkeypatch):
    contents = {"folder": [("a.txt", b"")], "picture": b"", "crlf": "a\r\nb\rc\r\n"}
    formats = f"[splf.Format(k, '', lambda _, v=v: v, needs_data=False) for k, v in {contents!r}.items()]"
    Path("task.py").write_text(Path(TOYS).read_text() + f"FastBags.formats = lambda _: {formats}")
    splf("train", "--task", "task.py", "--solver", "cccp", "--out", "model")
    command = "predict", "model", "--task", "task.py", "--format"
    assert "makes a folder" in splf(*command, "folder", status=2).stderr
    assert "is not text" in splf(*command, "picture", status=2).stderr
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(predict, "stdout", lambda: terminal)
    splf(*command, "crlf")
    assert terminal.getvalue() == "a\nb\\rc\n"


def test_a_folder_of_outputs_stays_in_its_folder(tmp_path):
    with pytest.raises(spl_framework.InputError, match="leads out"):
        write_output(tmp_path / "out", [("../escaped", b"")])


def test_a_plugins_options_are_listed():
    assert "mu" in splf("plugins", "spl").stdout
    (entry,) = splf_json("plugins", "digits")["plugins"]
    assert entry["presets"]["paper"]["C"] == 150


@pytest.mark.parametrize(("C", "warned"), [(1e-4, True), (100, False)])
def test_a_model_no_better_than_zero_gets_a_warning(C, warned):
    assert ("barely below that of w = 0" in splf("train", "--task", TOYS, "-C", C).stderr) == warned
