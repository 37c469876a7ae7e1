"""Objects that version 0.1 pickled. A pickle names modules and attributes, so never make these files again."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import spl_framework as splf
import spl_framework.sklearn

FOLDER = Path(__file__).parents[1] / "models" / "pickles"


def unpickled(name):
    return pickle.loads((FOLDER / f"{name}.pkl").read_bytes())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["LatentSVC", "SelfPacedClassifier", "SelfPacedRegressor"])
def test_an_estimator_answers_as_it_did(name):
    estimator, expected = unpickled(name), json.loads((FOLDER / f"{name}.json").read_text())
    assert type(estimator) is getattr(spl_framework.sklearn, name)
    assert clone(estimator).get_params() == estimator.get_params()
    for copy in (estimator, pickle.loads(pickle.dumps(estimator))):
        for method, answer in expected["answers"].items():
            found = np.ravel(getattr(copy, method)(np.array(expected["X"])))
            assert found.tolist() == pytest.approx(np.ravel(answer).tolist(), abs=1e-4), method


def test_a_model_predicts_for_its_samples_as_it_did_and_can_be_saved(tmp_path):
    model, samples = unpickled("Model"), unpickled("Samples")
    expected = json.loads((FOLDER / "Model.json").read_text())
    assert type(model) is splf.Model and {type(sample) for sample in samples} == {splf.Sample}
    model.save(tmp_path / "model.splf")
    for copy in (model, splf.load_model(tmp_path / "model.splf")):
        guesses = copy.predict(samples)
        assert copy.objective == expected["objective"]
        assert [guess.y for guess in guesses] == expected["outputs"]
        assert [guess.h for guess in guesses] == expected["latents"]
        assert [guess.score for guess in guesses] == pytest.approx(expected["scores"], abs=1e-4)
