import gzip
import struct

import numpy as np
import pytest
from PIL import Image

import spl_framework as splf

LABELS = ["0", "1", "2", "3", "4", "5"]
HEADER = [f"pixel{number}" for number in range(784)]


@pytest.fixture
def images(drawn):
    return np.array([sample.x for sample in drawn[:6]])


def read(*sources, purpose="train", **options):
    return splf.read_samples(splf.make_task("digits", **options), list(map(str, sources)), purpose=purpose)


def assert_same(samples, images, labels=LABELS):
    assert [sample.y for sample in samples] == labels
    np.testing.assert_array_equal([sample.x for sample in samples], images)


def idx(array, kind=0x08, dtype="u1"):
    array = np.asarray(array, dtype)
    return struct.pack(f">xxBB{array.ndim}I", kind, array.ndim, *array.shape) + array.tobytes()


@pytest.fixture
def idx_file(tmp_path, images):
    (tmp_path / "a-labels-idx1-ubyte").write_bytes(idx(range(6)))
    (tmp_path / "a-images-idx3-ubyte").write_bytes(idx(images))
    return tmp_path / "a-images-idx3-ubyte"


def table(path, rows, separator=","):
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    return path


def folders(root, images, places=LABELS):
    for number, (image, place) in enumerate(zip(images, places, strict=True)):
        (root / place).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(root / place / f"{number}.PNG")
    return root


@pytest.mark.parametrize(
    "names",
    [
        ("train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"),
        ("train-images.idx3-ubyte", "train-labels-idx1-ubyte.gz"),
        ("Images.idx", "Labels.idx"),
    ],
)
def test_idx_labels_are_found_beside_the_images(tmp_path, images, names):
    for name, content in zip(names, (idx(images), idx(range(6), 0x0C, ">i4")), strict=True):
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    samples = read(tmp_path / names[0])
    assert_same(samples, images)
    assert samples[1].name == f"{names[0]}:2"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: b"", "not an IDX file"),
        (lambda content: b"<html>", "not an IDX file"),
        (lambda content: content[:9], "header is cut"),
        (lambda content: content[:-1], "is cut"),
        (lambda content: content + b"\0", "longer than its header says"),
        (lambda content: content[:4] + b"\xff" * 12, "over the limit"),
        (lambda content: idx(np.zeros((0, 28, 28))), "holds no values"),
        (lambda content: idx(np.zeros((5, 28, 28))), r"5 images but labels of shape \(6,\)"),
        (lambda content: idx(np.full((6, 28, 28), np.nan), 0x0D, ">f4"), "image 1 has a pixel that is NaN"),
        (lambda content: idx(range(6)), "name the images file"),
    ],
)
def test_a_bad_idx_file_is_refused(idx_file, damage, message):
    idx_file.write_bytes(damage(idx_file.read_bytes()))
    with pytest.raises(splf.InputError, match=message):
        read(idx_file)


def test_labels_are_needed_except_to_predict(idx_file, images):
    idx_file.with_name("a-labels-idx1-ubyte").unlink()
    with pytest.raises(splf.InputError, match="put a-labels-idx1-ubyte or"):
        read(idx_file, purpose="evaluate")
    assert_same(read(idx_file, purpose="predict", classes="1,7"), images, [None] * 6)
    assert_same(read(f"x={idx_file}"), images, ["x"] * 6)


@pytest.mark.parametrize("purpose", ["train", "evaluate", "predict"])
def test_classes_filters_the_data_of_every_command(idx_file, images, purpose):
    assert_same(read(idx_file, purpose=purpose, classes="4,1"), images[[1, 4]], ["1", "4"])


def test_a_class_that_the_data_lacks(idx_file):
    with pytest.raises(splf.InputError, match="no image is of class 7; the data's classes are 0, 1, 2"):
        read(idx_file, classes="1,7")
    assert len(read(idx_file, purpose="evaluate", classes="1,7")) == 1
    assert len(read(idx_file, purpose="predict", classes="7,8")) == 6


