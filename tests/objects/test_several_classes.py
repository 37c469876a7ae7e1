"""Photos with several classes or with none, and labels in prediction."""

import json

import pytest
from objects.scripted import BOXES, Scripted, write
from PIL import Image

import spl_framework as splf
from splf_objects import NONE, Detection

pytestmark = pytest.mark.filterwarnings("error")

CAT, DOG = BOXES["cat"], BOXES["dog"]
IMAGES = "1.png", "2.png", "3.png"
YOLO_CAT, YOLO_DOG = "0 0.25 0.375 0.25 0.5\n", "1 0.75 0.625 0.5 0.75\n"


def voc(*names):
    box = (
        "<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"
    )
    items = (box.format(name, BOXES[name][0] + 1, BOXES[name][1] + 1, *BOXES[name][2:]) for name in names)
    return f"<annotation>{''.join(items)}</annotation>"


COCO = {
    "images": [{"id": n, "file_name": f"{n}.png"} for n in (1, 2, 3)],
    "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}],
    "annotations": [
        {"image_id": 1, "category_id": 1, "bbox": [8, 4, 16, 16]},
        {"image_id": 1, "category_id": 2, "bbox": [32, 8, 32, 24]},
        {"image_id": 2, "category_id": 2, "bbox": [32, 8, 32, 24]},
    ],
}
ROWS = "1.png,cat,8,4,24,20\n2.png,dog,32,8,64,32\n1.png,Dog,32,8,64,32\n3.png,Empty,,,,\n"
YOLO = {"1.txt": YOLO_CAT + YOLO_DOG, "2.txt": YOLO_DOG, "3.txt": "", "classes.txt": "cat\ndog\n"}
# In each, the first photo has a cat and a dog, the second a dog, and the third nothing.
LAYOUTS = {
    "rows": ("a.csv", {"a.csv": "image,class,xmin,ymin,xmax,ymax\n" + ROWS}),
    "columns": ("a.csv", {"a.csv": "image,cat,dog\n1.png,1,1\n2.png,0,1\n3.png,0,0\n"}),
    "coco": ("a.json", {"a.json": json.dumps(COCO)}),
    "roboflow": ("", {"_annotations.coco.json": json.dumps(COCO)}),
    "voc": ("", {"1.xml": voc("cat", "dog"), "2.xml": voc("dog"), "3.xml": voc()}),
    "yolo": ("", YOLO),
}


def classes(samples):
    return [(sample.name, sample.y, *sample.x.other_classes) for sample in samples]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_photo_gives_a_sample_for_each_class(tmp_path, layout):
    source, files = LAYOUTS[layout]
    write(tmp_path, *IMAGES, files)
    cat, dog, alone, _ = samples = Scripted().samples(tmp_path / source)
    assert classes(samples) == [("1.png", "cat", "dog"), ("1.png", "dog", "cat"), ("2.png", "dog"), ("3.png", NONE)]
    assert cat.group == dog.group != alone.group
    assert cat.x.pixels is dog.x.pixels
    boxes = [()] * 4 if layout == "columns" else [(CAT,), (DOG,), (DOG,), ()]
    assert [sample.x.true_boxes for sample in samples] == boxes
    predicted = Scripted().samples(tmp_path / source, "predict")
    assert classes(predicted) == [("1.png", "cat", "dog"), ("2.png", "dog"), ("3.png", NONE)]


def test_hog_leaves_such_photos_out_of_training_but_not_of_prediction(tmp_path):
    write(tmp_path, *IMAGES, YOLO)
    with pytest.warns(splf.DataWarning, match="left out 1 image") as caught:
        assert classes(Scripted(backbone=None).samples(tmp_path)) == [("2.png", "dog")]
    assert len(caught) == 2
    assert [sample.y for sample in Scripted(backbone=None).samples(tmp_path, "predict")] == ["cat", "dog", None]


def test_an_image_without_a_file_is_no_background_photo(tmp_path):
    write(tmp_path, *IMAGES, {"1.xml": voc("cat"), "2.txt": "A caption."})
    with pytest.warns(splf.DataWarning, match="left out 2 image"):
        assert classes(Scripted().samples(tmp_path)) == [("1.png", "cat")]


