"""Estimators for scikit-learn."""

from importlib.util import find_spec

if not find_spec("sklearn"):
    raise ModuleNotFoundError(
        'spl_framework.sklearn needs scikit-learn; run pip install ".[sklearn]" in the project\'s folder',
        name="sklearn",
    )

from spl_framework.sklearn.latent_svc import LatentSVC
from spl_framework.sklearn.wrappers import SelfPacedClassifier, SelfPacedRegressor

__all__ = ["LatentSVC", "SelfPacedClassifier", "SelfPacedRegressor"]