@pytest.mark.parametrize(
    "arrays",
    [
        lambda x, y: {"images": x, "labels": y},
        lambda x, y: {"X": x.reshape(6, -1) / 255, "y": y.astype(float)},
        lambda x, y: {"arr_0": x[..., None], "arr_1": np.eye(6)},
        lambda x, y: {"data": np.stack([x] * 3, axis=1), "target": y[:, None]},
        lambda x, y: {"x": 255 - x, "y": y.astype("S")},
        lambda x, y: {"x": x / 127.5 - 1, "y": y.astype(str)},
        lambda x, y: {"x": x.astype(np.uint16) * 257, "y": y},
        lambda x, y: {"x_test": x[:2], "y_test": y[:2], "train_images": x, "train_labels": y},
    ],
)
def test_npz_layouts(tmp_path, images, arrays):
    np.savez(tmp_path / "a.npz", **arrays(images, np.arange(6)))
    assert_same(read(tmp_path / "a.npz"), images)


def test_an_archive_with_both_splits_tests_on_its_test_split(tmp_path, images):
    np.savez(tmp_path / "a.npz", x_train=images[:4], y_train=range(4), x_test=images[4:], y_test=[4, 5])
    assert_same(read(tmp_path / "a.npz", purpose="evaluate"), images[4:], ["4", "5"])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({}, "there are none"),
        ({"photos": np.zeros((2, 8, 8))}, r"none of its arrays \(photos\)"),
        ({"x": np.zeros((2, 8, 8))}, "has no label"),
        ({"x": np.zeros((2, 30)), "y": [0, 1]}, r"shape \(2, 30\) holds no images"),
        ({"x": np.zeros((0, 64)), "y": []}, "holds no images"),
        ({"x": ["a", "b"], "y": [0, 1]}, "give them as numbers"),
        ({"x": np.zeros((2, 8, 8)), "y": [0, np.nan]}, "label 2 is nan"),
        ({"x": np.zeros((2, 8, 8)), "y": 1}, "labels of shape"),
    ],
)
def test_a_bad_archive_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(splf.InputError, match=message):
        read(tmp_path / "a.npz")


@pytest.mark.parametrize("separator", [",", ";", " "])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ([], lambda y, x: [y, *x]),
        ([], lambda y, x: [*x, y]),
        ([], lambda y, x: [f"{value:.18e}" for value in (y, *x)]),
        (["Label", *HEADER], lambda y, x: [y, *x]),
        ([*HEADER[::-1], "class"], lambda y, x: [*x[::-1], f"{y}.0"]),
        (["id", "digit", *HEADER, "remarks"], lambda y, x: [9, y, *x, "fine"]),
        (["numeral", *HEADER], lambda y, x: [y, *x]),
        (["label", *range(784)], lambda y, x: [y, *x]),
        (range(785), lambda y, x: [y, *x]),
    ],
)
def test_table_layouts(tmp_path, images, header, row, separator):
    rows = [header, *(row(y, x.ravel()) for y, x in enumerate(images))]
    assert_same(read(table(tmp_path / "a.csv", rows, separator)), images)


@pytest.mark.parametrize("header", [[], HEADER])
def test_a_table_to_predict_needs_no_label(tmp_path, images, header):
    path = table(tmp_path / "a.csv", [header, *images.reshape(6, -1)])
    assert_same(read(path, purpose="predict"), images, [None] * 6)
    with pytest.raises(splf.InputError, match="add a column called label"):
        read(path)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "is empty"),
        ([["label", *HEADER]], "no row of pixels"),
        ([[1, *[0] * 20]] * 2, "not a label and a square image"),
        ([["some words"], ["more"]], "not a label and a square image"),
        ([[1, *[0] * 16], [2, *[0] * 16], [3, *[0] * 9]], "line 3: column 11 is empty"),
        ([[1, *[0] * 8, "nan", *[0] * 7], [2, *[0] * 16]], "line 1: column 10 holds 'nan'"),
        ([[1, *[0] * 16], [2, *[0] * 16], ["", *[0] * 16]], "line 3: the label is missing"),
        ([[1, *[0] * 16], ["NaN", *[0] * 16]], "line 2: the label is missing"),
        ([[1, *[0] * 15, 9], [2, *[0] * 15, 8]], "the first column or the last"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, rows, message):
    with pytest.raises(splf.InputError, match=message):
        read(table(tmp_path / "a.csv", rows))


