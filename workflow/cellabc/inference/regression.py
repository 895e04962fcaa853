"""Least squares on the terms that a search in both directions by BIC keeps, or with shrinkage."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellabc.inference.arrays import Floats, moments, spread

# A term is redundant if the others leave less than this share of its variance.
COLLINEAR = 1e-8
# Of a target's variance: a smaller error is rounding.
MIN_ERROR = 1e-14


def stepwise_bic(terms: Floats, targets: Floats, first: int | None = None) -> Floats:
    """The slopes (terms, targets), with 0 for a term that is left out.

    The search starts from the `first` terms, by default all, which finds terms that help only together.
    The sweep operator (Goodnight 1979) adds or drops a term without a refit.
    """
    count, values = terms.shape[1], np.hstack([terms, targets])
    scale = spread(values)
    slopes = _search(moments(values / scale)[1], count, count if first is None else first, len(terms))
    return slopes * scale[count:] / scale[:count, None]


def fit_shrunk_slopes(terms: Sequence[Floats], targets: Sequence[Floats]) -> Floats:
    """Return each group's (groups, terms, targets) slopes, less the part that is chance. Rows are centred.

    A target's slopes are multiplied by 1 − 1/F, for the F statistic of all groups (James and Stein 1961).
    """
    slopes = np.array([np.linalg.lstsq(x, y)[0] for x, y in zip(terms, targets, strict=True)])
    explained = sum(((x @ own) ** 2).sum(axis=0) for x, own in zip(terms, slopes, strict=True))
    unexplained = (np.vstack(targets) ** 2).sum(axis=0) - explained
    model_df = slopes.shape[0] * slopes.shape[1]
    by_chance = unexplained * model_df / (sum(map(len, targets)) - len(targets) - model_df)
    return slopes * np.maximum(1 - by_chance / (explained + 1e-300), 0)


@njit(cache=True, nogil=True)
def _search(full: Floats, count: int, first: int, rows: int) -> Floats:
    included, slopes = np.zeros(count, np.bool_), np.zeros((count, len(full) - count))
    for term in range(first):
        if full[term, term] > COLLINEAR:
            _sweep(full, term, included)
    for target in range(slopes.shape[1]):
        slopes[:, target] = _search_target(full, count + target, included.copy(), rows ** (1 / rows))
    return slopes


@njit(cache=True, nogil=True)
def _search_target(swept: Floats, target: int, included: NDArray[np.bool_], penalty: float) -> Floats:
    """Return the slopes of row `target`. In BIC, a term costs as much as a factor `penalty` on the error.

    A sweep subtracts an outer product. Only the diagonal and the target's row are kept up to date, and a
    term's row is rebuilt from those products when it is chosen.
    """
    count = len(included)
    diagonal, slopes, error = np.diag(swept)[:count], swept[target, :count].copy(), swept[target, target]
    updates = [(np.zeros(count), 1.0)]
    while True:
        best, min_error = -1, max(error, MIN_ERROR)
        for term in range(count):
            if included[term] or diagonal[term] > COLLINEAR:
                candidate_error = max(error - slopes[term] ** 2 / diagonal[term], MIN_ERROR)
                candidate_error *= 1 / penalty if included[term] else penalty
                if candidate_error < min_error:
                    best, min_error = term, candidate_error
        if best < 0:
            return slopes * included
        row, pivot, slope = swept[best, :count].copy(), diagonal[best], slopes[best]
        for earlier_row, earlier_pivot in updates:
            factor = earlier_row[best] / earlier_pivot
            for term in range(count):
                row[term] -= factor * earlier_row[term]
        row[best] = pivot - np.sign(pivot)
        updates.append((row, pivot))
        diagonal -= row**2 / pivot
        slopes -= row * (slope / pivot)
        diagonal[best], error, included[best] = -1 / pivot, error - slope**2 / pivot, not included[best]


@njit(cache=True, nogil=True)
def _sweep(matrix: Floats, term: int, included: NDArray[np.bool_]) -> None:
    pivot, column = matrix[term, term], matrix[term].copy()
    for row in range(len(matrix)):
        factor = column[row] / pivot
        for other in range(len(matrix)):
            matrix[row, other] -= factor * column[other]
    for row in range(len(matrix)):
        matrix[term, row] = matrix[row, term] = column[row] / abs(pivot)
    matrix[term, term] = -1 / pivot
    included[term] = not included[term]
