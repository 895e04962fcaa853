"""Bias and persistence by moments, with no model of the walk.

With directions as unit vectors, the walk of Jones et al. gives E[second | first] = b′ wound + p′ first.
Least squares on that returns their b′ and p′ where their walk holds, and the mean pull and carry-over
where it does not. A constant vector in the image's axes takes up a film's drift. With no wound, persistence
is the mean cosine of a turn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cellabc.statistics.estimates import Estimate, compute_cluster_df
from cellabc.tracks.correction import DirectionFactors
from cellabc.tracks.drift import Source, separates
from cellabc.tracks.film import Film
from cellabc.tracks.flow import FlowError, estimate_flow_error
from cellabc.tracks.pairs import Pairs
from cellabc.tracks.regression import find_cluster_starts, find_run_starts

NAMES = ("bias", "persistence")
# The columns of `track_sums`: the count, then the dot products of (wound, first) with (wound, first, second).
COUNT, WOUND_WOUND, WOUND_FIRST, WOUND_SECOND, FIRST_WOUND, FIRST_FIRST, FIRST_SECOND = range(7)


class MovieSums(NamedTuple):
    """One movie's corrected `track_sums` in one window, and what else its standard errors need."""

    sums: np.ndarray
    error_change: np.ndarray  # the totals' change for the part of σ²'s standard error that `sums` do not hold
    flow: FlowError
    track_count: int
    drift_remains: bool


def _get_directions(pairs: Pairs) -> np.ndarray:
    """Return the unit vectors of the wound, the first step and the second, [3, pairs]."""
    return np.exp(1j * (pairs.bearing + np.array([np.zeros(len(pairs)), pairs.first, pairs.second])))


def _sum_products(vectors: np.ndarray, starts: np.ndarray) -> np.ndarray:
    products = (vectors[:2, None] * vectors.conj()).real.reshape(6, -1)
    counts = np.diff(starts, append=vectors.shape[1])
    return np.column_stack([counts, np.add.reduceat(products, starts, axis=1).T])


def track_sums(pairs: Pairs, absorb_drift: bool) -> np.ndarray:
    """Return the uncorrected sums of `pairs`, [tracks, 7]; with `absorb_drift`, about their mean directions.

    The sums of several films may be stacked, and each keeps its own drift.
    """
    if not len(pairs):
        return np.empty((0, 7))
    vectors = _get_directions(pairs)
    return _sum_products(
        vectors - absorb_drift * vectors.mean(axis=1)[:, None], find_cluster_starts(pairs.cell)
    )


def compute_movie_sums(movie: Film, pairs: Pairs, factors: DirectionFactors) -> MovieSums:
    """Return the sums of `pairs` of `movie`, corrected for position error by `factors`."""
    if not len(pairs):
        return MovieSums(np.empty((0, 7)), np.zeros(7), FlowError(), 0, False)
    has_resting_cells = movie.drift.source == Source.RESTING_CELLS
    # The geometry of a whole movie fixes its drift too roughly for a window that lies to one side.
    absorbs_drift = movie.remove_drift and separates(pairs.bearing)
    vectors, starts = _get_directions(pairs), find_cluster_starts(pairs.cell)
    if not movie.wound:
        vectors[0] = 0
    means = absorbs_drift * vectors.mean(axis=1)
    vectors -= means[:, None]
    sums = _correct_sums(_sum_products(vectors, starts), (means[1] * means[2].conj()).real, factors)
    flow = FlowError()
    if absorbs_drift and not movie.drift.is_flow_measured:
        positions, moves = movie.steps.start[pairs.step + 1], movie.steps.move[pairs.step + 1]
        flow = estimate_flow_error(positions, moves, vectors, starts)
        gain = factors.attenuation[0] ** -2
        flow = flow._replace(
            variance=gain * flow.variance, satterthwaite_term=gain**2 * flow.satterthwaite_term
        )
    is_removed = absorbs_drift or (movie.remove_drift and has_resting_cells)
    track_count, error_change = len(find_run_starts(pairs.cell)), (sums[0] - sums[1]).sum(axis=0)
    if (influences := movie.position_error.influences) is not None and track_count == len(starts):
        # A track that lowers the mean turn also raises σ, so the jackknife must see both effects.
        influences = influences[pairs.cell[starts]] - influences[pairs.cell[starts]].mean()
        sums[0] += np.outer(influences, error_change)
        error_change *= np.sqrt(max(1 - influences @ influences, 0))
    return MovieSums(sums[0], error_change, flow, track_count, not is_removed or flow.may_be_contraction)