def test_copies_in_two_class_folders_are_one_photo(tmp_path):
    write(tmp_path, "cat/1.png", "dog/2.png")
    write(tmp_path, {"dog/copy.png": (tmp_path / "cat/1.png").read_bytes()})
    both = [("cat/1.png", "cat", "dog"), ("cat/1.png", "dog", "cat"), ("dog/2.png", "dog")]
    assert classes(Scripted().samples(tmp_path)) == both
    assert classes(Scripted().samples(tmp_path, "predict")) == both[::2]
    assert len(Scripted(classes=("a", "b")).samples(tmp_path, "predict")) == 3
    write(tmp_path, {"empty/1.png": (tmp_path / "cat/1.png").read_bytes()})
    with pytest.warns(splf.DataWarning, match="not taken for a background"):
        assert classes(Scripted().samples(tmp_path)) == both


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["cat", NONE, "wall"]),
        ({"background": "Wall"}, ["cat", "negative", NONE]),
        ({"background": NONE}, ["cat", "negative", "wall"]),
        ({"backbone": None}, ["cat", "negative", "wall"]),
        ({"backbone": None, "background": "wall"}, ["cat", "negative", NONE]),
    ],
)
def test_which_class_is_the_background(tmp_path, options, expected):
    write(tmp_path, "cat/1.png", "negative/1.png", "wall/1.png")
    assert [sample.y for sample in Scripted(classes=(), **options).samples(tmp_path)] == expected


def test_a_mistyped_background_is_refused(tmp_path):
    write(tmp_path, "cat/1.png", "wall/1.png")
    with pytest.raises(splf.InputError, match="'wal'; give one of cat, wall"):
        Scripted(background="wal").samples(tmp_path)


def test_a_backbone_takes_smaller_photos(tmp_path):
    Image.new("RGB", (640, 320)).save(tmp_path / "1.png")
    shapes = [Scripted(backbone=name).samples(tmp_path, "predict")[0].x.pixels.shape for name in ("any", None)]
    assert shapes == [(140, 280, 3), (160, 320, 3)]


def test_prediction_takes_labels_that_are_partial_foreign_or_broken(tmp_path):
    write(tmp_path, *IMAGES, {"a.csv": "image,class\n1.png,cat\n2.png,\n3.png,zebra\n"})
    task = Scripted({name: [Detection("dog", DOG, 2.0)] for name in IMAGES}, known_classes=True)
    with pytest.warns(splf.DataWarning, match="no class 'zebra'"):
        rows = task.render(task.samples(tmp_path / "a.csv", "predict"), "csv").split()
    assert [row.split(",")[1] for row in rows[1:]] == ["cat", "dog", "dog"]
    write(tmp_path, {"1.xml": "<annotation><obj"})
    with pytest.warns(splf.DataWarning, match=r"labels cannot be read.*1\.xml"):
        assert [sample.y for sample in task.samples(tmp_path, "predict")] == [None] * 3


def test_a_split_called_train_is_not_the_class_train(tmp_path):
    write(tmp_path, "train/1.png", "val/2.png")
    assert [sample.y for sample in Scripted(classes=("bus", "train")).samples(tmp_path, "predict")] == [None, None]


def test_writers_and_metrics_take_a_photo_once(tmp_path):
    write(tmp_path, *IMAGES, YOLO)
    task = Scripted({"1.png": [Detection("dog", DOG, 2.0), Detection("cat", CAT, 1.5)]})
    samples = task.samples(tmp_path)
    assert task.render(samples, "csv").split()[1:] == [
        "1.png,dog,2,32,8,64,32",
        "1.png,cat,1.5,8,4,24,20",
        "2.png,none,0.5,,,,",
        "3.png,none,0.5,,,,",
    ]
    assert [(each["image_id"], each["category_id"]) for each in json.loads(task.render(samples, "coco"))] == [
        (1, 2),
        (1, 1),
    ]
    assert [name for name, _ in task.render(samples, "images")] == ["1_1.jpg", "2_2.jpg", "3_3.jpg"]
    # One of the two dogs is found: full precision at 51 of the 101 recalls.
    expected = {"error": 100 / 3, "corloc": 50, "ap50": 50 * (1 + 51 / 101)}
    assert task.metrics(task.results(samples)) == pytest.approx(expected)


def test_hog_answers_none_only_when_asked(photos):
    (photos / "disc").rename(photos / "none")
    for options, box_cells in (({}, 4), ({"background": "none"}, 0)):
        task = splf.make_task("objects", scales=(0.5,), **options)
        samples = splf.read_samples(task, [photos])
        _, label, _, *box = splf.train(task, samples, "cccp").render(samples[2:3]).split()[1].split(",")
        assert (label, sum(map(bool, box))) == (NONE, box_cells)
