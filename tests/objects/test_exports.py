"""Whole data sets, read back; and ap50 beside pycocotools."""

import csv
import io
import json
from urllib.parse import unquote

import numpy as np
import pytest
from command import splf as run
from lxml import etree
from objects.scripted import BOXES, Scripted, write
from PIL import Image

import spl_framework as splf
from splf_objects import NONE, Detection, Photo
from splf_objects.exports import images

SPLITS = {"yolo": "images/{}", "coco-dataset": "annotations/instances_{}.json", "voc": "ImageSets/Main/{}.txt"}


def export(task, source, format, folder):
    files = list(task.render(task.samples(source, "predict"), format))
    assert len({name.casefold() for name, _ in files}) == len(files)
    write(folder, dict(files))
    with (folder / "sources.csv").open(encoding="utf-8") as file:
        return {row["source"]: folder / row["image"] for row in csv.DictReader(file)}


@pytest.mark.parametrize("format", SPLITS)
def test_a_data_set_reads_back_as_it_was_written(tmp_path, format):
    names = ["cat/a.png", "cat/a.jpg", "dog/A.png", "dog/é b.c.bmp", "none/a.png", "2024/new.png", "2024/blank.png"]
    write(tmp_path / "in", *names)
    task = Scripted({"2024/new.png": [Detection("dog", (1, 1, 64, 31), 2.0), Detection("cat", (0, 0, 7, 9), 1.0)]})
    with pytest.warns(splf.DataWarning, match="no class '2024'"):
        places = export(task, tmp_path / "in", format, tmp_path / "out")
    found = {name: [] for name in names}
    for split in ("train", "val"):
        for sample in task.samples(tmp_path / "out" / SPLITS[format].format(split)):
            (source,) = (name for name, path in places.items() if path.resolve() == sample.x.path.resolve())
            found[source].append((sample.y, *np.round(sample.x.true_boxes, 3).ravel()))
    cat, dog = [("cat", *BOXES["cat"])], [("dog", *BOXES["dog"])]
    new = [("dog", 1, 1, 64, 31), ("cat", 0, 0, 7, 9)]
    assert list(found.values()) == [cat, cat, dog, dog, [(NONE,)], new, [(NONE,)]]


@pytest.mark.parametrize("name", ["no", "007", "a: <b> & 'ü'"])
@pytest.mark.parametrize("format", SPLITS)
def test_a_class_keeps_its_name(tmp_path, format, name):
    write(tmp_path / "in", "1.png")
    export(
        Scripted({"1.png": [Detection(name, (1, 2, 30, 20), 1.0)]}, (name,)), tmp_path / "in", format, tmp_path / "out"
    )
    assert Scripted().samples(tmp_path / "out" / SPLITS[format].format("train"))[0].y == name


def test_label_studios_tasks_fit_their_config_and_images(tmp_path):
    write(tmp_path / "in", "dog/é 1.png", "none/2.png")
    places = export(Scripted(), tmp_path / "in", "label-studio", out := tmp_path / "out")
    dog, empty = json.loads((out / "tasks.json").read_text())
    assert out / unquote(dog["data"]["image"].removeprefix("/data/local-files/?d=")) == places["dog/é 1.png"]
    (region,) = dog["predictions"][0]["result"]
    assert region["value"] == {"x": 50, "y": 25, "width": 50, "height": 75, "rotation": 0, "rectanglelabels": ["dog"]}
    assert region["score"] == dog["predictions"][0]["score"] == pytest.approx(1 / (1 + np.exp(-1)))
    assert empty["predictions"][0]["result"] == []
    labels = etree.parse(out / "config.xml").find("RectangleLabels")
    assert (labels.get("name"), labels.get("toName")) == (region["from_name"], region["to_name"])
    assert [label.get("value") for label in labels] == ["cat", "dog"]


def test_images_are_copied_unless_programs_would_differ_on_them(tmp_path):
    write(tmp_path / "in", "plain.jpg", "plain2.png")
    sideways, exif = Image.new("RGB", (800, 400)), Image.Exif()
    sideways.paste("white", (0, 0, 400, 400))
    exif[0x0112] = 6
    sideways.save(tmp_path / "in/turned.jpg", exif=exif)
    Image.new("RGBA", (8, 8)).save(tmp_path / "in/clear.png")
    Image.new("CMYK", (8, 8)).save(tmp_path / "in/print.jpg")
    places = export(Scripted(), tmp_path / "in", "yolo", tmp_path / "out")
    for name in ("plain.jpg", "plain2.png"):
        assert places[name].read_bytes() == (tmp_path / "in" / name).read_bytes()
    turned, clear, printed = (
        Image.open(io.BytesIO(places[n].read_bytes())) for n in ("turned.jpg", "clear.png", "print.jpg")
    )
    assert (turned.size, dict(turned.getexif()), turned.getpixel((200, 100))) == ((400, 800), {}, (255, 255, 255))
    assert (clear.getpixel((0, 0)), printed.mode) == ((255, 255, 255), "RGB")


