"""The model on a backbone. Random networks can tell colours apart, so the objects are coloured blocks."""

import csv
import io
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from command import splf as run
from PIL import Image, ImageDraw

import spl_framework as splf
from spl_framework.pretrained import Pretrained
from splf_objects import NONE, Photo
from splf_objects.patches.backbone import map_files
from splf_objects.patches.boxes import Boxes
from splf_objects.photos import overlaps

MODELS = Path(__file__).parents[1] / "models/objects-backbone"
VIT = str(MODELS / "vit")
LEFT, RIGHT = (8, 12, 48, 52), (76, 44, 116, 84)


@pytest.fixture(autouse=True)
def libraries():
    pytest.importorskip("torch")
    return pytest.importorskip("transformers")


def blocks(draw, name, box):
    draw.rectangle(box, name)


def pasted(rng, objects, paint=blocks):
    image = Image.fromarray(rng.integers(110, 150, (12, 16, 3), np.uint8)).resize((128, 96))
    for name, box in objects:
        paint(ImageDraw.Draw(image), name, box)
    return Photo(np.asarray(image), 128, 96, true_boxes=tuple(box for _, box in objects))


def singles(names, count, paint=blocks):
    rng, samples = np.random.default_rng(0), []
    for name in [*names, NONE] * count:
        x, y = rng.integers(8, (72, 40)).tolist()
        samples.append(splf.Sample(pasted(rng, [] if name == NONE else [(name, (x, y, x + 48, y + 48))], paint), name))
    return samples


def detections(model, samples):
    return model.task.detections(model.w, samples, model.predict(samples))


def assert_finds_pairs_and_nothing_else(model, one, other, paint=blocks):
    rng = np.random.default_rng(1)
    for names in [(one, other), (other, one), (one, one), (other, other), (), ()]:
        objects = list(zip(names, (LEFT, RIGHT), strict=False))
        sample = splf.Sample(pasted(rng, objects, paint))
        found = sorted(detections(model, [sample])[0], key=lambda each: each.box)
        assert tuple(each.label for each in found) == names
        for each, (_, box) in zip(found, objects, strict=True):
            assert overlaps(np.array([each.box]), np.array(box)) >= 0.5
        assert (model.predict([sample])[0].y == NONE) == (not names)


@pytest.fixture
def samples():
    return singles(("red", "blue"), 4)


def trained(samples, solver=None, backbone=VIT, **options):
    return splf.train(splf.make_task("objects", backbone=backbone, **options), samples, solver)


def test_a_boxs_score_is_its_sum_over_a_power_of_its_area():
    heat, boxes = np.random.default_rng(0).normal(size=(4, 5)), Boxes((4, 5))
    expected = {}
    for h in range(len(boxes)):
        left, top, right, bottom = corners = tuple(np.rint(boxes.corners(h) * (5, 4, 5, 4)).astype(int))
        inside = heat[top:bottom, left:right]
        expected[corners] = inside.sum() / 20 / (inside.size / 20) ** 0.4
        assert boxes.sum(heat[:, :, None], h) == pytest.approx([expected[corners]])
        assert boxes.nearest(boxes.corners(h)) == h
    assert len(expected) == 10 * 15
    assert boxes.scores(heat[None])[0] == pytest.approx(list(expected.values()))
    assert boxes.best(heat) == pytest.approx((max(expected.values()), np.argmax(list(expected.values()))))


def test_batch_inference_agrees_with_the_features(samples):
    task, rng, rows = trained(samples).task, np.random.default_rng(0), np.arange(3)
    w, batch = rng.normal(size=task.n_features), task.batch(samples[:3])
    best, every = batch.best_latents(w, rows), batch.latent_scores(w, rows)
    for row, sample in enumerate(samples[:3]):
        scores = [w @ task.joint_feature(sample.x, y, h) for y, h in zip(task.classes, best.latents[row], strict=True)]
        assert best.scores[row] == pytest.approx(scores, abs=1e-5)
        assert best.scores[row] == pytest.approx(every.values[every.bounds[row] : every.bounds[row + 1]].max(axis=0))
    shares = np.where(np.isfinite(every.values), rng.random(every.values.shape), 0)
    total = (shares * np.nan_to_num(every.values, neginf=0)).sum()
    assert w @ batch.sum_features(rows, every.bounds, shares, len(w)) == pytest.approx(total)


