"""A model of photos whose answers a test lays down, to try all that is around a model."""

import numpy as np
from PIL import Image

import spl_framework as splf
from splf_objects import NONE, Detection
from splf_objects.base import PhotoTask
from splf_objects.options import Options

BOXES = {"cat": (8, 4, 24, 20), "dog": (32, 8, 64, 32)}


class Scripted(PhotoTask):
    """It finds a known class at its place in BOXES, and otherwise what `answers` has for the photo's name."""

    joint_feature = n_latents = batch = None

    def __init__(self, answers=None, classes=("cat", "dog", NONE), **options):
        super().__init__(Options(**{"backbone": "any", **options}))
        self.answers, self.classes = answers or {}, classes

    def box(self, x, h):
        return [0, 0, 1, 1]

    def detections(self, w, samples, predictions):
        return [[Detection(s.y, BOXES[s.y], 1.0)] if s.y else self.answers.get(s.name, []) for s in samples]

    def samples(self, source, purpose="train"):
        return self.read(splf.Reading([splf.Source(source)], purpose))

    def results(self, samples):
        best = [next((each.label for each in self.answers.get(s.name, [])), NONE) for s in samples]
        return splf.Results(np.zeros(1), samples, [splf.Prediction(label, 0, 0.5) for label in best])

    def render(self, samples, format):
        return next(each for each in self.formats() if each.name == format).render(self.results(samples))


def write(folder, *items):
    """Each item is an image's path, or a dictionary of other files' contents. No two images are alike."""
    for number, item in enumerate(items):
        for name, content in ({item: None} if isinstance(item, str) else item).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                Image.new("RGB", (64, 32), (10 * number, 0, 0)).save(folder / name)
            else:
                (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
