import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from splf_objects.hog import MIRRORED_CHANNELS, hog
from splf_objects.photos import overlaps
from splf_objects.saliency import saliency, salient_box


def slow_hog(pixels, cell):
    """The definition, in array operations."""
    padded = np.pad(pixels.astype(float), ((1, 1), (1, 1), (0, 0)), mode="edge")
    gradients = padded[1:-1, 2:] - padded[1:-1, :-2] + 1j * (padded[2:, 1:-1] - padded[:-2, 1:-1])
    energies = gradients.real**2 + gradients.imag**2
    strongest = np.take_along_axis(gradients, energies.argmax(axis=2)[..., None], axis=2)
    turn = (np.angle(strongest, deg=True) / 20 - np.arange(18) + 9) % 18 - 9
    votes = np.abs(strongest) * np.maximum(1 - np.abs(turn), 0)
    down, across = (
        np.maximum(1 - np.abs((np.arange(side) + 0.5) / cell - 0.5 - np.arange(side // cell)[:, None]), 0)
        for side in pixels.shape[:2]
    )
    signed = np.einsum("ry,cx,yxk->rck", down, across, votes)
    unsigned = signed[..., :9] + signed[..., 9:]
    energy = np.pad((unsigned**2).sum(axis=2), 1, mode="edge")
    blocks = np.sqrt(energy[1:, 1:] + energy[:-1, 1:] + energy[1:, :-1] + energy[:-1, :-1] + 1e-4)
    norms = np.stack([blocks[y, x] for y, x in itertools.product([slice(-1), slice(1, None)], repeat=2)])[..., None]
    signed, unsigned = np.minimum(signed / norms, 0.2), np.minimum(unsigned / norms, 0.2)
    return np.dstack([signed.sum(0) / 2, unsigned.sum(0) / 2, *(signed.sum(3) / np.sqrt(18))])


images = st.builds(
    lambda seed, rows, columns: np.random.default_rng(seed).integers(0, 256, (4 * rows, 4 * columns, 3), np.uint8),
    st.integers(0, 1000),
    st.integers(1, 5),
    st.integers(1, 5),
)


@given(images)
def test_hog_follows_its_definition(pixels):
    np.testing.assert_allclose(hog(pixels, 4), slow_hog(pixels, 4), atol=1e-5)


@given(images)
def test_a_mirrored_image_has_the_mirrored_cells(pixels):
    np.testing.assert_allclose(hog(pixels[:, ::-1], 4), hog(pixels, 4)[:, ::-1, MIRRORED_CHANNELS], atol=1e-5)


def test_a_flat_image_has_no_gradients_and_a_centred_salient_box():
    pixels = np.full((16, 24, 3), 90, np.uint8)
    assert not hog(pixels, 8).any()
    box = salient_box(saliency(pixels))
    assert box[:2] + box[2:] == pytest.approx([1, 1])


def test_the_salient_box_is_round_what_stands_clear_of_the_border():
    pixels = np.full((100, 200, 3), 200, np.uint8)
    pixels[70:] = 60
    pixels[15:55, 120:180] = 220, 30, 30
    assert overlaps(np.array([[0.6, 0.15, 0.9, 0.55]]), salient_box(saliency(pixels)))[0] > 0.7
