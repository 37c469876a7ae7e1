import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import spl_framework as splf
from splf_objects import Photo
from splf_objects.templates import templates_png


@pytest.fixture(scope="module")
def unseen(model):
    return model.task.demo(np.random.default_rng(1))[:30]


def written(model, samples, name):
    results = splf.Results(model.w, samples, model.predict(samples))
    return next(format for format in model.task.formats() if format.name == name).render(results)


def test_training_finds_the_demos_shapes(model, unseen):
    metrics = model.evaluate(unseen)
    assert metrics["error"] <= 10
    assert metrics["corloc"] >= 80


def test_em_learns_the_demo(demo, unseen):
    assert splf.train(splf.make_task("objects", candidates=10), demo[:30], "em").evaluate(unseen)["error"] <= 20


def test_true_boxes_do_not_change_training(demo):
    task = splf.make_task("objects", candidates=10)
    moved = [replace(sample, x=replace(sample.x, true_boxes=((0, 0, 9, 9),))) for sample in demo[:9]]
    assert np.array_equal(splf.train(task, demo[:9], "cccp").w, splf.train(task, moved, "cccp").w)


def test_corloc_counts_the_images_that_have_boxes(model, demo):
    photo = demo[0].x
    found, missed = tuple(model.task.box(photo, model.predict(demo[:1])[0].h)), (0, 0, 3, 3)
    samples = [replace(demo[0], x=replace(photo, true_boxes=boxes)) for boxes in [(missed, found), (missed,), ()]]
    assert model.evaluate(samples)["corloc"] == 50
    assert "corloc" not in model.evaluate(samples[2:])


def test_a_saved_model_predicts_the_same(model, unseen, tmp_path):
    model.save(tmp_path / "model.splf")
    assert splf.load_model(tmp_path / "model.splf").render(unseen, "csv") == model.render(unseen, "csv")


def test_the_history_keeps_every_box(model, demo):
    assert {np.shape(step.notes["boxes"]) for step in model.history} == {(len(demo), 4)}
    assert model.history[0].notes["boxes"] == [model.task.box(sample.x, 0) for sample in demo]
    assert model.history[0].notes["boxes"] != model.history[-1].notes["boxes"]


def test_the_gallery_shows_each_iterations_box_and_whether_it_was_easy(model, demo):
    history = [splf.Step("self-paced", 1.0, 1.0, np.array(easy), 0, 0) for easy in ([True, False], [True, True])]
    run = splf.Run(model.w, demo[:2], history, np.zeros(2), lambda rows, t: [8 * t] * len(rows))
    gallery, picture = model.task.views(run)
    assert [[box.easy for box in tile.boxes] for tile in gallery.tiles] == [[True, True], [False, True]]
    box = gallery.tiles[1].boxes[1]
    assert [box.left * 128, box.top * 96, box.right * 128, box.bottom * 96] == pytest.approx(
        model.task.box(demo[1].x, 8)
    )
    assert picture.png == written(model, demo[:1], "templates")


def test_every_format_gives_the_box_in_the_originals_pixels(model, demo, tmp_path):
    Image.fromarray(demo[1].x.pixels).resize((1280, 960)).save(tmp_path / "000042.jpg")
    samples = splf.read_samples(model.task, [tmp_path], purpose="predict")
    (row,) = csv.DictReader(io.StringIO(written(model, samples, "csv")))
    xmin, ymin, xmax, ymax = box = [int(row[corner]) for corner in ("xmin", "ymin", "xmax", "ymax")]
    assert (row["name"], row["class"]) == ("000042.jpg", "disc")
    assert box == pytest.approx(np.multiply(demo[1].x.true_boxes[0], 10), abs=150)
    (detection,) = json.loads(written(model, samples, "coco"))
    assert (detection["image_id"], detection["category_id"]) == (42, 2)
    assert detection["bbox"] == [xmin, ymin, xmax - xmin, ymax - ymin]
    ((name, content),) = written(model, samples, "images")
    assert name == "1_000042.jpg"
    assert Image.open(io.BytesIO(content)).getpixel((xmin + 2, ymax - 20)) == pytest.approx((0, 90, 255), abs=40)


def test_coco_numbers_the_images_when_their_names_are_not_distinct_numbers(model, demo):
    samples = [replace(demo[0], name=name) for name in ("a/7.png", "b/7.png")]
    assert [detection["image_id"] for detection in json.loads(written(model, samples, "coco"))] == [1, 2]


def test_a_horizontal_gradient_is_drawn_as_an_upright_edge():
    weights = np.zeros((1, 1, 1, 31))
    weights[..., 0] = 1
    cell = np.asarray(Image.open(io.BytesIO(templates_png(weights, [""], is_hog=True))))[36:61, 12:37]
    assert cell[:, 12].min() == 255
    assert not cell[12, :10].any()


def test_inputs_that_are_not_photos_are_refused(demo):
    with pytest.raises(splf.InputError, match="Photo"):
        splf.train(splf.make_task("objects"), [replace(sample, x=sample.x.pixels) for sample in demo])
    with pytest.raises(splf.InputError, match="uint8"):
        Photo(np.zeros((4, 4)), 4, 4)


def test_self_pacing_beats_cccp_on_the_first_mammals_fold(data):
    folder = data / "objects/mammals"
    task = splf.make_task("objects", preset="paper", features=str(folder / "authors_hog_cells.npz"))
    samples = splf.read_samples(task, [folder / "train_1.csv"])
    cccp, spl = (splf.train(task, samples, solver) for solver in ("cccp", "spl"))
    assert spl.objective < min(4.58, cccp.objective)
    assert spl.oracle_passes <= 150
