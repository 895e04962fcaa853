"""One well's summaries as a polynomial in its inputs, and their noise around it."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cellabc.inference.arrays import Floats, Normal, spread
from cellabc.inference.regression import fit_shrunk_slopes, stepwise_bic

ROWS_PER_TERM = 3
# The part of a summary's variance that may grow with its mean, as all of a rare count's does.
GROWING_SHARES = np.array([0.98, 0.9, 0.7, 0.5, 0.25, 0])
# Where summaries nearly fix one another, the fit's own small errors would pass for information.
LEAST_EIGENVALUE = 0.05
# A summary counts as continuous if its sd is over this many times its resolution.
COARSE = 3
# The trend is a gamma regression, with limits so that an outlier cannot run away with it.
SCORING_ROUNDS, MOST_SQUARE, MOST_TREND = 3, 15, 3


class Surface(NamedTuple):
    """A row of `terms` holds three factors: 0 for none, or an input's number from 1. The first has none.

    The factors are scaled inputs, less the region's centre and over its sds. `coefficients` has a row for
    each summary, with 0 for a term that it does without.
    """

    terms: NDArray[np.int64]
    coefficients: Floats

    @classmethod
    def fit_family(cls, points: Sequence[Floats], summaries: Sequence[Floats]) -> list[Surface]:
        """Fit one polynomial to the rows of all members, and then each one's departure, degree by degree."""
        input_count = points[0].shape[1]
        factors = np.array(list(combinations_with_replacement(range(input_count + 1), 3)), np.int64)
        term_counts = [*(int(np.sum(factors[:, column] == 0)) for column in (1, 0)), len(factors)]

        if sum(map(len, points)) < ROWS_PER_TERM * len(factors):
            factors = factors[: term_counts[1]]
        terms = [_products(rows, factors[1:]).T for rows in points]
        centred_terms, targets = (
            [rows - rows.mean(axis=0) for rows in arrays] for arrays in (terms, summaries)
        )
        stacked_terms, departures = (
            np.vstack(centred_terms),
            np.zeros((len(points), len(factors) - 1, targets[0].shape[1])),
        )
        # Departures act as noise on the common polynomial, so it is fitted again without them.
        for _ in range(2 if len(points) > 1 else 1):
            remainders = [
                y - x @ slopes for x, y, slopes in zip(centred_terms, targets, departures, strict=True)
            ]
            common = stepwise_bic(stacked_terms, np.vstack(remainders), term_counts[1] - 1)
            residuals = [y - x @ common for x, y in zip(centred_terms, targets, strict=True)]
            departures = _fit_departures(centred_terms, residuals, term_counts if len(points) > 1 else [])
        return [
            cls(factors, np.vstack([values.mean(axis=0) - member_terms.mean(axis=0) @ slopes, slopes]).T)
            for member_terms, values, slopes in zip(terms, summaries, common + departures, strict=True)
        ]

    def __call__(self, points: Floats) -> Floats:
        """(summaries, points)."""
        return self.coefficients @ _products(points, self.terms)

    def differentiate(self, inputs: Sequence[int]) -> Floats:
        """Return the slopes' coefficients, as (inputs, summaries, terms up to the quadratic)."""
        quadratic = self.terms[self.terms[:, 0] == 0]
        indices = np.zeros((self.terms.max() + 1,) * 2, int)
        indices[quadratic[:, 1], quadratic[:, 2]] = np.arange(len(quadratic))
        slopes = np.zeros((len(inputs), len(self.coefficients), len(quadratic)))
        # By the product rule, each factor of a term is differentiated in turn.
        for position in range(3):
            remainders = indices[*np.delete(self.terms, position, axis=1).T]
            for input_slopes, index in zip(slopes, inputs, strict=True):
                columns = self.terms[:, position] == index + 1
                input_slopes[:, remainders[columns]] += self.coefficients[:, columns]
        return slopes

    def kept(self, summary: int, inputs: Sequence[str]) -> list[str]:
        terms = self.terms[1:][self.coefficients[summary, 1:] != 0]
        return [" × ".join(inputs[factor - 1] for factor in term if factor) for term in terms]


def _fit_departures(
    terms: Sequence[Floats], residuals: Sequence[Floats], term_counts: Sequence[int]
) -> Floats:
    """Return each member's (members, terms, summaries) slopes, on as many leading terms as its rows allow."""
    slopes = np.zeros((len(terms), terms[0].shape[1], residuals[0].shape[1]))
    for count in term_counts:
        if members := [index for index, rows in enumerate(terms) if len(rows) >= ROWS_PER_TERM * count]:
            slopes[members, : count - 1] += fit_shrunk_slopes(
                [terms[index][:, : count - 1] for index in members],
                [residuals[index] - terms[index] @ slopes[index] for index in members],
            )
    return slopes