def _correct_sums(sums: np.ndarray, mean_product: float, factors: DirectionFactors) -> np.ndarray:
    """Return `sums` as without position error, [variances, tracks, 7].

    `mean_product` is the dot product of the means that were subtracted from the first and second directions.
    """
    single, paired, reversal = (np.asarray(values)[:, None] for values in factors)
    corrected, counts = np.tile(sums, (len(single), 1, 1)), sums[:, COUNT]
    corrected[..., [WOUND_FIRST, WOUND_SECOND, FIRST_WOUND]] /= single[..., None]
    # A true direction has length 1 too, so only the part that its mean contributes is attenuated.
    corrected[..., FIRST_FIRST] = counts - (counts - sums[:, FIRST_FIRST]) / single**2
    turn_sums = sums[:, FIRST_SECOND] + counts * (mean_product + reversal)
    corrected[..., FIRST_SECOND] = turn_sums / paired - counts * mean_product / single**2
    return corrected


def _solve_totals(totals: np.ndarray) -> np.ndarray:
    """Return (bias, persistence) for each row of `totals` [rows, 7], of which the first is the whole."""
    equations = totals[:, 1:].reshape(-1, 2, 3)
    # The ridge serves a film with no wound, and cells that never turn.
    ridge = 1e-10 * totals[0, COUNT] * np.eye(2)
    return np.linalg.solve(equations[:, :, :2] + ridge, equations[:, :, 2:])[:, :, 0]


def solve(sums: np.ndarray) -> tuple[dict[str, Estimate], float]:
    """The estimates, with errors from a jackknife over tracks, and the correlation of those errors."""
    fits = _solve_totals(sums.sum(axis=0) - np.vstack([np.zeros(7), sums]))
    deviations = fits[1:] - fits[1:].mean(axis=0)
    covariance = deviations.T @ deviations * (len(sums) - 1) / len(sums)
    errors, df = np.sqrt(np.diag(covariance)), compute_cluster_df(sums[:, COUNT])
    estimates = {name: Estimate(fits[0, at], errors[at], df) for at, name in enumerate(NAMES)}
    return estimates, covariance[0, 1] / max(errors.prod(), 1e-300)


def count_pairs(movies: Sequence[MovieSums]) -> int:
    return int(sum(movie.sums[:, COUNT].sum() for movie in movies))


def solve_movies(movies: Sequence[MovieSums]) -> tuple[dict[str, Estimate], float]:
    """Return `solve` for one animal's `movies`, with the variance from σ and from flow added."""
    sums = np.vstack([movie.sums for movie in movies])
    estimates, correlation = solve(sums)
    totals = sums.sum(axis=0)
    fits = _solve_totals(totals + np.array([np.zeros(7), *(movie.error_change for movie in movies)]))
    added = ((fits[1:] - fits[0]) ** 2).sum(axis=0)
    bias, persistence = (
        estimate._replace(se=np.sqrt(estimate.se**2 + variance))
        for estimate, variance in zip(estimates.values(), added, strict=True)
    )
    weights = np.array([movie.sums[:, WOUND_WOUND].sum() for movie in movies]) / max(
        totals[WOUND_WOUND], 1e-100
    )
    if flow_variance := weights**2 @ [movie.flow.variance for movie in movies]:
        variance = bias.se**2 + flow_variance
        df_terms = bias.se**4 / bias.df + weights**4 @ [movie.flow.satterthwaite_term for movie in movies]
        bias = Estimate(bias.mean, np.sqrt(variance), min(variance**2 / df_terms, bias.df))
    correlation *= estimates["bias"].se * estimates["persistence"].se / max(bias.se * persistence.se, 1e-300)
    return {"bias": bias, "persistence": persistence}, correlation
