from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spl_framework as splf
from splf_objects import Photo
from splf_objects.photos import overlaps


def fitted(samples, **options):
    task = splf.make_task("objects", **options)
    task.fit(samples)
    return task


def with_cells(cells, label):
    return splf.Sample(Photo(np.zeros((6, 8, 3), np.uint8), 400, 300, cells=cells), label)


def assert_batch_agrees_with_joint_feature(task, samples, rng):
    w, rows = rng.normal(size=task.n_features), np.array([1, 0, 1])
    counts = [task.n_latents(samples[row].x, samples[row].y) for row in rows]
    features = np.array(
        [
            [task.joint_feature(samples[row].x, y, h) for y in task.classes]
            for row, count in zip(rows, counts, strict=True)
            for h in range(count)
        ]
    )
    batch = task.batch(samples)
    scores = batch.latent_scores(w, rows)
    assert np.diff(scores.bounds).tolist() == counts
    np.testing.assert_allclose(scores.values, features @ w, atol=1e-4)
    coefficients = rng.normal(size=scores.values.shape) * (rng.random(scores.values.shape) < 0.5)
    total = batch.sum_features(rows, scores.bounds, coefficients, len(w))
    np.testing.assert_allclose(total, np.einsum("hk,hkd->d", coefficients, features), atol=1e-9)


@given(st.integers(0, 1000), st.integers(2, 5), st.integers(1, 4), st.booleans())
def test_given_maps_are_scored_and_summed_exactly(seed, n_classes, channels, plain):
    rng = np.random.default_rng(seed)
    samples = [with_cells(rng.normal(size=(*rng.integers(3, 6, 2), channels)), str(k)) for k in range(n_classes)]
    assert_batch_agrees_with_joint_feature(fitted(samples, window="3x2", plain=plain), samples, rng)


@pytest.mark.parametrize("options", [{"candidates": 7}, {"candidates": 5, "flip": False}, {"preset": "paper"}])
def test_hog_windows_are_scored_and_summed_exactly(demo, options):
    assert_batch_agrees_with_joint_feature(fitted(demo, **options), demo[:2], np.random.default_rng(0))


def test_the_published_feature_is_the_windows_cells_in_its_class_block():
    cells = np.random.default_rng(0).random((8, 10, 31), np.float32)
    samples = [with_cells(cells, label) for label in "ab"]
    task, photo = fitted(samples, preset="paper"), samples[0].x
    assert task.n_latents(photo, "b") == 3 * 3
    assert task.joint_feature(photo, "b", 5).tolist() == [0] * 1488 + cells[1:7, 2:10].ravel().tolist()
    assert task.box(photo, 5) == [80, 38, 400, 262]
    with pytest.raises(splf.InputError, match="no window 9"):
        task.joint_feature(photo, "b", 9)


def test_a_flipped_window_is_that_window_of_the_mirrored_photo(demo):
    task = fitted(demo, scales="1", candidates=0)
    photo = Photo(np.random.default_rng(0).integers(0, 256, (90, 120, 3), np.uint8), 120, 90)
    mirrored = replace(photo, pixels=photo.pixels[:, ::-1])
    np.testing.assert_allclose(task.joint_feature(photo, "disc", 1), task.joint_feature(mirrored, "disc", 0), atol=1e-5)


def test_the_default_search_has_several_sizes_and_shapes(model, demo):
    boxes = np.array([model.task.box(demo[0].x, h) for h in model.task.latents(demo[0].x, "disc")])
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    assert np.ptp(widths * heights) > np.min(widths * heights)
    assert max(widths / heights) > 1.5 * min(widths / heights)


@pytest.mark.parametrize(("width", "height"), [(1, 1), (2, 300), (300, 2)])
def test_any_size_of_photo_gets_a_box_inside_it(model, width, height):
    photo = Photo(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8), width, height)
    xmin, ymin, xmax, ymax = model.task.box(photo, model.predict([splf.Sample(photo)])[0].h)
    assert 0 <= xmin < xmax <= width
    assert 0 <= ymin < ymax <= height


def test_overlap_is_intersection_over_union():
    boxes = np.array([[0, 0, 2, 2], [1, 0, 3, 2], [5, 5, 6, 6]])
    assert overlaps(boxes, boxes[0]) == pytest.approx([1, 1 / 3, 0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": "8"}, "as in 8x6"),
        ({"window": "0x6"}, "from 1 to 32"),
        ({"window": "99x6"}, "from 1 to 32"),
        ({"scales": ""}, "scales is empty"),
        ({"scales": "1.5"}, "at most 1"),
        ({"window": "2x2", "context": 2}, "leaves no box"),
        ({"window": "32x32", "scales": "0.1,0.11,0.12"}, "over the limit"),
    ],
)
def test_bad_options_are_refused(demo, options, message):
    with pytest.raises(splf.InputError, match=message):
        splf.train(splf.make_task("objects", **options), demo)
