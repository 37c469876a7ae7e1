"""Inputs that examples/fuzz_readers.py or examples/benchmarks/limits.py showed to be mishandled, and their kin."""

import gzip
import io
import os
import zipfile

import numpy as np
import pytest

import spl_framework as splf
from spl_framework.core import limits
from spl_framework.files import archive, read_arrays, read_bytes, read_lines, read_table


def zipped(path, name, content, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as file:
        file.writestr(name, content)
    return path


@pytest.mark.parametrize("kind", ["<U1", ">U1", [("name", "<U1")]])
def test_labels_that_are_not_unicode_are_refused(tmp_path, kind):
    np.savez(tmp_path / "a.npz", x=np.ones((1, 4, 4)), y=np.frombuffer(b"\x7f" * 4, kind))
    with pytest.raises(splf.InputError, match="not Unicode"):
        splf.read_samples(splf.make_task("digits"), tmp_path / "a.npz")


@pytest.mark.parametrize("kind", ["<U2", ">U2"])
def test_text_in_either_byte_order_is_read(tmp_path, kind):
    np.savez(tmp_path / "a.npz", y=np.array(["é", "\U0010ffff"], kind))
    assert read_arrays(tmp_path / "a.npz")["y"].tolist() == ["é", "\U0010ffff"]


@pytest.mark.parametrize("header", ["-" * 9000 + "1", "{'descr': (), 'fortran_order': False, 'shape': ()}"], ids=len)
def test_a_header_that_breaks_numpys_parser_is_refused(tmp_path, header):
    content = b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode()
    with pytest.raises(splf.InputError, match="damaged header"):
        read_arrays(zipped(tmp_path / "a.npz", "x.npy", content))


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_packing_that_has_no_bound_is_refused(tmp_path, method):
    np.save(content := io.BytesIO(), np.ones(2))
    for read, name in ((read_arrays, "x.npy"), (splf.load_model, "model.json")):
        with pytest.raises(splf.InputError, match="another method"):
            read(zipped(tmp_path / "a.zip", name, content.getvalue(), method))


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize(("name", "pack"), [("a.txt", bytes), ("a.gz", gzip.compress)])
def test_too_many_lines_are_refused_before_the_first_is_parsed(tmp_path, monkeypatch, ending, name, pack):
    monkeypatch.setattr(limits, "MAX_LINES", 1000)
    path = tmp_path / name
    path.write_bytes(pack(ending * 1000))
    assert list(read_lines(path)) == [""] * 1000
    path.write_bytes(pack(ending * 1001))
    with pytest.raises(splf.InputError, match="limit of 1,000 lines"):
        next(read_lines(path))


def test_a_gzip_bomb_is_refused_before_its_first_line_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"ACGT\n" * 201))
    with pytest.raises(splf.InputError, match="limit of 1,000 bytes"):
        next(read_lines(tmp_path / "a.gz"))


def test_only_empty_lines_in_a_row_count_against_their_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EMPTY_LINES", 2)
    (tmp_path / "a").write_text("\n\na\n\n \n\n")
    with pytest.raises(splf.InputError, match="line 6: this is over the limit of 2 empty lines"):
        list(read_lines(tmp_path / "a"))


def test_too_many_cells_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 3)
    (tmp_path / "a.csv").write_text("a,b,c\n1,2,3,4\n")
    with pytest.raises(splf.InputError, match="line 2: the row is over the limit of 3 cells"):
        read_table(tmp_path / "a.csv")


def test_too_much_json_names_its_own_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "_MAX_DOCUMENT_BYTES", 10)
    with pytest.raises(splf.InputError, match="JSON is over the limit of 10 bytes"):
        splf.load_model(zipped(tmp_path / "a.splf", "model.json", " " * 11))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("read", [read_table, read_arrays, lambda path: read_bytes(path, 4)])
def test_a_pipe_is_refused_rather_than_read_without_its_start(tmp_path, read):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(splf.InputError, match="pipe"):
        read(tmp_path / "pipe")