@pytest.mark.parametrize("row", [lambda y, x: [y, *x], lambda y, x: [*x, y]], ids=["first", "last"])
def test_the_label_is_found_in_a_table_sorted_by_class(tmp_path, images, row):
    order = [0] * 120 + [1, 2]
    path = table(tmp_path / "a.csv", [row(y, images[y].ravel()) for y in order])
    assert_same(read(path), images[order], list(map(str, order)))


@pytest.mark.parametrize("header", [[], ["row", *HEADER]])
def test_row_numbers_are_not_labels(tmp_path, images, header):
    twice = np.concatenate([images, images])
    path = table(tmp_path / "a.csv", [header, *([n, *x.ravel()] for n, x in enumerate(twice, 1))])
    assert_same(read(path, purpose="predict", classes="1,7"), twice, [None] * 12)


def test_a_stray_word_among_the_labels_is_pointed_out(tmp_path):
    with pytest.warns(splf.DataWarning, match="'l' is the only label that is not a number"):
        read(table(tmp_path / "a.csv", [[label, *[0] * 7, 9, *[0] * 8] for label in "12l3"]))


@pytest.mark.parametrize("form", [lambda x: x, lambda x: 255 - x, lambda x: np.stack([255 - x] * 3, axis=-1)])
def test_a_folder_for_each_class(tmp_path, images, form):
    samples = read(folders(tmp_path, form(images)))
    assert_same(samples, images)
    assert samples[2].name == "2/2.PNG"


@pytest.mark.parametrize("place", ["", "train/1"])
def test_an_image_outside_a_class_folder_has_no_label(tmp_path, images, place):
    folders(tmp_path, images[:1], [place])
    with pytest.raises(splf.InputError, match="directly in a folder named after its class"):
        read(tmp_path)
    assert_same(read(tmp_path, purpose="predict"), images[:1], [None])
    assert_same(read(f"7={tmp_path / place / '0.PNG'}"), images[:1], ["7"])


def test_what_a_folder_should_not_hold(tmp_path, images):
    folders(tmp_path, [*images[:5], np.full((40, 30), 200, np.uint8)])
    (tmp_path / "1/photo.heic").touch()
    with pytest.warns(splf.DataWarning) as caught:
        read(tmp_path)
    assert "such as 1/photo.heic" in str(caught[0].message)
    assert "blank, such as 5/5.PNG" in str(caught[1].message)
    (tmp_path / "1/cut.png").write_bytes((tmp_path / "1/1.PNG").read_bytes()[:60])
    with pytest.warns(splf.DataWarning), pytest.raises(splf.InputError, match=r"cut\.png: cannot be read as an image"):
        read(tmp_path)


def test_a_folder_of_idx_files_names_them(idx_file):
    with pytest.raises(splf.InputError, match=r"name one of its files instead \(a-images-idx3-ubyte"):
        read(idx_file.parent)


def test_ink_can_be_stated(tmp_path, images):
    assert_same(read(folders(tmp_path, 255 - images), ink="light"), 255 - images)


def test_mnist_is_read_byte_for_byte(data):
    path = data / "digits/mnist/t10k-images-idx3-ubyte.gz"
    samples = read(path)
    assert b"".join(sample.x.tobytes() for sample in samples) == gzip.decompress(path.read_bytes())[16:]
    assert [sample.y for sample in samples[:5]] == ["7", "2", "1", "0", "4"]
