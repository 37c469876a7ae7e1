import numpy as np
import pytest

import spl_framework as splf


class Points(splf.ListedTask):
    """Two named classes on a line, with no views."""

    n_features = 2

    def outputs(self, x):
        return ["<i>left</i>", "$\\right$"]

    def latents(self, x, y):
        return [0]

    def joint_feature(self, x, y, h):
        return np.array([x, 1.0]) * (1 if y == "$\\right$" else -1)

    def loss(self, x, y, y_pred, h_pred):
        return float(y != y_pred)


@pytest.fixture
def report(tmp_path):
    """Train on 40 points, of which the first is mislabelled, and give the model and its report's path."""

    def train(views=None, names=(), solver="spl"):
        task = Points()
        if views:
            task.views = views
        left, right = task.outputs(None)
        samples = [splf.Sample(x, right if x > 0 else left) for x in np.linspace(-2, 2, 40)]
        samples[0].y = right
        for sample, name in zip(samples, names, strict=False):
            sample.name = name
        return splf.train(task, samples, solver, C=10, report=tmp_path / "report.html"), tmp_path / "report.html"

    return train
