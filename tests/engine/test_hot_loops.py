import platform
import re

import numba
import numpy as np
import pytest

from spl_framework.linalg import products as module
from spl_framework.linalg import row_kernels
from spl_framework.linalg.products import products


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("rows", [None, [], [7], [140, 3, 3, 0, 9]])
@pytest.mark.parametrize("classes", [4, 5, 13])
def test_products_equal_a_matrix_product(monkeypatch, compiled, rows, classes):
    monkeypatch.setattr(module, "_MANY_VALUES", 0 if compiled else 2**60)
    rng = np.random.default_rng(0)
    vectors, weights = rng.normal(size=(141, 131)).astype(np.float32), rng.normal(size=(classes, 131))
    rows = None if rows is None else np.array(rows, np.int64)
    expected = (vectors if rows is None else vectors[rows]) @ weights.T
    np.testing.assert_allclose(products(vectors, rows, weights), expected, atol=1e-4)
    np.testing.assert_array_equal(products(vectors, rows, 0 * weights), 0 * expected)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it reads x86 instructions")
@pytest.mark.parametrize("name", ["dots", "add_many"])
def test_the_sweeps_row_arithmetic_uses_vector_instructions(name):
    kernel, no_columns = getattr(row_kernels, name), np.zeros(0, np.int32)
    # Code that came from the cache cannot be inspected.
    fresh = numba.jit(**kernel.targetoptions)(kernel.py_func)
    store = np.ones(4, np.float32), np.array([0, 4]), np.array([0]), no_columns
    fresh(store, np.array([0]), np.ones(4), np.ones(4))
    [machine_code] = fresh.inspect_asm().values()
    assert re.search(r"\bv?(fmadd\d+|mul)pd\b", machine_code)
