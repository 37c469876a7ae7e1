import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import spl_framework as splf
from splf_digits.gradients import gradient_histograms

MODELS = {
    "paper": {"preset": "paper", "angles": 3},
    "pixels": {"features": "pixels", "components": 0, "angles": 1},
    "gradients": {"components": 0, "angles": 3},
    "projected": {"components": 5, "angles": 3},
}


def turned(image, degrees):
    return ndimage.rotate(image.astype(float), degrees, reshape=False, order=1, mode="grid-constant")


@pytest.fixture(scope="module", params=MODELS)
def task(request, drawn):
    task = splf.make_task("digits", **MODELS[request.param])
    task.fit([sample for sample in drawn if sample.y in "147"])
    return task


def test_the_papers_features_match_an_independent_rotation_and_pca(drawn):
    task = splf.make_task("digits", preset="paper")
    task.fit(drawn)
    pixels = np.array([sample.x.ravel() for sample in drawn]) / 255
    axes = np.linalg.svd(pixels - pixels.mean(axis=0), full_matrices=False).Vh[:10].T
    x = drawn[3].x
    expected = np.array([(turned(x, angle).ravel() / 255 - pixels.mean(axis=0)) @ axes for angle in range(-60, 61, 12)])
    found = np.array([task.joint_feature(x, "3", h).reshape(10, 11) for h in range(11)])
    signs = np.sign((expected * found[:, 3, :10]).sum(axis=0))
    np.testing.assert_allclose(found[:, 3], np.column_stack([expected * signs, np.ones(11)]), atol=1e-3)
    assert not np.delete(found, 3, axis=1).any()
    assert task.describe_latent(x, "3", task.initial_latent(x, "3", None)) == {"angle": 0}


@pytest.mark.parametrize(("angles", "ending"), [(1, [1]), (3, [0.25, 1])])
def test_plain_pixels_end_with_the_cost_of_any_rotation_and_a_bias(drawn, angles, ending):
    task = splf.make_task("digits", features="pixels", components=0, angles=angles, max_angle=30)
    task.fit(drawn[:2])
    pixels = turned(drawn[0].x, -30 * (angles > 1)).ravel() / 255
    np.testing.assert_allclose(task.joint_feature(drawn[0].x, "0", 0).reshape(2, -1)[0], [*pixels, *ending], atol=1e-6)


def test_histograms_match_a_plain_computation():
    image = np.random.default_rng(0).random((28, 28)).astype(np.float32)
    dy, dx = (np.pad(ndimage.sobel(image.astype(float), axis)[1:-1, 1:-1], 1) for axis in (0, 1))
    off = abs(np.angle((dx + 1j * dy)[..., None] / np.array([1, -1, 1j, -1j, 1 + 1j, -1 + 1j, 1 - 1j, -1 - 1j])))
    parts = np.hypot(dx, dy)[..., None] * np.sin(np.maximum(np.pi / 4 - off, 0))
    tent = np.maximum(1 - abs(np.arange(28) - np.arange(1.5, 28, 4)[:, None]) / 4, 0)
    votes = np.einsum("ar,bc,rcd->abd", tent, tent, parts).ravel()
    np.testing.assert_allclose(gradient_histograms(image.reshape(1, -1))[0], np.sqrt(votes / votes.sum()), atol=1e-5)
    assert not gradient_histograms(np.zeros((1, 784), np.float32)).any()


@given(seed=st.integers(0, 2**32), number=st.integers(0, 299), y=st.sampled_from("147"))
def test_each_inference_agrees_with_brute_force(task, drawn, seed, number, y):
    w, x = np.random.default_rng(seed).normal(size=task.n_features), drawn[number].x
    scores = {(k, h): w @ task.joint_feature(x, k, h) for k in "147" for h in range(task.options.angles)}
    augmented = {pair: score + (pair[0] != y) for pair, score in scores.items()}
    for found, among in [
        (task.predict(w, x), scores),
        ((y, task.latent_inference(w, x, y)), {pair: scores[pair] for pair in scores if pair[0] == y}),
        (task.loss_augmented_inference(w, x, y), augmented),
        (task.rival_inference(w, x, y), {pair: scores[pair] for pair in scores if pair[0] != y}),
    ]:
        assert among[found] == pytest.approx(max(among.values()), abs=1e-4)


