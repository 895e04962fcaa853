"""The wells' part of the likelihood: a quadratic form in the variables that wells share, and its solution.

A well's local variables are, in this order: the shared discrepancy of each summary, the effect on each input
that varies, a constant that carries the residuals, and the scores of the well's own effects. Arrays end in
particles, of which the kernels take LANES at once. Every entry is standardised, so 32 bits are enough.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellabc.simd import Singles, Vectors, allocate_vectors, broadcast, sqrt, view_vectors

Indices = NDArray[np.int64]


class FamilyConstants(NamedTuple):
    """What does not depend on the particle.

    terms: (terms, 3) as in `Surface`.
    coefficients: (wells, terms, summaries) of the surface.
    slope_coefficients: (wells, quadratic terms, varying inputs × summaries) of its derivatives.
    observed, is_seen: (wells, summaries), both 0 where the summary was not measured.
    errors, discrepancy_sds: at a factor of 1, each well's covariance of own errors, and sds of shared ones.
    loadings: (effects, varying inputs), 1 where the effect acts on the input.
    origin, least, growth, correlation: as in `Noise`.
    rounding_variance: the least variance at which the likelihood of each summary is normalised.
    """

    terms: Indices
    coefficients: Singles
    slope_coefficients: Singles
    observed: Singles
    is_seen: Singles
    errors: Singles
    discrepancy_sds: Singles
    loadings: Singles
    origin: Singles
    least: Singles
    growth: Singles
    correlation: Singles
    rounding_variance: Singles


class Linearisation(NamedTuple):
    """Where the wells of one family are made linear.

    points: (inputs, wells, particles) standardised inputs, moved into the emulator's region.
    excess: (wells, particles) how far the true inputs lie beyond `points`, as a fraction of them.
    effects, gains: (varying inputs, wells, particles) the effects, and the slopes of `points` against them.
    trends: (summaries, wells, particles) the factors on the noise's variances. Without a trend it is empty.
    """

    points: Singles
    excess: Singles
    effects: Singles
    gains: Singles
    trends: Singles


class Scales(NamedTuple):
    """The sds of a well's (effects, particles), and the factors on its (summaries, particles) errors."""

    well_sds: Singles
    error_factors: Singles
    discrepancy_factors: Singles


class Reduction(NamedTuple):
    """Each array has the wells first and the particles last.

    conditional: (effects, local variables) the swept rows of the well's own scores, unless it is empty.
    pivots: (summaries + effects) factors whose product is the determinant of the well's covariance.
    residuals, precisions: (summaries) in sds of the noise, and the inverse of those sds.
    """

    conditional: Singles
    pivots: Singles
    residuals: Singles
    precisions: Singles


