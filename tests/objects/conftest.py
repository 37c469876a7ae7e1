import numpy as np
import pytest
from PIL import Image

import spl_framework as splf


@pytest.fixture(scope="session")
def demo():
    return splf.make_task("objects").demo(np.random.default_rng(0))


@pytest.fixture(scope="session")
def model(demo):
    return splf.train(splf.make_task("objects"), demo)


@pytest.fixture
def photos(tmp_path, demo):
    """A folder for each of three classes, with two photos of 128 × 96 pixels in each."""
    for sample in demo[:6]:
        (tmp_path / "photos" / sample.y).mkdir(parents=True, exist_ok=True)
        Image.fromarray(sample.x.pixels).save(tmp_path / "photos" / sample.y / f"{sample.name[-1]}.png")
    return tmp_path / "photos"