def test_a_fifth_of_each_class_is_for_validation_whatever_the_order():
    photo = Photo(np.zeros((2, 2, 3), np.uint8), 64, 32)
    samples = [splf.Sample(photo, label, name=f"{label}{n}") for label in ("cat", "dog") for n in range(10)]
    one, other = (
        dict(Scripted().render(each, "voc"))["ImageSets/Main/val.txt"].split() for each in (samples, samples[::-1])
    )
    assert sorted(one) == sorted(other)
    assert [name[:3] for name in one] == [b"cat", b"cat", b"dog", b"dog"]


def test_a_known_class_gets_its_own_box_in_a_data_set_and_on_request(model, photos, tmp_path):
    model.save(path := tmp_path / "m.splf")
    data = f"cross={photos / 'disc/1.png'}"
    (sample,) = splf.read_samples(model.task, [data], "predict")
    box = model.task.box(sample.x, model.task.latent_inference(model.w, sample.x, "cross"))
    run("predict", path, "--data", data, "--format", "voc", "--out", tmp_path / "voc")
    (written,) = splf.read_samples(model.task, [tmp_path / "voc"])
    assert (written.y, written.x.true_boxes) == ("cross", (tuple(box),))
    assert ",disc," in run("predict", path, "--data", data).stdout
    _, label, _, *corners = (
        run("predict", path, "--data", data, "-o", "known_classes=true").stdout.split()[1].split(",")
    )
    assert (label, list(map(int, corners))) == ("cross", box)


def test_a_data_set_replaces_no_file(model, photos, tmp_path):
    model.save(path := tmp_path / "m.splf")
    write(tmp_path, {"corrected/labels/train/disc_1.txt": "mine"})
    refusal = run("predict", path, "--data", photos, "--format", "yolo", "--out", tmp_path / "corrected", status=2)
    assert "empty folder" in " ".join(refusal.output.split())
    assert (tmp_path / "corrected/labels/train/disc_1.txt").read_text() == "mine"


def test_each_image_is_on_disk_before_the_next_is_made(model, photos, tmp_path, monkeypatch):
    model.save(path := tmp_path / "m.splf")
    monkeypatch.setattr(images, "_content", lambda *_: b"%d" % len(list(tmp_path.glob("out/JPEGImages/*"))))
    run("predict", path, "--data", photos, "--format", "voc", "--out", tmp_path / "out")
    assert sorted(int(file.read_bytes()) for file in tmp_path.glob("out/JPEGImages/*")) == list(range(6))


@pytest.mark.parametrize("seed", range(5))
def test_ap50_is_that_of_pycocotools(tmp_path, seed):
    coco, cocoeval = (pytest.importorskip(f"pycocotools.{name}") for name in ("coco", "cocoeval"))
    rng, names = np.random.default_rng(seed), ("cat", "dog", "elk")

    def boxes(count):
        """On a coarse grid, so that overlaps tie, and fall on 0.5."""
        return (np.c_[rng.integers(0, 2, (count, 2)), rng.integers(1, 4, (count, 2))] * 8).tolist()

    listed = [{"id": n, "file_name": f"{n}.png"} for n in range(1, 21)]
    write(tmp_path, *(image["file_name"] for image in listed))
    objects = [
        {
            "image_id": image["id"],
            "category_id": int(rng.integers(1, 4)),
            "bbox": box,
            "iscrowd": int(rng.random() < 0.2),
        }
        for image in listed
        for box in boxes(rng.integers(0, 5))
    ]
    document = {
        "info": {},
        "images": listed,
        "categories": [{"id": n, "name": name} for n, name in enumerate(names, 1)],
        "annotations": [{"id": n, "area": 1, **each} for n, each in enumerate(objects, 1)],
    }
    write(tmp_path, {"truth.json": json.dumps(document)})
    answers = {
        image["file_name"]: [
            Detection(names[rng.integers(3)], (x, y, x + w, y + h), round(rng.normal(), 1))
            for x, y, w, h in boxes(400 if image["id"] == 1 else rng.integers(0, 8))
        ]
        for image in listed
    }
    task = Scripted(answers, (*names, NONE))
    samples = task.samples(tmp_path / "truth.json", "evaluate")
    truth = coco.COCO(tmp_path / "truth.json")
    scorer = cocoeval.COCOeval(truth, truth.loadRes(json.loads(task.render(samples, "coco"))), "bbox")
    scorer.evaluate()
    scorer.accumulate()
    scorer.summarize()
    assert 0 < scorer.stats[1] < 1
    assert task.metrics(task.results(samples))["ap50"] == pytest.approx(100 * scorer.stats[1], abs=1e-9)
