"""The uncertainty that a smooth flow of the tissue adds to bias, where it cannot be measured and removed.

A flow moves nearby tracks alike, so tracks are not independent. Its component along the wound's direction is
unobservable, and is taken to be as large as its other polynomial modes, such as rotation and shear.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from cellabc.tracks.regression import dot, subtract_projection

MIN_TRACK_COUNT = 10
# One-sided thresholds: for a pull that grows with distance, and for one that grows with the cells' speed.
CONTRACTION_Z, SPEED_Z = ndtri(0.999), ndtri(0.95)
# The modes whose excess variance is pooled, by degree. Mode 0 is the contraction.
LINEAR_MODES, QUADRATIC_MODES = slice(0, 4), slice(4, 10)


class FlowError(NamedTuple):
    """The variance that flow adds to bias, and the sum of its terms' squares over their df."""

    variance: float = 0.0
    satterthwaite_term: float = 0.0
    may_be_contraction: bool = False


def build_polynomial_basis(offsets: np.ndarray) -> np.ndarray:
    """Return the complex monomials of degree 1 and 2 at the positions `offsets`, [5, positions]."""
    conjugate = offsets.conj()
    return np.array([offsets, conjugate, offsets**2, offsets * conjugate, conjugate**2])


def estimate_flow_error(
    positions: np.ndarray, moves: np.ndarray, vectors: np.ndarray, starts: np.ndarray
) -> FlowError:
    """Estimate the error from flow in the regression of the second direction on the wound's and the first.

    `vectors` [3, pairs] are the centered directions of the wound, first and second step, at `positions`.
    `moves` are the second steps, and `starts` indexes each track's first pair.
    """
    if len(starts) < MIN_TRACK_COUNT:
        return FlowError()
    wound, count = vectors[0], len(positions)
    products = (vectors @ vectors.conj().T).real
    bias, persistence = np.linalg.solve(products[:2, :2] + 1e-10 * count * np.eye(2), products[:2, 2])
    residuals = vectors[2] - bias * wound - persistence * vectors[1]
    basis = build_polynomial_basis(positions - positions.mean())
    modes = np.stack([-basis, 1j * basis], axis=1).reshape(-1, count)
    contraction, modes = modes[0], subtract_projection(modes, wound)
    mode_powers = np.linalg.vecdot(modes, modes).real + 1e-100
    # The two modes of a monomial are pooled, so that the result does not depend on the image's axes.
    mode_powers[2:] = mode_powers[2:].reshape(-1, 2).mean(axis=1).repeat(2)
    scores = np.add.reduceat((modes * residuals.conj()).real, starts, axis=1)
    totals = scores.sum(axis=1)
    noise = scores.var(axis=1, ddof=1) * len(starts) + 1e-100
    # As the mean square of a flow of that shape, over the mean square of the wound's centered direction.
    excess = (totals**2 - noise) / (mode_powers * products[0, 0])
    loading = dot(contraction, wound).sum() / products[0, 0]
    linear_fraction = loading**2 * products[0, 0] / (np.vdot(contraction, contraction).real + 1e-100)
    terms = [
        (fraction * max(excess[band].mean(), 0), len(excess[band]))
        for fraction, band in ((linear_fraction, LINEAR_MODES), (1 - linear_fraction, QUADRATIC_MODES))
    ]
    # A contraction resembles attraction, but for a pull that is proportional to distance.
    shift = loading * totals[0] / mode_powers[0]
    z_score = np.sign(shift * bias) * abs(totals[0]) / np.sqrt(noise[0])
    may_be_contraction = (
        z_score > CONTRACTION_Z
        # Without the contraction, bias would be within two standard errors of 0.
        and abs(bias) < abs(shift) * (1 + 2 / z_score)
        and _compute_speed_score(subtract_projection(moves, contraction), np.sign(bias) * wound, starts)
        < SPEED_Z
    )
    return FlowError(
        sum(term for term, _ in terms), sum(term**2 / df for term, df in terms), bool(may_be_contraction)
    )


def _compute_speed_score(moves: np.ndarray, directions: np.ndarray, starts: np.ndarray) -> float:
    """Return the z-score that faster tracks' `moves` go further along `directions`, as in no flow."""
    counts = np.diff(starts, append=len(moves))
    means = np.add.reduceat(moves, starts) / counts
    scatter = np.add.reduceat(np.abs(moves - np.repeat(means, counts)), starts) / counts
    scores = (scatter - np.average(scatter, weights=counts)) * np.add.reduceat(dot(moves, directions), starts)
    return scores.sum() / (np.linalg.norm(scores) + 1e-100)
