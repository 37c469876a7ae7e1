"""The checks that all the estimators make."""

from typing import Any

import numpy as np
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets

from spl_framework import AnyArray, FloatArray, InputError, IntArray


def checked_weights(sample_weight: Any, n: int) -> FloatArray:
    if sample_weight is None:
        return np.ones(n)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n,):
        raise InputError(f"sample_weight has shape {weights.shape}; give one weight for each of the {n} samples")
    if (weights < 0).any() or not weights.any():
        raise InputError("sample weights must be at least 0, and not all zero")
    return weights


def numbered_classes(y: AnyArray) -> tuple[AnyArray, IntArray]:
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError("y has only one class; add samples of another class")
    return classes, labels


def seed_of(random_state: Any) -> int:
    """A whole number is the seed itself, as on the command line."""
    generator = check_random_state(random_state)
    return int(random_state if isinstance(random_state, int | np.integer) else generator.randint(2**31 - 1))
