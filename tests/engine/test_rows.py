import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import coo_array, csr_array

from spl_framework import Blocks, Rows
from spl_framework.linalg.rows import differences, join, mix, stack_vectors

matrices = arrays(np.float64, st.tuples(st.integers(1, 5), st.just(6)), elements=st.sampled_from([0, 0, 0.5, -2, 3]))
layouts = st.sampled_from(
    [
        lambda m: Rows.of(m, 6),
        lambda m: Rows.of(m.astype(np.float32), 6),
        lambda m: Rows.of(csr_array(m), 6),
        lambda m: stack_vectors(list(m), 6),
        lambda m: stack_vectors([coo_array(row) for row in m], 6),
        lambda m: stack_vectors([csr_array(m[:1]), *m[1:]], 6),
    ]
)


@given(matrices, layouts, matrices, layouts, st.randoms())
def test_every_layout_acts_as_its_matrix(first, lay_first, second, lay_second, random):
    matrix = np.vstack([first, second])
    order = np.array(random.choices(range(len(matrix)), k=7))
    rows, w = join([lay_first(first), lay_second(second)], order), np.arange(6.0) - 2
    assert np.array_equal(rows.to_sparse().toarray(), matrix[order])
    assert np.allclose(rows.dot(w), matrix[order] @ w)
    assert np.allclose(rows.weighted_sum(np.arange(7.0)), np.arange(7.0) @ matrix[order])


@given(matrices, layouts)
def test_a_changed_row_is_found(matrix, lay):
    changed = matrix.copy()
    changed[-1, 2] += 1
    assert differences(lay(matrix), lay(changed), np.arange(len(matrix))).tolist() == [
        row == len(matrix) - 1 for row in range(len(matrix))
    ]


@pytest.mark.parametrize("offset", [-1, 5])
def test_a_block_outside_w_is_refused_before_compiled_code_sees_it(offset):
    with pytest.raises(ValueError, match="do not lie within"):
        Rows.of(Blocks(np.ones((1, 2)), np.array([offset])), 6)


@given(matrices, layouts)
def test_a_mixture_is_the_weighted_sum_of_its_group(matrix, lay):
    rows = lay(matrix)
    groups, shares = np.unique(rows.offsets, return_inverse=True)[1], np.arange(1, len(matrix) + 1) / 4
    expected = [(shares * (groups == group)) @ matrix for group in range(groups.max() + 1)]
    assert np.allclose(mix(rows, np.arange(len(matrix)), groups, shares).to_sparse().toarray(), expected)


def test_rows_of_zeros_take_no_room():
    rows = Rows.of(Blocks(np.array([[0.0, 0], [0, 2], [0, 0], [np.nan, 0]]), np.array([0, 4, 2, 1])), 6)
    assert len(rows.values) == 4
    assert np.array_equal(rows.dot(np.arange(6.0)), [0, 10, 0, np.nan], equal_nan=True)