@njit(cache=True, nogil=True, error_model="numpy")
def reduce_family(
    family: FamilyConstants,
    linearisation: Linearisation,
    scales: Scales,
    is_exact: bool,
    sources: Indices,
    targets: Indices,
    result: Reduction,
    system: Singles,
) -> None:
    """Integrate out each well's own effects, fill `result`, and add what remains to `system`.

    A well's local variable sources[well, n], unless −1, is added to row targets[well, n] of the lower
    triangle of `system`, which is (particles / LANES, rows, rows × LANES). `targets` are sorted. Unless
    `is_exact`, the errors are taken as independent, which is enough to find where to linearise.
    """
    (well_count, summary_count), (effect_count, varying_count) = family.observed.shape, family.loadings.shape
    constant = summary_count + varying_count
    size = constant + 1 + effect_count
    # The discrepancy's rows need the whole inverse of the covariance, which costs most of the time.
    first = 0 if ((sources >= 0) & (sources < summary_count)).any() else summary_count
    points, excess = view_vectors(linearisation.points), view_vectors(linearisation.excess)
    effects, gains = view_vectors(linearisation.effects), view_vectors(linearisation.gains)
    trends, well_sds = view_vectors(linearisation.trends), view_vectors(scales.well_sds)
    error_factors, discrepancy_factors = (
        view_vectors(scales.error_factors),
        view_vectors(scales.discrepancy_factors),
    )
    conditional, pivots = view_vectors(result.conditional), view_vectors(result.pivots)
    residuals, precisions = view_vectors(result.residuals), view_vectors(result.precisions)
    totals, matrix, vectors = view_vectors(system), allocate_vectors(size, size), allocate_vectors(5, size)
    weights, sds, factors, column, scaled = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    coordinates, monomials = (
        allocate_vectors(1, len(points) + 1)[0],
        allocate_vectors(1, len(family.terms))[0],
    )
    means, slopes = (
        allocate_vectors(1, summary_count)[0],
        allocate_vectors(1, varying_count * summary_count)[0],
    )
    coordinates[0] = one = broadcast(1)
    for i in range(size):
        weights[i] = one
    for chunk in range(len(totals)):
        for well in range(well_count):
            for n in range(len(points)):
                coordinates[n + 1] = points[n, well, chunk]
            _evaluate_surface(family, well, coordinates, excess[well, chunk], monomials, means, slopes)
            for i in range(summary_count):
                observed, origin = family.observed[well, i], family.origin[i]
                at_observed = family.least[i] + family.growth[i] * max(observed - origin, 0)
                at_mean = family.least[i] + family.growth[i] * max(means[i] - origin, 0)
                trend = trends[i, well, chunk] if len(trends) else one
                # The variance lies between the mean's and the observed value's, and is normalised at the
                # latter. That extended quasi-likelihood (Nelder and Pregibon 1987) is nearly Poisson near 0.
                variance = trend * (at_mean * 0.5 + at_observed / 6 + sqrt(at_mean * at_observed) * (1 / 3))
                factor, discrepancy_sd = error_factors[i, chunk], family.discrepancy_sds[well, i]
                error = family.errors[well, i, i] * factor * factor
                if not is_exact:
                    error += discrepancy_sd**2 * discrepancy_factors[chunk] * discrepancy_factors[chunk]
                precisions[well, i, chunk] = precision = family.is_seen[well, i] / sqrt(variance + error)
                residuals[well, i, chunk] = residual = (observed - means[i]) * precision
                weights[i] = -discrepancy_sd * precision
                for v in range(varying_count):
                    slope = slopes[v * summary_count + i] * gains[v, well, chunk] * precision
                    matrix[summary_count + v, i] = slope
                    residual += slope * effects[v, well, chunk]
                matrix[constant, i] = residual
                if not is_exact:
                    continue
                sds[i], factors[i] = sqrt(variance) * precision, factor * precision
                for j in range(i + 1):
                    covariance = family.errors[well, i, j] * factors[i] * factors[j]
                    matrix[i, j] = family.correlation[i, j] * sds[i] * sds[j] + covariance
                if family.is_seen[well, i]:
                    pivots[well, i, chunk] = trend + error * (1 / (at_observed + family.rounding_variance[i]))
                else:
                    pivots[well, i, chunk] = matrix[i, i] = one

            # After the sweeps, the lower triangle holds the negated quadratic form.
            for i in range(summary_count, constant + 1):
                for j in range(summary_count, i + 1):
                    total = broadcast(0)
                    for k in range(0 if is_exact else summary_count):
                        total -= matrix[i, k] * matrix[j, k]
                    matrix[i, j] = total
            for pivot in range(summary_count if is_exact else 0):
                pivots[well, pivot, chunk] *= _sweep(
                    matrix, pivot, min(first, pivot), constant + 1, column, scaled
                )
            for i in range(first, constant + 1):
                for j in range(first, i + 1):
                    matrix[i, j] *= -1

            # An own score's row is a sum of its inputs' rows, and its prior adds 1 to the diagonal.
            for k in range(effect_count):
                row = constant + 1 + k
                for j in range(first, row + 1):
                    total = broadcast(0)
                    for v in range(varying_count):
                        if family.loadings[k, v]:
                            total += matrix[max(summary_count + v, j), min(summary_count + v, j)]
                    matrix[row, j] = total * well_sds[k, chunk] + (1.0 if j == row else 0.0)
            for k in range(effect_count):
                pivots[well, summary_count + k, chunk] = _sweep(
                    matrix, constant + 1 + k, first, size, column, scaled
                )
            for k in range(conditional.shape[1]):
                row = constant + 1 + k
                for j in range(first, size):
                    conditional[well, k, j, chunk] = matrix[max(row, j), min(row, j)] * weights[j]

            for n in range(sources.shape[1]):
                i, target = sources[well, n], targets[well, n]
                for m in range(sources.shape[1] if i >= 0 else 0):
                    j = sources[well, m]
                    if j < 0 or targets[well, m] > target:
                        break
                    totals[chunk, target, targets[well, m]] += (
                        matrix[max(i, j), min(i, j)] * weights[i] * weights[j]
                    )