def test_a_batch_holds_the_features_of_its_samples(task, drawn):
    w = np.random.default_rng(0).normal(size=task.n_features)
    rows = np.array([0, 255, 256, 299])
    chosen = task.batch(drawn).predict(w, rows)
    expected = [
        w @ task.joint_feature(drawn[row].x, *task.decode(None, code))
        for row, code in zip(rows, chosen.codes, strict=True)
    ]
    np.testing.assert_allclose(chosen.scores, expected, atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_predicts_the_same(name, drawn, unseen, tmp_path):
    model = splf.train(splf.make_task("digits", **MODELS[name]), drawn[:40], solver="cccp")
    model.save(tmp_path / "model")
    assert splf.load_model(tmp_path / "model").predict(unseen[:30]) == model.predict(unseen[:30])


def test_rotation_lowers_the_error_on_turned_digits(drawn, unseen):
    latent, upright = (
        splf.train(splf.make_task("digits", preset="paper", angles=angles), drawn).evaluate(unseen)["error"]
        for angles in (11, 1)
    )
    assert latent < 0.7 * upright


def test_the_predicted_angle_undoes_a_turn(model, unseen):
    def angles(images):
        table = model.render([splf.Sample(image) for image in images], "csv")
        return np.array([float(row["angle"]) for row in csv.DictReader(io.StringIO(table))])

    images = [sample.x for sample in unseen]
    assert np.median(angles(turned(image, 24) for image in images) - angles(images)) == -24


def test_photos_are_read_like_the_digits_they_show(model, unseen, tmp_path):
    rng = np.random.default_rng(0)
    for number, sample in enumerate(unseen[:30]):
        ink = np.zeros((200, 260))
        ink[10:150, 100:240] = ndimage.zoom(sample.x / 255, 5, order=1)
        ink[180:183, 20:23] = 1
        paper = np.linspace(170, 240, 260) + rng.normal(0, 3, ink.shape)
        photo = paper[..., None] * (1 - ink[..., None] * (0.8, 0.8, 0.4))
        (tmp_path / sample.y).mkdir(exist_ok=True)
        Image.fromarray(photo.clip(0, 255).astype(np.uint8)).save(tmp_path / sample.y / f"{number}.jpg")
    photos = splf.read_samples(model.task, [str(tmp_path)], purpose="evaluate")
    assert model.evaluate(photos)["error"] <= 10


@given(st.integers(4, 70), st.integers(4, 70), st.floats(0, 1), st.sampled_from([1, 16, -3.5, 1e6]))
def test_any_image_gets_a_finite_score(model, height, width, share, scale):
    image = (np.random.default_rng(0).random((height, width)) < share) * scale
    assert np.isfinite(model.predict([splf.Sample(image)])[0].score)


def test_the_gallery_shows_each_image_beside_its_turned_copy(model, drawn):
    run = splf.Run(model.w, drawn, [], np.eye(300)[17], lambda rows: [7] * len(rows))
    examples, means, hardest = model.task.views(run)
    (tile,) = hardest.tiles
    assert (len(examples.tiles), len(means.tiles), tile.label) == (40, 10, "7 · 24° · demo:18")
    np.testing.assert_array_equal(255 - tile.pixels[:, :28], drawn[17].x)
    np.testing.assert_allclose(255 - tile.pixels[:, -28:], turned(drawn[17].x, 24), atol=0.51)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"angles": 4}, "must be odd"), ({"classes": "1,1"}, "one class only"), ({"classes": "1,x"}, "not 'x'")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(splf.InputError, match=message):
        splf.make_task("digits", **options).demo(np.random.default_rng(0))


def test_ones_and_sevens_of_mnist(data):
    task = splf.make_task("digits", preset="paper", classes=(1, 7))
    train, test = (str(data / f"digits/mnist/{name}-images-idx3-ubyte.gz") for name in ("train", "t10k"))
    model = splf.train(task, splf.read_samples(task, [train]), solver="cccp", C=150)
    samples = splf.read_samples(model.task, [test], purpose="evaluate")
    assert len(samples) == 2163
    assert model.evaluate(samples)["error"] <= 2
