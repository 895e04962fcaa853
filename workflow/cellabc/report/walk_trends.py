"""Bias and persistence against distance from the wound, period by period (Jones et al., Fig. 6)."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cellabc.inference.verdict import NO_RESULT, Status
from cellabc.report.style import BLACK, COLOUR_MAP, COLOURS, GREY, new_figure, wrapped
from cellabc.report.walk_parts import METHODS, PARAMETER_LABELS

MARKERS = {"moments": "o", "exact": "^", "abc": "s"}


def trends_figure(table: pd.DataFrame) -> Figure:
    """`table` holds rows of tracks/posteriors.tsv."""
    groups, synthetic = table.groupby("group", sort=False), (table["data"] == "synthetic").any()
    periods = list(table["period"].unique())
    periods = periods[1:] or periods
    palette = (
        COLOURS
        if len(periods) < len(COLOURS)
        else mpl.colormaps[COLOUR_MAP](np.linspace(0, 0.9, len(periods)))
    )
    colours = dict(zip(periods, palette, strict=False))
    title = "Persistence and bias, with 90% intervals (hollow: the walk fits poorly)"
    figure, grid = new_figure(
        2,
        len(groups),
        title,
        synthetic=synthetic,
        panel=(4.8 + 2 / len(groups), 2.7),
        sharey="row",
        sharex="col",
    )
    for column, (group, rows) in zip(grid.T, groups, strict=True):
        column[0].set_title(wrapped(str(group), 50, max_lines=2))
        for axes, name in zip(column, ("persistence", "bias"), strict=True):
            _draw_windows(axes, rows[(rows["parameter"] == name) & rows["period"].isin(periods)], colours)
            axes.axhline(0, color=GREY, linewidth=0.6)
            axes.set_ylabel(PARAMETER_LABELS[name])
        column[1].set_xlabel("Distance from the wound (µm)")
    key = [Line2D([], [], color=colour, label=f"Period: {period}") for period, colour in colours.items()]
    marks = {
        METHODS[method][0]: mark
        for method, mark in MARKERS.items()
        if (table["analysis"] == f"walk_{method}").any()
    }
    marks |= {"Truth": "x"} if table["truth"].notna().any() else {}
    key += [
        Line2D([], [], color=BLACK, marker=mark, linestyle="", label=text) for text, mark in marks.items()
    ]
    figure.legend(handles=key, loc="outside lower center", ncols=6)
    return figure


def _draw_windows(axes: Axes, rows: pd.DataFrame, colours: dict) -> None:
    windows, series = list(rows["window"].unique()), rows.groupby(["period", "analysis"], sort=False)
    by_period = sorted(series, key=lambda each: list(colours).index(each[0][0]))
    for shift, ((period, analysis), part) in zip(
        np.linspace(-0.45, 0.45, len(series) + 2)[1:-1], by_period, strict=True
    ):
        place, colour = part["window"].map(windows.index) + shift, colours[period]
        poor = part["status"].isin([Status.POOR_FIT, *NO_RESULT])
        is_quoted = analysis == "walk_moments"
        axes.vlines(place, part["q05"], part["q95"], color=colour, linewidth=1.6 if is_quoted else 0.6)
        mark = MARKERS[analysis.removeprefix("walk_")]
        for chosen, face in ((~poor, colour), (poor, "white")):
            axes.plot(
                place[chosen],
                part["mean"][chosen],
                mark,
                color=colour,
                markerfacecolor=face,
                markersize=5 if is_quoted else 3,
            )
        if is_quoted:
            axes.plot(place, part["truth"], "x", color=BLACK, markersize=3.5)
    empty = rows.groupby("window")["mean"].count() == 0
    names = [window.removesuffix(" µm") + ("\ntoo few" if empty[window] else "") for window in windows]
    axes.set_xticks(range(len(windows)), names, rotation=0 if len(windows) < 9 else 90, fontsize=8)
    axes.set_xlim(-0.5, len(windows) - 0.5)
