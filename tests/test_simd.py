import numpy as np
import pytest
from numba import njit

from cellabc.simd import LANES, VECTOR_BYTES, allocate_vectors, broadcast, sqrt, view_vectors


@njit
def evaluate_expression(left, right, result):
    a, b, output = view_vectors(left), view_vectors(right), view_vectors(result)
    for row in range(a.shape[0]):
        for chunk in range(a.shape[1]):
            value = broadcast(row) + (1 - a[row, chunk]) * b[chunk] / 3
            value -= 2 / sqrt(max(a[row, chunk], 0.5))
            output[row, chunk] = value


@njit
def get_misalignment(row_count):
    return allocate_vectors(row_count, 3).ctypes.data % VECTOR_BYTES


@pytest.mark.parametrize("offset", [0, 1, 7])
def test_vector_arithmetic_equals_numpy_at_any_alignment(offset):
    values = np.random.default_rng(offset).standard_normal(offset + 8 * LANES, np.float32)[offset:]
    left, right = values[: 6 * LANES].reshape(3, -1), values[6 * LANES :]
    evaluate_expression(left, right, result := np.empty_like(left))
    expected = np.arange(3)[:, None] + (1 - left) * right / 3 - 2 / np.sqrt(np.maximum(left, 0.5))
    assert result == pytest.approx(expected, abs=1e-5)


def test_allocated_vectors_are_aligned():
    assert {get_misalignment(row_count) for row_count in range(1, 20)} == {0}