def test_two_blocks_are_both_found_and_an_empty_photo_is_none(samples):
    model = trained(samples)
    assert_finds_pairs_and_nothing_else(model, "red", "blue")
    both = pasted(np.random.default_rng(0), [("red", LEFT), ("blue", RIGHT)])
    known = detections(model, [splf.Sample(both, "red"), splf.Sample(both, "blue")])
    assert [[each.label for each in found] for found in known] == [["red"], ["blue"]]
    assert len(detections(trained(samples, boxes=1), [splf.Sample(both)])[0]) == 1


@pytest.mark.parametrize("rare", ["blue", NONE])
def test_a_rare_class_is_not_lost_to_a_common_one(rare):
    samples = [
        sample
        for row, sample in enumerate(singles(("red", "blue"), 8))
        if sample.y == "red" or (sample.y == rare and row < 6)
    ]
    assert trained(samples).evaluate(samples)["error"] == 0


@pytest.mark.slow
def test_dinov2_finds_two_pasted_shapes_and_answers_none():
    name, online = "facebook/dinov2-small", {key: value for key, value in os.environ.items() if key != "HF_HUB_OFFLINE"}
    fetch = f"from spl_framework.pretrained import Pretrained; Pretrained.find({name!r}).folder()"
    if (
        "hub cannot be reached"
        in subprocess.run([sys.executable, "-c", fetch], env=online, capture_output=True, text=True).stderr
    ):
        pytest.skip("the model hub cannot be reached")

    def shapes(draw, name, box):
        left, top, right, bottom = box
        if name == "disc":
            draw.ellipse(box, "black")
        else:
            draw.polygon([(left, bottom), ((left + right) / 2, top), (right, bottom)], "black")

    model = trained(singles(("disc", "triangle"), 4, shapes), backbone=name)
    assert_finds_pairs_and_nothing_else(model, "disc", "triangle", shapes)


def test_a_convolutional_network_serves_too(samples, libraries, tmp_path):
    pytest.importorskip("torch").manual_seed(0)
    config = libraries.ResNetConfig(embedding_size=8, hidden_sizes=[16] * 4, depths=[1] * 4, layer_type="basic")
    libraries.ResNetModel(config).save_pretrained(tmp_path)
    samples = [sample for sample in samples if sample.y != NONE]
    model = trained(samples, backbone=str(tmp_path))
    assert model.task.heat(model.w, samples[0].x).shape == (2, 10, 14)
    assert model.evaluate(samples)["error"] == 0
    for sample, found in zip(samples[:2], detections(model, samples[:2]), strict=True):
        centre = np.reshape(sample.x.true_boxes, (2, 2)).mean(axis=0)
        assert (found[0].box[:2] < centre).all()
        assert (centre < found[0].box[2:]).all()


TINY_VIT = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}


def saved(libraries, folder, kind, settings):
    libraries.AutoModel.from_config(libraries.AutoConfig.for_model(kind, **settings)).save_pretrained(folder)
    return Pretrained.find(str(folder))


@pytest.mark.parametrize(
    ("kind", "settings", "grid"),
    [
        ("dinov2_with_registers", TINY_VIT, (14, 18)),
        ("mobilevit", {"hidden_sizes": [4] * 3, "neck_hidden_sizes": [8] * 7}, (10, 14)),
    ],
)
def test_a_map_has_a_cell_for_each_patch(samples, libraries, tmp_path, kind, settings, grid):
    (file,) = map_files(saved(libraries, tmp_path, kind, settings), [samples[0].x])
    assert np.load(file).shape[:2] == grid


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("yolos", TINY_VIT, "no grid of patches"),
        ("swin", {"embed_dim": 4, "depths": [1] * 3, "num_heads": [1] * 3}, "no grid of patches"),
        ("vit", TINY_VIT | {"num_channels": 1}, "failed on a photo .*channel"),
    ],
)
def test_a_network_whose_output_would_be_misread_is_refused(samples, libraries, tmp_path, kind, settings, message):
    with pytest.raises(splf.InputError, match=message):
        map_files(saved(libraries, tmp_path, kind, settings), [samples[0].x])


