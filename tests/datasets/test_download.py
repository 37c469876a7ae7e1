import gzip
import json
import os
import socket

import pytest
from typer.testing import CliRunner

from spl_framework import InputError, SplfError
from spl_framework.cli import app
from spl_framework.datasets import fetch, locate


def cached(toy):
    return {
        path.relative_to(toy.cache).as_posix(): path.read_bytes() for path in toy.cache.rglob("*") if path.is_file()
    }


def test_fetch_fills_the_cache_once_and_shows_credit_and_terms(toy, capsys):
    assert fetch("toy") == toy.cache
    assert cached(toy) == toy.files
    printed = capsys.readouterr()
    assert "A. Maker." in printed.err and "CC0." in printed.err and not printed.out
    fetch("toy")
    assert sorted(toy.asked) == sorted(toy.files)


@pytest.mark.parametrize("umask", [0o022, 0o002, 0o027])
def test_downloads_get_the_mode_that_the_umask_gives(toy, umask):
    before = os.umask(umask)
    try:
        fetch("toy")
    finally:
        os.umask(before)
    assert {(toy.cache / path).stat().st_mode & 0o777 for path in toy.files} == {0o666 & ~umask}


def test_only_the_split_in_use_is_downloaded(toy):
    assert locate("toy", None, "evaluate") == [toy.cache / "toy/test/c.txt"]
    assert toy.asked == ["toy/test/c.txt"]


def test_without_a_mirror_each_file_comes_from_its_own_address_and_is_unpacked(toy, monkeypatch):
    monkeypatch.delenv("SPLF_DATA_MIRROR")
    toy.content = {f"origin/{path}.gz": gzip.compress(content) for path, content in toy.files.items()}.get
    fetch("toy")
    assert cached(toy) == toy.files


def test_a_mirror_may_hold_gzipped_copies(toy):
    toy.content = {f"{path}.gz": gzip.compress(content) for path, content in toy.files.items()}.get
    fetch("toy")
    assert cached(toy) == toy.files


def test_a_damaged_file_in_the_cache_is_fetched_again(toy):
    fetch("toy")
    (toy.cache / "toy/train/a.txt").write_bytes(toy.files["toy/train/b.txt"])
    toy.asked.clear()
    fetch("toy")
    assert toy.asked == ["toy/train/a.txt"] and cached(toy) == toy.files


def test_a_cut_download_leaves_nothing_and_the_next_try_carries_on(toy):
    fetch("toy:train")
    toy.cut.add("toy/test/c.txt")
    with pytest.raises(SplfError, match=r"c\.txt: the download was cut short"):
        fetch("toy")
    assert set(cached(toy)) == {"toy/train/a.txt", "toy/train/b.txt"}
    toy.cut.clear()
    fetch("toy")
    assert cached(toy) == toy.files and toy.asked.count("toy/train/a.txt") == 1


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (bytes.upper, "checksum is wrong"),
        (lambda content: content * 100, "checksum is wrong"),
        (lambda content: gzip.compress(content * 100), "checksum is wrong"),
        (lambda content: b"<html>Sign in to this network</html>", "checksum is wrong"),
        (lambda content: content[:-9], "cut short"),
        (lambda content: gzip.compress(content)[:-12], "cut short"),
        (lambda content: None, r"c\.txt: the server answered 404"),
    ],
)
def test_a_wrong_file_is_not_kept(toy, spoil, cause):
    toy.files["toy/test/c.txt"] = spoil(toy.files["toy/test/c.txt"])
    with pytest.raises(SplfError, match=cause):
        fetch("toy:test")
    assert not cached(toy)


def test_with_no_network_the_cache_serves_and_the_rest_is_one_message(toy, monkeypatch):
    fetch("toy:test")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SPLF_DATA_MIRROR", f"http://me:secret@127.0.0.1:{unanswered.getsockname()[1]}")
        assert locate("toy", "test", "evaluate") == [toy.cache / "toy/test/c.txt"]
        result = CliRunner().invoke(app, ["data", "fetch", "toy"])
    assert result.exit_code == 1
    assert "cannot be reached; check the network" in result.stderr and "secret" not in result.stderr


def test_bad_settings_are_refused_before_any_request(toy, monkeypatch):
    toy.cache.write_text("a file in the folder's place")
    with pytest.raises(InputError, match="cannot be written"):
        fetch("toy")
    monkeypatch.setenv("SPLF_DATA_MIRROR", "/some/folder")
    with pytest.raises(InputError, match="must begin with http"):
        fetch("toy")
    assert not toy.asked


def test_the_commands_print_json(toy):
    fetched = json.loads(CliRunner().invoke(app, ["data", "fetch", "toy:train", "--json"]).stdout)
    assert (fetched["cache"], fetched["cached_files"], fetched["files"]) == (str(toy.cache), 2, 3)
    listed = json.loads(CliRunner().invoke(app, ["data", "list", "--json"]).stdout)["datasets"]
    counts = {entry["name"]: entry["files"] for entry in listed}
    assert counts == {
        "litbank": 100,
        "gum": 108,
        "mnist": 4,
        "mammals": 271,
        "uniprobe": 10,
        "uniprobe-paper": 30,
        "toy": 3,
    }
    assert {entry["name"]: entry["pairs"] for entry in listed}["mammals"] == list("12345")
    assert "Academic research use only." in CliRunner().invoke(app, ["data", "list"]).stdout
