"""The chi-square Q–Q check of posteriors that the paper takes as normal priors."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from cellabc.inference.arrays import Floats, moments, quantiles, whitener
from cellabc.report.figure_plan import Row
from cellabc.report.page import Page
from cellabc.report.style import BLUE, GREY
from cellabc.study.fitted import posterior_of

LEVELS = (np.arange(100) + 0.5) / 100
PANELS_IN_A_ROW = 3


def chi_square_quantiles(theta: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Quantiles of the squared Mahalanobis distance: as a normal has them, and as the sample does."""
    from scipy.special import chdtri  # here, as most drawing jobs do without SciPy

    mean, covariance = moments(theta, weights)
    squares = (((theta - mean) @ whitener(covariance)) ** 2).sum(axis=1)
    return chdtri(theta.shape[1], 1 - LEVELS), quantiles(squares, weights, LEVELS.tolist())


def draw_normality(title: str, synthetic: bool, rows: Sequence[Row]) -> Figure:
    page = Page(title, synthetic)
    for start in range(0, len(rows), PANELS_IN_A_ROW):
        normals = rows[start : start + PANELS_IN_A_ROW]
        for axes, normal in zip(page.row("", len(normals), 2.1), normals, strict=True):
            posterior = posterior_of(normal.periods[""])
            expected, found = chi_square_quantiles(posterior.samples.to_numpy(), posterior.weights)
            axes.plot(expected, expected, color=GREY, linewidth=1, label="A normal distribution")
            axes.plot(expected, found, "o", color=BLUE, ms=2.5, label="Percentiles of the posterior")
            axes.set(
                title=normal.heading.replace(", ", ",\n"),
                xlabel=f"χ² quantile ({posterior.samples.shape[1]} d.f.)",
                ylabel="Squared Mahalanobis distance",
            )
    return page.finish()