@pytest.mark.parametrize("options", [{"backbone": VIT}, {"background": NONE, "scales": (0.5,)}])
def test_a_label_that_the_model_lacks_gets_the_predicted_class_or_is_background(samples, options):
    model = splf.train(splf.make_task("objects", **options), [each for each in samples if each.y != NONE], "cccp")
    unlabelled, strange, empty = detections(model, [splf.Sample(samples[0].x, y) for y in (None, "2024", NONE)])
    assert strange == unlabelled != []
    assert empty == []


def test_a_model_of_text_is_refused(samples, tiny_encoder):
    with pytest.raises(splf.InputError, match="does not take images"):
        trained(samples, backbone=str(tiny_encoder))


@pytest.mark.parametrize("options", [{"true_boxes": True}, {"backbone": VIT, "window": "5x5"}])
def test_an_option_of_the_other_model_is_refused(options):
    with pytest.raises(splf.InputError, match="backbone"):
        splf.make_task("objects", **options)


def test_true_boxes_hold_the_latent_value_only_on_request(samples):
    corner = replace(samples[0], x=replace(samples[0].x, true_boxes=((0, 0, 64, 48),)))
    unboxed = [replace(sample, x=replace(sample.x, true_boxes=())) for sample in samples]
    assert np.array_equal(trained([corner, *samples[1:]]).w, trained(unboxed).w)
    model = trained([corner, *unboxed[1:]], true_boxes=True)
    codes = model.task.batch([corner, unboxed[0]]).scan(model.w, np.arange(2)).truth.codes
    held, free = (model.task.box(corner.x, model.task.decode(corner.x, code)[1]) for code in codes)
    assert held == [0, 0, 64, 48]
    assert overlaps(np.array([free]), np.array(samples[0].x.true_boxes[0])) >= 0.5
    with pytest.raises(splf.InputError, match="no training photo has a box"):
        trained(unboxed, true_boxes=True)


@pytest.mark.parametrize("has_background", [True, False])
def test_a_photos_other_class_is_no_rival(samples, has_background):
    both = pasted(np.random.default_rng(0), [("red", LEFT), ("blue", RIGHT)])
    pair = [splf.Sample(replace(both, other_classes=(b,)), a) for a, b in [("red", "blue"), ("blue", "red")]]
    model = trained([*pair, *(sample for sample in samples if has_background or sample.y != NONE)])
    scan = model.task.batch(pair).scan(model.w, np.arange(2))
    rivals = {model.task.decode(both, code)[0] for code in scan.rival_codes[np.isfinite(scan.rival_scores)]}
    assert rivals == ({NONE} if has_background else set())
    assert {each.label for each in detections(model, [splf.Sample(both)])[0]} == {"red", "blue"}


def test_the_commands_give_a_report_and_a_data_set(samples, tmp_path, monkeypatch):
    for number, sample in enumerate(samples):
        (folder := tmp_path / "photos" / sample.y.replace(NONE, "background")).mkdir(parents=True, exist_ok=True)
        Image.fromarray(sample.x.pixels).save(folder / f"{number}.png")
    monkeypatch.setenv("SPLF_DATA_CACHE", str(tmp_path / "cache"))
    data, model, report = ("--data", tmp_path / "photos"), tmp_path / "m.splf", tmp_path / "m.html"
    run("train", "--task", "objects", *data, "-o", f"backbone={VIT}", "--out", model, "--report", report)
    assert "Heat maps" in report.read_text()
    run("predict", model, *data, "--format", "yolo", "--out", tmp_path / "out")
    labels = {int(file.stem): file.read_text().split()[::5] for file in tmp_path.glob("out/labels/*/*.txt")}
    assert [labels[number] for number in range(12)] == [["1"], ["0"], []] * 4


def test_a_saved_model_predicts_as_it_did(monkeypatch):
    monkeypatch.chdir(MODELS)  # It records its backbone as the folder vit.
    found, expected = (
        list(csv.DictReader(io.StringIO(text)))
        for text in (run("predict", "model.splf", "--data", "photos").stdout, Path("boxes.csv").read_text())
    )
    scores = [[float(row.pop("score")) for row in rows] for rows in (found, expected)]
    assert found == expected
    assert scores[0] == pytest.approx(scores[1], abs=0.01)
