"""Stray pixels, EMNIST, ``.npy`` files, and formats that are refused by name."""

import pickle
import shutil
import struct
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import spl_framework as splf

RELEASED = Path(__file__).parents[1] / "models/v1/digits.splf"
LABELS = np.arange(20) % 10


@pytest.fixture
def images(drawn):
    return np.array([sample.x for sample in drawn[:20]])


def read(source, task=None, purpose="train", **options):
    """The images, their labels and the warnings."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        samples = splf.read_samples(task or splf.make_task("digits", **options), str(source), purpose)
    return np.array([s.x for s in samples]), [s.y for s in samples], [str(warning.message) for warning in caught]


def as_npz(stem, images):
    np.savez(f"{stem}.npz", images=images, labels=LABELS)
    return f"{stem}.npz"


def as_npy(stem, images):
    np.save(f"{stem}_labels.npy", LABELS)
    np.save(f"{stem}.npy", images)
    return f"{stem}.npy"


def as_csv(stem, images):
    np.savetxt(f"{stem}.csv", np.column_stack([LABELS, images.reshape(20, -1)]), "%.9g", ",")
    return f"{stem}.csv"


def as_idx(stem, images):
    for name, array in (("images", images), ("labels", LABELS)):
        header = struct.pack(f">xxBB{array.ndim}I", 0x0D, array.ndim, *array.shape)
        Path(f"{stem}-{name}").write_bytes(header + array.astype(">f4").tobytes())
    return f"{stem}-images"


@pytest.mark.parametrize("save", [as_npz, as_npy, as_csv, as_idx])
@pytest.mark.parametrize(
    ("form", "value"),
    [(lambda x: x / 255, -999), (lambda x: 255.0 - x, 65535), (lambda x: x.astype(np.int16), -32768)],
)
def test_one_wild_pixel_changes_no_other_image(tmp_path, images, save, form, value):
    pixels = form(images)
    pixels[7, 1, 1] = value
    found, _, (message,) = read(save(tmp_path / "a", pixels))
    np.testing.assert_array_equal(np.delete(found, 7, 0), np.delete(images, 7, 0))
    assert np.count_nonzero(found[7] != images[7]) <= 1
    assert f"{value} in a" in message
    assert ":8;" in message


@pytest.mark.parametrize("spoil", [lambda x: x * 255, lambda x: x - 999, lambda x: x + 1e30, lambda x: x * 1.5])
def test_one_image_on_another_scale_changes_no_other(tmp_path, images, spoil):
    pixels = 1 - images / 255 * 0.99
    clean = read(as_npz(tmp_path / "a", pixels))[0]
    pixels[0] = spoil(pixels[0])
    np.testing.assert_array_equal(read(as_npz(tmp_path / "a", pixels))[0][1:], clean[1:])


@pytest.mark.parametrize(("save", "name"), [(as_idx, "emnist-digits"), (as_csv, "emnist-mnist"), (as_npy, "my_EMNIST")])
def test_emnist_is_turned_upright(tmp_path, images, save, name):
    stored = images.transpose(0, 2, 1)
    path = save(tmp_path / name, stored)
    found, _, (message,) = read(path)
    np.testing.assert_array_equal(found, images)
    assert "turned upright" in message
    np.testing.assert_array_equal(read(path, transpose=False)[0], stored)


def test_the_shapes_check_the_name(tmp_path, data):
    upright = read(data / "digits/mnist/t10k-images-idx3-ubyte.gz")[0][:20]
    for name, stored, expected in (("emnist", upright, "look upright"), ("a", upright.transpose(0, 2, 1), "wider")):
        found, _, (message,) = read(as_npz(tmp_path / name, stored))
        np.testing.assert_array_equal(found, stored)
        assert expected in message
    np.testing.assert_array_equal(read(tmp_path / "a.npz", transpose=True)[0], upright)


def test_only_a_new_model_turns_emnist(tmp_path, images, model):
    path = as_idx(tmp_path / "emnist", images.transpose(0, 2, 1))
    model.save(tmp_path / "a.splf")
    np.testing.assert_array_equal(read(path, splf.load_model(tmp_path / "a.splf").task)[0], images)
    found, labels, (message,) = read(path, splf.load_model(RELEASED).task)
    np.testing.assert_array_equal(found[0], images[int(labels[0])].T)
    assert "-o transpose=true" in message


@pytest.mark.parametrize(
    "names",
    [
        ("images.npy", "labels.npy"),
        ("X_train.npy", "y_train.npy"),
        ("testX.npy", "testY.npy"),
        ("k-train-imgs.npz", "k-train-labels.npz"),
    ],
)
def test_an_arrays_labels_are_found_beside_it(tmp_path, images, names):
    np.save(tmp_path / "y_other.npy", LABELS[::-1])
    for name, array in zip(names, (images, LABELS), strict=True):
        (np.save if name.endswith("y") else np.savez)(tmp_path / name, array)
    found, labels, messages = read(tmp_path / names[0])
    np.testing.assert_array_equal(found, images)
    assert (labels, messages) == (list(map(str, LABELS)), [])


def test_an_array_without_labels(tmp_path, images):
    np.save(path := tmp_path / "images.npy", images.reshape(20, -1))
    with pytest.raises(splf.InputError, match=r"put labels\.npy beside it"):
        read(path)
    assert read(f"7={path}")[1] == ["7"] * 20
    np.save(path, images[3])
    np.testing.assert_array_equal(read(path, purpose="predict")[0], images[3:4])
    for shape in ((64, 64), (28, 28, 20)):
        np.save(path, np.zeros(shape))
        with pytest.raises(splf.InputError, match="the first axis may not count images"):
            read(path, purpose="predict")


def test_the_content_tells_a_file_without_a_suffix(tmp_path, images):
    Image.fromarray(images[0]).save(tmp_path / "a.png")
    for path in (as_npz(tmp_path / "a", images), as_npy(tmp_path / "a", images), tmp_path / "a.png"):
        np.testing.assert_array_equal(read(shutil.copy(path, tmp_path / "b"), purpose="predict")[0][0], images[0])


@pytest.mark.parametrize(("kind", "message"), [("zip", "zip archive; unpack"), ("gztar", "tar archive; unpack")])
def test_an_archive_of_folders_is_refused_by_name(tmp_path, images, kind, message):
    (tmp_path / "in/7").mkdir(parents=True)
    Image.fromarray(images[7]).save(tmp_path / "in/7/a.png")
    with pytest.raises(splf.InputError, match=message):
        read(shutil.make_archive(tmp_path / "a", kind, tmp_path / "in"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1 182:191 183:255\n7 3:9 4:9 5:9\n", "svmlight"),
        (b"# Column indices are one-based\n+1 qid:1 2:0.5 9:1e-2\n", "svmlight"),
        (b"% digits\n@RELATION mnist\n@ATTRIBUTE pixel1 real\n", "ARFF"),
        (b"MATLAB 5.0 MAT-file\0", "MATLAB file"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (pickle.dumps([1], 4), "pickle"),
    ],
)
def test_other_formats_are_refused_by_name(tmp_path, content, message):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(splf.InputError, match=f"this is .*{message}"):
        read(tmp_path / "a")


def test_splits_are_not_classes(tmp_path, images):
    for name in ("train", "Test"):
        (tmp_path / name).mkdir()
        Image.fromarray(images[0]).save(tmp_path / name / "a.png")
    with pytest.raises(splf.InputError, match="look like splits"):
        read(tmp_path)
