"""Rank plots of simulation-based calibration."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cellabc.report.style import BLUE, GREY, new_figure

BINS = 10


def rank_figure(experiments: pd.DataFrame) -> Figure:
    """A row for each scenario, and a panel for each of its parameters."""
    scenarios = experiments.groupby("scenario", sort=False)
    columns = scenarios["parameter"].nunique().max()
    title = "rank of the true value in its posterior"
    figure, axes = new_figure(len(scenarios), columns, title, synthetic=True, panel=(2.3, 1.5))
    for row, (scenario, rows) in zip(axes, scenarios, strict=True):
        parameters = rows.groupby("parameter", sort=False)["rank"]
        for axis, (parameter, ranks) in zip(row, parameters, strict=False):
            expected = len(ranks) / BINS
            noise = 1.96 * np.sqrt(expected * (1 - 1 / BINS))
            axis.axhspan(max(0, expected - noise), expected + noise, color=GREY, alpha=0.3, linewidth=0)
            axis.hist(ranks.clip(0, 1), BINS, (0, 1), color=BLUE, histtype="step", linewidth=1.5)
            axis.set(title=f"{parameter}: {scenario}", xlabel="Posterior mass below the truth")
        row[0].set_ylabel("Experiments")
        for axis in row[len(parameters) :]:
            axis.remove()
    return figure
