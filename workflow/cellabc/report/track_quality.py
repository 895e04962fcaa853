"""The quality page: each film's tracks round the wound, its step lengths, and what was left out."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cellabc.report.style import BLACK, BLUE, GREY, ORANGE, VERMILION, new_figure, wrapped
from cellabc.report.track_tables import drift_words
from cellabc.tracks.groups import Group


def quality_figure(films: Sequence[tuple[Group, Mapping[str, Any]]], remove_drift: bool) -> Figure:
    synthetic = any(group.synthetic for group, _ in films)
    title = "Steps used for bias and persistence (blue) and left out (orange), and the wound (black)"
    figure, grid = new_figure(
        len(films), 3, title, synthetic=synthetic, panel=(3.7, 3.2), width_ratios=[1.3, 0.9, 1.1]
    )
    for (place, lengths, counts), (group, file) in zip(grid, films, strict=True):
        name = ", ".join(
            dict.fromkeys(filter(None, [group.cell_type, group.condition, file["animal"], file["film"]]))
        )
        place.set_title(wrapped(f"{name}: {PurePath(file['file']).name}", 55, max_lines=2))
        _draw_tracks(place, file["drawn"])
        if file["wound"]:
            _draw_wound(place, **file["wound"])
        drift = file["drift"]
        words = f"Drift ({drift['x']:z.2f}, {drift['y']:z.2f}) µm a step: {drift_words(drift, remove_drift)}"
        words += f". Position error {file['position_error_um']:.2g} µm"
        lengths.set_title(wrapped(words, 45), fontsize=8)
        lengths.stairs(file["lengths"]["heights"], file["lengths"]["edges"], fill=True, color=GREY)
        minimum = file["min_step_um"]
        lengths.axvline(minimum, color=VERMILION, label=f"Minimum: {minimum:.3g} µm")
        lengths.set(xlabel="Step length (µm)", ylabel="Steps")
        lengths.legend(loc="upper right")
        counts.set_axis_off()
        text = {"transform": counts.transAxes, "va": "center", "linespacing": 1.5}
        counts.text(
            0.14, 0.5, "\n".join(f"{count:,}" for count in file["counts"].values()), ha="right", **text
        )
        counts.text(0.17, 0.5, "\n".join(file["counts"]), **text)
    return figure


def _draw_tracks(axes: Axes, drawn: Mapping[str, Any]) -> None:
    segments, used = np.reshape(drawn["segments"], (-1, 2, 2)), np.array(drawn["used"], bool)
    broken = np.pad(segments, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan)
    for chosen, colour in ((~used, ORANGE), (used, BLUE)):
        axes.plot(*broken[chosen].reshape(-1, 2).T, color=colour, linewidth=0.6, solid_capstyle="round")
    axes.set(xlabel="x (µm)", ylabel="y (µm)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.invert_yaxis()


def _draw_wound(axes: Axes, kind: str, vertices: list[list[float]]) -> None:
    if kind == "direction":
        step = np.multiply(vertices[0], [0.1, -0.1]) / np.linalg.norm(vertices[0])
        arrow = {"arrowstyle": "->", "color": BLACK, "linewidth": 2}
        axes.annotate("", tuple(0.12 + step), tuple(0.12 - step), "axes fraction", arrowprops=arrow)
    else:
        outline = vertices + vertices[:1] if kind == "polygon" else vertices
        axes.plot(
            *np.transpose(outline), "X" if kind == "point" else "-", color=BLACK, linewidth=2, markersize=9
        )
