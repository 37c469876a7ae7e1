"""A chain of tags, whose Φ holds raw measurements beside counts, and whose y and h are arrays."""

import itertools

import numpy as np
import pytest

from spl_framework import ListedTask, Sample
from spl_framework.testing import check


class Chain(ListedTask):
    """x has a column for each of two sensors, y tags each row 0 or 1, and h holds the sensor that matters."""

    n_features = 6
    scale, offset, transposed = 1, 0, False

    def outputs(self, x):
        return map(np.array, itertools.product((0, 1), repeat=len(x)))

    def latents(self, x, y):
        return np.arange(2)[:, None]

    def joint_feature(self, x, y, h):
        steps = np.bincount(2 * y[:-1] + y[1:], minlength=4)
        return np.append(np.bincount(y, x[:, h[0]], 2), steps).astype(np.float32)

    def predict(self, w, x):
        w = w.astype(np.float32)
        steps = w[2:].reshape(2, 2).T if self.transposed else w[2:].reshape(2, 2)
        return max(self._candidates(x), key=lambda c: x[:, c[1][0]] @ w[c[0]] + steps[c[0][:-1], c[0][1:]].sum())

    def demo(self, rng):
        xs = (rng.normal(size=(10, 4, 2)) * self.scale + self.offset).astype(np.float32)
        return [Sample(x, rng.integers(2, size=4)) for x in xs]


def passes(**attributes):
    (report,) = check(type("Chain", (Chain,), attributes), laws=["prediction"], examples=20)
    assert [verdict.law for verdict in report.verdicts] == ["prediction"]
    return report.passed


@pytest.mark.parametrize("units", [{}, {"scale": 1000}, {"offset": 1000}], ids=str)
def test_a_fault_in_small_features_is_found_beside_large_ones(units, monkeypatch):
    monkeypatch.setattr("spl_framework.testing.trial._SHRINK_SECONDS", 0)
    assert not passes(transposed=True, **units)


@pytest.mark.parametrize("units", [{"scale": 1e-6}, {"scale": 1000}, {"scale": 1e6}, {"offset": 1000}], ids=str)
def test_float32_rounding_is_no_failure_in_any_units(units):
    assert passes(**units)
