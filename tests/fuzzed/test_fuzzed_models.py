"""Changes to a model file that examples/fuzz_readers.py showed to be mishandled."""

import numpy as np
import pytest

import spl_framework as splf
from spl_framework.core import limits


def test_a_model_that_claims_em_does_not_list_every_forest(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LISTED_PAIRS", 50)
    task = splf.make_task("coref", model="forest")
    splf.Model(task, np.zeros(task.n_features), 0.0, probabilistic=True).save(tmp_path / "a.splf")
    with pytest.raises(splf.InputError, match=r"sample 1 .* limit of 50 pairs"):
        splf.load_model(tmp_path / "a.splf").predict(task.demo(np.random.default_rng(0))[:1])
