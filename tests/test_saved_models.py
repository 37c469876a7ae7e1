"""Models that releases have saved, which every later release must open."""

import json
from pathlib import Path

import numpy as np
import pytest

import spl_framework as splf

FOLDER = Path(__file__).with_name("models")


def predictions(model, data):
    return model.predict(splf.read_samples(model.task, data, "predict"))


@pytest.mark.parametrize("path", sorted(FOLDER.glob("v*/*.splf")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_model_opens_whole_and_predicts_as_it_did(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    model = splf.load_model(path)
    assert (model.objective, len(model.history)) == (expected["objective"], expected["iterations"])
    assert sorted(model.summary) == expected["summary"]
    guesses = predictions(model, FOLDER / "inputs" / expected["input"])
    assert [np.asarray(guess.y).tolist() for guess in guesses] == expected["outputs"]
    assert [np.asarray(guess.h).tolist() for guess in guesses] == expected["latents"]
    if "probabilities" in expected:
        for guess, probabilities in zip(guesses, expected["probabilities"], strict=True):
            named = {" ".join(y) if isinstance(y, tuple) else y: share for y, share in guess.probabilities}
            assert named == pytest.approx(probabilities, abs=1e-4)
    assert [guess.score for guess in guesses] == pytest.approx(expected["scores"], rel=1e-3, abs=1e-4)
    assert model.render(splf.read_samples(model.task, FOLDER / "inputs" / expected["input"], "predict"))


def test_every_task_has_a_model_of_the_current_format():
    from spl_framework.files.archive import FORMAT_VERSION

    saved = {path.stem for path in FOLDER.glob(f"v{FORMAT_VERSION}/*.splf")}
    assert {"chain", "coref", "digits", "motif", "objects", "table"} <= saved
