import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import pytest

from spl_framework import InputError
from spl_framework.core import limits
from spl_framework.files import list_files, plain_suffix, read_arrays, read_bytes, read_lines


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_plain_suffix():
    assert [plain_suffix(Path(name)) for name in ("a.CSV.GZ", "a.b.fa", "a.gz")] == [".csv", ".fa", ""]


@pytest.mark.parametrize("text", ["a\né\n", "a\r\né", "a\ré\r", "\ufeffa\n\ufeffé\n"])
def test_lines_are_the_same_however_they_were_saved(tmp_path, text):
    assert list(read_lines(written(tmp_path / "a.txt", text.encode()))) == ["a", "é"]
    assert list(read_lines(written(tmp_path / "a.txt.GZ", gzip.compress(text.encode())))) == ["a", "é"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "é".encode("latin-1"), "not UTF-8"),
        ("a.txt", "abc".encode("utf-16-le"), "not UTF-8"),
        ("a.gz", gzip.compress(b"abc\n" * 99, mtime=0)[:-9], "cut or damaged"),
        ("a.gz", b"plain", "cut or damaged"),
    ],
)
def test_unreadable_text_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_lines(written(tmp_path / name, content)))


@pytest.mark.parametrize("read", [lambda path: list(read_lines(path)), lambda path: read_bytes(path, 1), read_arrays])
def test_a_missing_file_or_a_folder_is_refused(tmp_path, read):
    for path in (tmp_path / "missing", tmp_path):
        with pytest.raises(InputError, match="check the path"):
            read(path)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 10)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="line 2: the line is over the limit"):
        list(read_lines(written(tmp_path / "wide", b"a\n" + b"b" * 11)))
    long = written(tmp_path / "long", b"a\n" * 51)
    np.savez_compressed(tmp_path / "a.npz", np.zeros(99))
    for read in (
        lambda: list(read_lines(long)),
        lambda: read_bytes(long, 101),
        lambda: read_arrays(tmp_path / "a.npz"),
    ):
        with pytest.raises(InputError, match="over the limit of 100 bytes"):
            read()


def test_read_bytes_stops_at_the_count_or_the_end(tmp_path):
    path = written(tmp_path / "a.gz", gzip.compress(b"abcdef"))
    assert (read_bytes(path, 2), read_bytes(path, 2**31)) == (b"ab", b"abcdef")


def test_listing_follows_links_and_leaves_out_litter(tmp_path):
    root = tmp_path / "root"
    for name in ("b/2.PNG", "a/1.png", "a/notes.txt", "a/._1.png", ".git/x.png", "__MACOSX/x.png", "a/Thumbs.db"):
        written(root / name, b"")
    written(root / "a/@eaDir/1.png/SYNOPHOTO_THUMB_M.png", b"")
    for folder in ("$RECYCLE.BIN", "#recycle", "#snapshot"):
        written(root / folder / "x.png", b"")
    (root / "c").symlink_to(written(tmp_path / "elsewhere/3.png", b"").parent)
    (root / "a/loop").symlink_to(root)
    (root / "broken.png").symlink_to(tmp_path / "gone")
    found = [path.relative_to(root).as_posix() for path in list_files(root, {".png"})]
    assert found == ["a/1.png", "b/2.PNG", "broken.png", "c/3.png"]
    assert len(list_files(root)) == 5


def npy(*arrays):
    file = io.BytesIO()
    for array in arrays:
        np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(("name", "pack"), [("a.npy", bytes), ("a", bytes), ("a.npy.gz", gzip.compress)])
def test_one_array_is_read_whatever_its_name(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(npy(np.arange(4))))
    assert read_arrays(tmp_path / name)["arr_0"].tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("content", [npy([{}]), npy(range(4))[:-1], npy(range(4))[:20], npy([1], [2])], ids=len)
def test_a_pickled_cut_or_appended_array_is_refused(tmp_path, content):
    (tmp_path / "a.npy").write_bytes(content)
    with pytest.raises(InputError, match=r"cannot be read as \.npy"):
        read_arrays(tmp_path / "a.npy")


def test_pickled_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "a.npz", np.array([{}]))
    with pytest.raises(InputError, match=r"cannot be read as \.npz"):
        read_arrays(tmp_path / "a.npz")


def test_an_array_larger_than_its_file_is_refused_before_it_is_allocated(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**13,)})
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
    with pytest.raises(InputError, match="shorter than its header says"):
        read_arrays(tmp_path / "a.npz")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_archive_gives_no_wrong_array(tmp_path, save):
    path = tmp_path / "a.npz"
    save(path, x=np.arange(4))
    whole = path.read_bytes()
    assert read_arrays(path)["x"].tolist() == [0, 1, 2, 3]
    for place in range(len(whole)):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x0E]) + whole[place + 1 :]):
            try:
                arrays = read_arrays(written(path, damaged))
            except InputError:
                continue
            assert all(array.tolist() == [0, 1, 2, 3] for array in arrays.values())