@njit(cache=True, nogil=True, error_model="numpy")
def solve_system(
    system: Singles, sds: Singles, prior_precision: Singles, noise: Singles
) -> tuple[Singles, Singles]:
    """Return the pivots of the latent scores' precision, then the residuals' form; and those scores.

    sds, noise: (latent variables, particles). The scores are their conditional means if `noise` is 0, and
    draws if it is standard normal.
    """
    size, totals = len(sds), view_vectors(system)
    all_pivots, all_scores = np.empty((size + 1, sds.shape[1]), np.float32), np.empty_like(sds)
    pivots, scores, scales, normals = (
        view_vectors(all_pivots),
        view_vectors(all_scores),
        view_vectors(sds),
        view_vectors(noise),
    )
    # The transpose of the Cholesky root, with the whitened residuals in its last column.
    root = allocate_vectors(size + 1, size + 1)
    for chunk in range(len(totals)):
        for i in range(size + 1):
            for j in range(i, size + 1):
                root[i, j] = totals[chunk, j, i]
                if i < size:
                    root[i, j] *= scales[i, chunk]
                if j < size:
                    root[i, j] = root[i, j] * scales[j, chunk] + prior_precision[i, j]
            for k in range(i):
                factor = root[k, i]
                for j in range(i, size + 1):
                    root[i, j] -= factor * root[k, j]
            pivots[i, chunk] = root[i, i]
            inverse = 1 / sqrt(root[i, i])
            for j in range(i, size + 1):
                root[i, j] *= inverse
        for i in range(size - 1, -1, -1):
            total = root[i, size] + normals[i, chunk]
            for j in range(i + 1, size):
                total -= root[i, j] * scores[j, chunk]
            scores[i, chunk] = total / root[i, i]
    return all_pivots, all_scores


@njit(inline="always")
def _evaluate_surface(
    family: FamilyConstants,
    well: int,
    coordinates: Vectors,
    excess: Vectors,
    monomials: Vectors,
    means: Vectors,
    slopes: Vectors,
) -> None:
    """Fill `means` and `slopes`. Beyond its region the surface continues in a straight line."""
    terms = family.terms
    for n in range(len(terms)):
        monomials[n] = coordinates[terms[n, 0]] * coordinates[terms[n, 1]] * coordinates[terms[n, 2]]
    _sum_terms(family.slope_coefficients[well], monomials, slopes)
    for n in range(len(terms)):
        monomials[n] *= 1 + ((terms[n, 0] > 0) + (terms[n, 1] > 0) + (terms[n, 2] > 0)) * excess
    _sum_terms(family.coefficients[well], monomials, means)


@njit(inline="always")
def _sum_terms(coefficients: Singles, monomials: Vectors, sums: Vectors) -> None:
    """Take four terms at once, as storing a sum costs more than adding to it."""
    count = len(coefficients)
    for i in range(len(sums)):
        sums[i] = broadcast(0)
    for n in range(0, count - 3, 4):
        a, b, c, d = monomials[n], monomials[n + 1], monomials[n + 2], monomials[n + 3]
        for i in range(len(sums)):
            total = sums[i] + coefficients[n, i] * a + coefficients[n + 1, i] * b
            sums[i] = total + coefficients[n + 2, i] * c + coefficients[n + 3, i] * d
    for n in range(count - count % 4, count):
        for i in range(len(sums)):
            sums[i] += coefficients[n, i] * monomials[n]


@njit(inline="always")
def _sweep(matrix: Vectors, pivot: int, first: int, stop: int, column: Vectors, scaled: Vectors) -> Vectors:
    """Sweep rows `first` to `stop` of the lower triangle, and return the pivot's value."""
    value = matrix[pivot, pivot]
    inverse = 1 / value
    for i in range(first, stop):
        column[i] = matrix[max(i, pivot), min(i, pivot)]
        scaled[i] = column[i] * inverse
    for i in range(first, stop):
        factor = column[i]
        for j in range(np.uint64(first), np.uint64(i + 1)):
            matrix[np.uint64(i), j] -= factor * scaled[j]
    for i in range(first, stop):
        matrix[max(i, pivot), min(i, pivot)] = scaled[i]
    matrix[pivot, pivot] = inverse * -1
    return value
