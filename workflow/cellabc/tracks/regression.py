"""Helpers for least squares on vectors x + iy, with errors clustered by track."""

import numpy as np

MIN_CLUSTER_COUNT, BLOCK_COUNT = 5, 10


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the elementwise dot product of the vectors `left` and `right`."""
    return left.real * right.real + left.imag * right.imag


def find_run_starts(labels: np.ndarray) -> np.ndarray:
    """Return the first index of each run of equal `labels`."""
    is_start = np.ones(len(labels), bool)
    is_start[1:] = labels[1:] != labels[:-1]
    return np.flatnonzero(is_start)


def find_cluster_starts(cell: np.ndarray) -> np.ndarray:
    """Return the first index of each track in the sorted `cell`; of equal blocks, if the tracks are few."""
    starts = find_run_starts(cell)
    if len(starts) < MIN_CLUSTER_COUNT:
        return np.unique(np.arange(BLOCK_COUNT) * len(cell) // BLOCK_COUNT)
    return starts


def sum_by_label(labels: np.ndarray, vectors: np.ndarray, label_count: int) -> np.ndarray:
    """Return the sum of `vectors` for each of `label_count` integer `labels`."""
    return np.bincount(labels, vectors.real, label_count) + 1j * np.bincount(
        labels, vectors.imag, label_count
    )


def subtract_projection(vectors: np.ndarray, regressor: np.ndarray) -> np.ndarray:
    """Return the residuals of `vectors` [..., steps] on a constant vector and a multiple of `regressor`."""
    vectors, regressor = vectors - vectors.mean(axis=-1, keepdims=True), regressor - regressor.mean()
    # The ridge serves a regressor that is constant, such as a fixed direction.
    slopes = (vectors @ regressor.conj()).real / (np.vdot(regressor, regressor).real + 1e-9)
    return vectors - np.multiply.outer(slopes, regressor)
