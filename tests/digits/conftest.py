import numpy as np
import pytest

import spl_framework as splf


@pytest.fixture(scope="session")
def drawn():
    """300 generated digits, the classes in turn."""
    return splf.make_task("digits").demo(np.random.default_rng(0))


@pytest.fixture(scope="session")
def unseen():
    return splf.make_task("digits").demo(np.random.default_rng(1))


@pytest.fixture(scope="session")
def model(drawn):
    return splf.train(splf.make_task("digits"), drawn)
