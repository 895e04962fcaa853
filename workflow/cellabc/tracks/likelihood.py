"""The exact likelihood of each second step, given the first (Jones et al. 2015, Eqs 2, 8 and 9)."""

from collections.abc import Callable

import numpy as np
from numba import njit

from cellabc.tracks.pairs import Pairs, wrap

# Below this mean resultant length, five Fourier terms give a wrapped normal to 1e-8; above it, two images do.
FOURIER_BELOW = 0.6
# Keeps the likelihood finite for perfectly straight tracks.
LEAST_VARIANCE = 1e-8
# More pairs than a grid of this side has cells are pooled in its cells, so that a fit's time has a ceiling.
POOLING_GRID = 160


@njit(cache=True, nogil=True, fastmath=True)
def _add_density(
    total: np.ndarray, weight: float, length: float, angle: np.ndarray, cosine: np.ndarray
) -> None:
    """Add `weight` times a wrapped normal density, relative to the uniform one, at angles from 0 to π."""
    if length < FOURIER_BELOW:
        a1, a2, a3, a4, a5 = 2 * length, 2 * length**4, 2 * length**9, 2 * length**16, 2 * length**25
        for index in range(len(total)):
            c1 = cosine[index]
            c2 = 2 * c1 * c1 - 1
            c3 = 2 * c1 * c2 - c1
            c4 = 2 * c1 * c3 - c2
            total[index] += weight * (1 + a1 * c1 + a2 * c2 + a3 * c3 + a4 * c4 + a5 * (2 * c1 * c4 - c3))
        return
    variance = max(-2 * np.log(length), LEAST_VARIANCE)
    height, rate = weight * np.sqrt(2 * np.pi / variance), -0.5 / variance
    for index in range(len(total)):
        near, far = rate * angle[index] ** 2, rate * (2 * np.pi - angle[index]) ** 2
        total[index] += height * np.exp(near)
        if far > near - 20:
            total[index] += height * np.exp(far)


@njit(cache=True, nogil=True)
def _log_likelihood(
    theta: np.ndarray, angles: np.ndarray, cosines: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    result = np.zeros(len(theta))
    density = np.empty(len(counts))
    for row in range(len(theta)):
        w, p, b = theta[row]
        density[:] = 1e-200
        _add_density(density, w, b, angles[0], cosines[0])
        _add_density(density, 1 - w, p, angles[1], cosines[1])
        # Logarithms are slow, so multiply for as long as that is safe.
        product = 1.0
        for index in range(len(counts)):
            if counts[index] > 1:
                result[row] += counts[index] * np.log(density[index])
                continue
            product *= density[index]
            if not 1e-100 < product < 1e100:
                result[row] += np.log(product)
                product = 1.0
        result[row] += np.log(product)
    return result


def log_likelihood(pairs: Pairs) -> Callable[[np.ndarray], np.ndarray]:
    """A function from rows of (w, p, b) to their log likelihoods, less that of Brownian motion."""
    angles = np.abs([pairs.second, wrap(pairs.second - pairs.first)])
    counts = np.ones(len(pairs))
    if len(pairs) > POOLING_GRID**2:
        angles, counts = _pool(angles)
    # Sorted angles make the kernel's branches predictable.
    order = np.argsort(angles[1])
    angles, counts = np.ascontiguousarray(angles[:, order]), counts[order]
    cosines = np.cos(angles)
    return lambda theta: _log_likelihood(np.ascontiguousarray(theta, float), angles, cosines, counts)


def _pool(angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each occupied cell's mean angles and count. Cells are finest near 0, where densities peak."""
    row, column = np.minimum(np.sqrt(angles / np.pi) * POOLING_GRID, POOLING_GRID - 1).astype(int)
    cell = row * POOLING_GRID + column
    counts = np.bincount(cell).astype(float)
    sums = np.array([np.bincount(cell, values) for values in angles])
    return sums[:, counts > 0] / counts[counts > 0], counts[counts > 0]
