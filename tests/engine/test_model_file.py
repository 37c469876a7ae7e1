import errno
import json
import os
import zipfile
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import FastBags, bags

import spl_framework as splf
from spl_framework.core import limits
from spl_framework.files.archive import read_archive, write_archive


@dataclass(frozen=True)
class Options:
    scale: float = splf.option(1.0, "Part of the model.")
    column: str = splf.option("label", "Part of reading.", reading=True)


class Configured(FastBags):
    Options = Options

    def __init__(self, options):
        self.options = options


@pytest.fixture
def saved(tmp_path):
    splf.train(splf.make_task(Configured, scale=2, column="y"), bags(), "cccp").save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["model.json"])
    change(document)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {**members, "model.json": json.dumps(document)}.items():
            archive.writestr(name, content)


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from(["spl", "em"]))
def test_a_saved_model_predicts_the_same_and_keeps_its_history(tmp_path, seed, solver):
    model = splf.train(FastBags, bags(seed, 13), solver)
    model.save(tmp_path / "model")
    loaded = splf.load_model(tmp_path / "model", FastBags)
    assert loaded.predict(bags(seed + 1)) == model.predict(bags(seed + 1))
    assert [(s.objective, s.K, s.passes, s.easy.tolist()) for s in loaded.history] == [
        (s.objective, s.K, s.passes, s.easy.tolist()) for s in model.history
    ]


keys = st.sampled_from(["$array", "$float", "$$", "a", ""])
trees = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner),
)


@given(trees)
def test_any_json_value_comes_back_whole(tmp_path, tree):
    write_archive(tmp_path / "file", {"value": tree})
    assert read_archive(tmp_path / "file")["value"] == tree


def test_model_options_are_kept_and_reading_options_are_not(saved):
    assert splf.load_model(saved, Configured).task.options == Options(2, "label")
    assert splf.load_model(saved, Configured, column="z").task.options.column == "z"
    with pytest.raises(splf.InputError, match="scale is part of the model"):
        splf.load_model(saved, Configured, scale=3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format_version=99), "version 99.*upgrade spl-framework"),
        (lambda d: d["task"].update(state_version=99), "later version of task.*upgrade"),
        (lambda d: d["task"]["options"].update(novel=1), "no option 'novel'.*upgrade"),
        (lambda d: d.update(w=[1, 2]), "damaged"),
        (lambda d: d.pop("history"), "damaged"),
        (lambda d: d["task"].update(state={}), "damaged"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(splf.InputError, match=message):
        splf.load_model(saved, Configured)


def test_loading_runs_no_file_that_the_model_names(saved, tmp_path):
    script = tmp_path / "named.py"
    script.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    rewrite(saved, lambda d: d["task"].update(name=str(script), installed=True))
    with pytest.raises(splf.InputError, match="--task"):
        splf.load_model(saved)
    assert not (tmp_path / "ran").exists()


def test_pickled_arrays_are_refused(saved):
    with zipfile.ZipFile(saved, "a") as archive, archive.open("arrays/99.npy", "w") as member:
        np.save(member, np.array([{}], object), allow_pickle=True)
    with pytest.raises(splf.InputError, match="damaged"):
        splf.load_model(saved, Configured)


@given(st.data())
def test_a_cut_or_altered_file_gives_a_model_or_an_input_error(saved, tmp_path, data):
    content = bytearray(saved.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    content[place:] = b"" if data.draw(st.booleans()) else bytes([content[place] ^ 0xFF]) + content[place + 1 :]
    (tmp_path / "altered").write_bytes(content)
    try:
        w = splf.load_model(tmp_path / "altered", Configured).w
    except splf.InputError as error:
        assert "altered" in str(error)
    else:
        assert np.array_equal(w, splf.load_model(saved, Configured).w)


def test_a_model_over_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MODEL_BYTES", 100)
    with pytest.raises(splf.InputError, match="over the limit"):
        splf.load_model(saved, Configured)


def test_a_full_disk_leaves_the_old_model_whole(saved, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(splf.InputError, match="No space left"):
        splf.train(FastBags, bags(1), "cccp").save(saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]