def _products(points: Floats, terms: NDArray[np.int64]) -> Floats:
    factors = np.vstack([np.ones(len(points)), points.T])
    return factors[terms[:, 0]] * factors[terms[:, 1]] * factors[terms[:, 2]]


class Noise(NamedTuple):
    """A summary with the mean m has the variance `least + growth × (m − origin)`; `origin` is its lowest.

    The log of that variance also has a `trend` in the inputs: along a ridge only the mean stays.
    """

    origin: Floats
    least: Floats
    growth: Floats
    trend: Floats
    correlation: Floats

    @classmethod
    def fit(
        cls,
        surfaces: Sequence[Surface],
        member_points: Sequence[Floats],
        member_summaries: Sequence[Floats],
        resolutions: Floats,
        has_trend: bool = True,
    ) -> Noise:
        """Fit the noise of a family, whose members' summaries are (points, views, summaries)."""
        points, summaries = np.vstack(member_points), np.vstack(member_summaries)
        means = np.vstack([surface(rows).T for surface, rows in zip(surfaces, member_points, strict=True)])
        terms = np.mean([np.count_nonzero(surface.coefficients, axis=1) for surface in surfaces], axis=0)
        rows, terms = len(points), terms + len(surfaces) - 1
        # A new well meets the fit's own error too, which the rows that were fitted hide.
        hidden = (summaries.mean(axis=1) - means) * (
            np.sqrt((rows + terms) / np.maximum(rows - terms, 1)) - 1
        )
        residuals = summaries - (means - hidden)[:, None]
        squares, origin = (residuals**2).mean(axis=1), summaries.min(axis=(0, 1))
        level, means = (summaries - origin).mean(axis=(0, 1)) + 1e-300, np.maximum(means - origin, 0)
        shares = GROWING_SHARES[:, None] * np.ones(len(level))
        shapes = 1 - shares[:, None] + shares[:, None] * means / level
        variances = (squares / shapes).mean(axis=1)
        best = (
            (np.log(variances + 1e-300) + np.log(shapes).mean(axis=1)).argmin(axis=0),
            np.arange(len(level)),
        )
        # What never happened in these rows may still happen once in as many more.
        least = variances[best] * (1 - shares[best]) + resolutions**2 / rows
        growth = variances[best] * shares[best] / level
        squares /= least + growth * means
        # The squares of a rare count's residuals are too uneven to show a trend.
        is_continuous, logs = variances[best] > (COARSE * resolutions) ** 2, np.zeros_like(squares)
        trend, scale = np.zeros((points.shape[1], len(level))), np.ones(len(level))
        for _ in range(SCORING_ROUNDS * has_trend):
            working = logs + np.minimum(squares * np.exp(-logs) - 1, MOST_SQUARE)
            # Slopes that BIC would drop are alike in all regions, and together they move a mean by 0.1 sd.
            trend = np.linalg.lstsq(points - points.mean(axis=0), working)[0] * is_continuous
            logs = np.clip(points @ trend, -MOST_TREND, MOST_TREND)
            scale = np.where(trend.any(axis=0), np.mean(squares * np.exp(-logs), axis=0), 1)
            logs += np.log(scale)
        standard = residuals / np.sqrt((least + growth * means) * np.exp(logs))[:, None]
        return cls(
            origin, least * scale, growth * scale, trend, _correlation(standard.reshape(-1, len(level)))
        )

    def factors(self, points: Floats) -> Floats:
        """(summaries, points): what the trend multiplies the variances by."""
        return np.exp(np.clip(points @ self.trend, -MOST_TREND, MOST_TREND)).T


def _correlation(residuals: Floats) -> Floats:
    """Shrunk towards none by the share that chance alone would explain."""
    standard = (residuals - residuals.mean(axis=0)) / spread(residuals)
    shrunk = standard.T @ standard / sum(standard.shape)
    np.fill_diagonal(shrunk, 1)
    values, axes = np.linalg.eigh(shrunk)
    return axes * np.maximum(values, LEAST_EIGENVALUE) @ axes.T


class Emulator(NamedTuple):
    """`region` holds the scaled inputs at which the surface and the noise were learnt."""

    region: Normal
    surface: Surface
    noise: Noise
