"""A group's tracks at a glance, and all groups on one axis with a dot for each animal."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from cellabc.report.readable import format_level
from cellabc.report.style import BLACK, BLUE, COLOURS, GREY, SKY, new_figure, wrapped
from cellabc.statistics.estimates import QUANTILE_LEVEL, Estimate
from cellabc.tracks.groups import Group
from cellabc.tracks.measures import MEASURES
from cellabc.tracks.windows import ALL

DRAWN_TRACKS = 120
Films = Sequence[Mapping[str, Any]]


def overview_figure(group: Group, films: Films, curves: pd.DataFrame, min_steps: pd.DataFrame) -> Figure:
    """The tables are a `Summary`'s. Each animal has a colour, as long as the colours last."""
    animals = list(dict.fromkeys(film["animal"] for film in films))
    is_few = len(animals) < len(COLOURS)
    colours = dict(zip(animals, cycle(COLOURS if is_few else [BLUE])))
    figure, grid = new_figure(2, 3, f"{group.label}: tracks", synthetic=group.synthetic, panel=(3.6, 3.1))
    _draw_from_origin(grid[0, 0], films, colours, group.has_wound)
    grid[0, 1].remove()
    _draw_rose(figure.add_subplot(2, 3, 2, projection="polar"), films, group.has_wound)

    lags = f"Lag ({'min' if group.has_clock else 'frames'})"
    _draw_lines(grid[0, 2], curves[curves["parameter"] == "msd"], "lag", colours)
    grid[0, 2].set(xlabel=lags, ylabel="Mean squared displacement (µm²)")
    if (curves.loc[curves["parameter"] == "msd", "mean"] > 0).any():
        grid[0, 2].loglog()
        for axis in (grid[0, 2].xaxis, grid[0, 2].yaxis):
            axis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
        grid[0, 2].xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    _draw_lines(grid[1, 0], curves[curves["parameter"] == "autocorrelation"], "lag", colours)
    grid[1, 0].set(xlabel=lags, ylabel="Autocorrelation of direction")
    grid[1, 0].axhline(0, color=GREY, linewidth=0.6)
    for axes, name in zip(grid[1, 1:], ("persistence", "bias"), strict=True):
        rows = min_steps[(min_steps["parameter"] == name) & (min_steps["period"] == ALL)]
        _draw_lines(axes, rows, "min_step_um", colours)
        for animal, own in rows.groupby("animal") if is_few else ():
            ends = Estimate(own["mean"], own["se"], own["df"]).compute_interval(QUANTILE_LEVEL)
            axes.fill_between(own["min_step_um"], *ends, color=colours[str(animal)], alpha=0.15, linewidth=0)
        axes.axvline(group.min_step_um, color=BLACK, linestyle=":")
        axes.set(
            xlabel="Minimum step (µm; dotted: the one used)",
            ylabel=MEASURES[name].label,
            visible=len(rows) > 0,
        )
    if is_few:
        key = [Line2D([], [], color=colour, label=wrapped(name, 25, 2)) for name, colour in colours.items()]
        figure.legend(handles=key, loc="outside lower center", ncols=6)
    return figure


def _draw_from_origin(axes: Axes, films: Films, colours: Mapping[str, str], has_wound: bool) -> None:
    for film in films[:DRAWN_TRACKS]:
        track, path = np.array(film["drawn"]["track"], int), np.reshape(film["drawn"]["from_origin"], (2, -1))
        chosen = track % (track.max(initial=0) * len(films) // DRAWN_TRACKS + 1) == 0
        path, starts = path[:, chosen], np.flatnonzero(np.diff(track[chosen], prepend=-1))
        colour = colours[film["animal"]]
        # Each track is set off from the last by a break, and starts at the origin.
        lines = np.insert(path, np.repeat(starts, 2), np.tile([np.nan, 0], len(starts)), axis=1)
        axes.plot(*lines, color=colour, linewidth=0.5, alpha=0.7)
        axes.plot(*path[:, starts - 1], ".", color=colour, markersize=3)
    axes.plot(0, 0, "+", color=BLACK)
    labels = ("Towards the wound (µm)", "Sideways (µm)") if has_wound else ("x (µm)", "y (µm)")
    axes.set(xlabel=labels[0], ylabel=labels[1], title="Tracks from a common origin")
    axes.set_aspect("equal", adjustable="datalim")
    axes.invert_yaxis()


def _draw_rose(axes: Any, films: Films, has_wound: bool) -> None:
    counts = np.sum([film["rose"] for film in films], axis=0)
    width = 2 * np.pi / len(counts)
    # The area of a petal, and not its length, is its share.
    axes.bar(np.arange(len(counts)) * width, np.sqrt(counts), width, color=SKY, edgecolor="white")
    axes.plot(
        np.linspace(0, 2 * np.pi, 100), np.full(100, np.sqrt(counts.mean())), color=BLACK, linewidth=0.8
    )
    axes.set_theta_direction(-1)
    axes.spines["polar"].set_visible(False)
    axes.set_xticks(
        np.arange(4) * np.pi / 2, ["Wound", "", "Away", ""] if has_wound else ["+x", "+y", "−x", "−y"]
    )
    axes.tick_params(pad=8 if has_wound else 2)
    axes.set(yticks=[], title="Directions of steps (circle: no preference)")


def _draw_lines(axes: Axes, rows: pd.DataFrame, along: str, colours: Mapping[str, str]) -> None:
    for animal, own in rows.groupby("animal", sort=False):
        axes.plot(own[along], own["mean"], ".-", color=colours[str(animal)], linewidth=1, markersize=4)


def animals_figure(groups: pd.DataFrame, animals: pd.DataFrame, confidence_level: float) -> Figure:
    """From rows of tables/tracks.tsv and tracks/animals.tsv."""
    groups, animals = (
        table[(table["period"] == ALL) & (table["window"] == ALL)] for table in (groups, animals)
    )
    labels = list(groups["group"].unique())
    names = [name for name in MEASURES if name in set(groups["parameter"])]
    figure, grid = new_figure(
        -(-len(names) // 5),
        5,
        f"Each animal (dots), and the group's mean with its {format_level(confidence_level)} interval",
        synthetic=(groups["data"] == "synthetic").any(),
        panel=(2.4, 1.2 + 0.4 * len(labels)),
        sharey=True,
    )
    for axes in grid.flat[len(names) :]:
        axes.set_visible(False)
    for axes, name in zip(grid.flat, names, strict=False):
        means, dots = (table[table["parameter"] == name] for table in (groups, animals))
        for label, own in dots.groupby("group"):
            offsets = np.linspace(-0.35, 0, len(own) + 2)[1:-1]
            axes.plot(own["mean"], labels.index(label) + offsets, "o", color=BLUE, markersize=3.5)
        places = means["group"].map(labels.index) + 0.12
        axes.hlines(places, means["ci_low"], means["ci_high"], color=BLACK)
        axes.plot(means["mean"], places, "|", color=BLACK, markersize=8)
        if MEASURES[name].limits[0] < 0:
            axes.axvline(0, color=GREY, linewidth=0.6)
        unit = " or ".join(means["unit"].dropna().unique())
        axes.set_xlabel(MEASURES[name].label + f" ({unit})" * bool(unit))
        axes.locator_params("x", nbins=4)
    grid[0, 0].set_yticks(range(len(labels)), [wrapped(label, 24, max_lines=2) for label in labels])
    grid[0, 0].set_ylim(len(labels) - 0.5, -0.6)
    return figure
