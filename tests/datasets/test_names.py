import re
from pathlib import Path

import pytest

import spl_framework as splf
from spl_framework import InputError
from spl_framework.datasets import fetch, locate
from spl_framework.datasets.known import known
from spl_framework.tasks.reading import find_sources


def names(data, purpose):
    return [source.path.name for source in find_sources([data], purpose)]


def test_a_name_gives_the_split_that_suits_the_purpose(toy):
    assert names("toy", "train") == names("Toy:TRAIN", "evaluate") == ["a.txt", "b.txt"]
    assert names("toy", "evaluate") == names("toy", "predict") == names("toy:test", "train") == ["c.txt"]


def test_an_existing_path_wins_and_a_path_object_is_never_a_name(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in (Path("toy"), "./toy"):
        with pytest.raises(InputError, match="no such file"):
            names(path, "train")
    Path("toy").mkdir()
    assert names("toy", "train") == ["toy"]
    assert not toy.asked


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("litbnak", "did you mean the public data set litbank"),
        ("litbank:valid", "no split 'valid'; .*dev, test, train"),
        ("mammals:9", "its splits: 1, 2, 3, 4, 5, test_1"),
        ("uniprobe-paper:074_1", "no test file"),
    ],
)
def test_a_wrong_name_says_what_would_do(typed, message):
    with pytest.raises(InputError, match=message):
        names(typed, "evaluate")


@pytest.mark.parametrize(
    ("name", "asked", "train", "test"),
    [
        ("mammals", "3", "train_3", "test_3"),
        ("uniprobe", "max", "Max_v1", "Max_v2"),
        ("uniprobe-paper", "052_4", "train052_4", "test052_4"),
    ],
)
def test_a_pair_gives_both_its_halves(name, asked, train, test):
    assert [known()[name].split_name(asked, purpose) for purpose in ("train", "evaluate")] == [train, test]


@pytest.mark.parametrize(("name", "pair"), [("mammals", "1"), ("uniprobe", "Egr1"), ("uniprobe-paper", "052_1")])
@pytest.mark.parametrize("purpose", ["evaluate", "predict"])
def test_a_bare_name_is_not_scored_on_a_split_that_may_overlap_the_training_data(mirror, name, pair, purpose):
    with pytest.raises(InputError, match=f"several test splits; .* such as {name}:{pair},"):
        names(name, purpose)
    assert not mirror.asked


def test_a_bare_name_trains_on_the_first_pair_and_names_it(tmp_path, capsys):
    (tmp_path / "objects/mammals").mkdir(parents=True)
    (tmp_path / "objects/mammals/train_1.csv").touch()
    assert [path.name for path in locate("mammals", None, "train", tmp_path)] == ["train_1.csv"]
    assert "Test on mammals:1" in capsys.readouterr().err


def test_a_root_is_searched_and_nothing_is_downloaded(toy, tmp_path):
    (tmp_path / "toy/test").mkdir(parents=True)
    (tmp_path / "toy/test/c.txt.gz").touch()
    assert locate("toy", None, "evaluate", tmp_path) == [tmp_path / "toy/test/c.txt.gz"]
    with pytest.raises(InputError, match=r"a\.txt: no such file"):
        locate("toy", None, "train", tmp_path)
    assert not toy.asked


def test_every_file_is_pinned_and_in_a_split():
    for data in known().values():
        patterns = [pattern for split in data.splits.values() for pattern in (split.given, split.beside)]
        assert data.matching(*patterns) == data.files
        assert all(split.table or data.matching(split.given) for split in data.splits.values())
        for file in data.files:
            assert re.fullmatch("[0-9a-f]{64}", file.sha256)
            assert file.url.startswith("https://") and (data.name == "mnist" or re.search("/[0-9a-f]{40}/", file.url))


@pytest.mark.parametrize("fold", range(1, 6))
def test_each_mammals_split_divides_the_photos(fold):
    train, test = (known()["mammals"].splits[f"{part}_{fold}"].table[1].splitlines()[1:] for part in ("train", "test"))
    assert (len(train), len(test), len({*train, *test})) == (245, 26, 271)


@pytest.mark.parametrize(
    ("name", "task", "count"),
    [("litbank", "coref", 10), ("gum", "coref", 12), ("mnist", "digits", 1), ("mammals", "objects", 1),
     ("uniprobe", "motif", 1), ("uniprobe-paper", "motif", 1)],
)  # fmt: skip
def test_the_real_files_pass_their_checksums_and_read_as_the_originals(data, mirror, name, task, count):
    mirror.content = lambda path: (data / path).read_bytes() if (data / path).is_file() else None
    fetch(name)
    pair = next(iter(known()[name].pairs))
    originals = locate(name, pair, "evaluate", data)
    assert len(originals) == count
    fetched = splf.read_samples(task, f"{name}:{pair}", "predict")
    assert len(fetched) == len(splf.read_samples(task, originals, "predict"))
    for table in mirror.cache.rglob("*.csv"):
        assert table.read_bytes() == (data / table.relative_to(mirror.cache)).read_bytes()
