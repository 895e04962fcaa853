"""The wells' measurements, and the fitted model's predictions of them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, ScalarFormatter

from cellabc.files import read_tsv
from cellabc.report.figure_plan import Row
from cellabc.report.page import Page
from cellabc.report.style import BLACK, COLOUR_MAP, COLOURS, GREY, SKY
from cellabc.report.verdicts import joined
from cellabc.study.fitted import verdicts_of

QUANTITIES = {
    "radius": "Radius (µm)",
    "gap": "Gap width (µm)",
    "count": "Cells",
    "band": "Cells",
    "ring": "Cells",
    "isolated": "Isolated cells (%)",
}
PLACES = {"band": "Band, from the scratch's middle", "ring": "Ring, from the centre"}
MARKERS = "o^sDvP"
MOST_TIMES = len(MARKERS)


def draw_measurements(title: str, synthetic: bool, rows: Sequence[Row]) -> Figure:
    page, tables = Page(title, synthetic), [read_tsv(row.files["table"]) for row in rows]
    colours = _time_colours(tables)
    first_of_kind: dict[str, Axes] = {}
    for row, table in zip(rows, tables, strict=True):
        for axes, kind, part in _panels(page, row.heading, table, ["value"]):
            if first_of_kind.setdefault(kind, axes) is not axes:
                axes.sharey(first_of_kind[kind])
            if _is_along_time(kind, part):
                means = part.groupby("time_h")["value"].mean()
                axes.plot(means.index, means, color=GREY, linewidth=1, label="Mean")
                axes.plot(part["time_h"], part["value"], "o", color=BLACK, ms=3, mfc="none", label="A well")
                continue
            for time in _shown_times(part):
                means = part[part["time_h"] == time].groupby("place")["value"].mean()
                marker = MARKERS[list(colours).index(time) % len(MARKERS)]
                axes.plot(means.index, means, marker=marker, ms=4, color=colours[time], label=f"{time:g} h")
    return page.finish()


def draw_predictions(title: str, synthetic: bool, rows: Sequence[Row]) -> Figure:
    page, tables = Page(title, synthetic), [read_tsv(row.files["table"]) for row in rows]
    colours = _time_colours(tables)
    for row, table in zip(rows, tables, strict=True):
        verdicts = [(label, joined(verdicts_of(period))) for label, period in row.periods.items()]
        if len({verdict for _, verdict in verdicts}) == 1:
            heading = f"{row.heading}. {verdicts[0][1]}"
        else:
            heading = "\n".join([row.heading, *(f"{period}: {verdict}" for period, verdict in verdicts)])
        for axes, kind, part in _panels(page, heading, table, ["observed", "q05", "median", "q95"]):
            if kind == "ring":
                _draw_densities(axes, part, colours)
                continue
            _draw_ranges(axes, *_positions(axes, kind, part), colours)
    return page.finish()


def _panels(
    page: Page, heading: str, table: pd.DataFrame, values: list[str]
) -> list[tuple[Axes, str, pd.DataFrame]]:
    """A labelled panel for each kind of summary that the table holds."""
    kinds = [kind for kind in QUANTITIES if (table["kind"] == kind).any()]
    panels = []
    for axes, kind in zip(page.row(heading, len(kinds)), kinds, strict=True):
        part = table[table["kind"] == kind].copy()
        part[values] *= 100 if kind == "isolated" else 1
        place = PLACES.get(kind, "Region")
        is_along_time = _is_along_time(kind, part)
        axes.set(xlabel="Time (h)" if is_along_time else place, ylabel=QUANTITIES[kind])
        if len(ticks := part["time_h" if is_along_time else "place"].unique()) <= 8:
            axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.margins(x=0.08)
        panels.append((axes, kind, part))
    return panels


def _is_along_time(kind: str, part: pd.DataFrame) -> bool:
    return kind == "radius" or not part["place"].any()


def _shown_times(part: pd.DataFrame) -> list[float]:
    """All the times or, of a film, a few from the first to the last."""
    times = np.unique(part["time_h"])
    return times[np.unique(np.linspace(0, len(times) - 1, MOST_TIMES).round().astype(int))].tolist()


def _time_colours(tables: Iterable[pd.DataFrame]) -> dict[float, Any]:
    times = np.unique(np.concatenate([table["time_h"] for table in tables]))
    graded = mpl.colormaps[COLOUR_MAP](np.linspace(0, 0.85, len(times)))
    return dict(zip(times.tolist(), COLOURS if len(times) <= MOST_TIMES else graded, strict=False))


def _positions(axes: Axes, kind: str, part: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """The rows to show, set a little apart where they share a time or a place, and whether to name times."""
    times = np.unique(part["time_h"])
    if _is_along_time(kind, part):
        step = np.diff(times).min() if len(times) > 1 else times[0]
        ranks = part.groupby("time_h")["place"]
        axes.set_xlim(times[0] - step / 2, times[-1] + step / 2)
        offsets = (part["place"] - ranks.transform("mean")) / ranks.transform("size")
        return part.assign(x=part["time_h"] + 0.6 * step * offsets), False
    shown = _shown_times(part)
    part = part[part["time_h"].isin(shown)]
    offsets = (np.searchsorted(shown, part["time_h"]) - (len(shown) - 1) / 2) / len(shown)
    return part.assign(x=part["place"] + 0.7 * offsets), True


def _draw_densities(axes: Axes, rings: pd.DataFrame, colours: Mapping[float, Any]) -> None:
    """Draw the counts in a colony's `rings` as densities against the distance from its centre."""
    axes.xaxis.set_major_locator(AutoLocator())
    axes.xaxis.set_major_formatter(ScalarFormatter())
    for time, marker in zip(_shown_times(rings), MARKERS, strict=False):
        rows = rings[rings["time_h"] == time]
        areas_mm2 = np.pi * (rows["outer_um"] ** 2 - rows["inner_um"] ** 2) / 1e6
        radii_um, colour = (rows["inner_um"] + rows["outer_um"]) / 2, colours[time]
        low, median, high, observed = (
            rows[name] / areas_mm2 for name in ("q05", "median", "q95", "observed")
        )
        axes.fill_between(radii_um, low, high, color=colour, alpha=0.25, lw=0)
        axes.plot(radii_um, median, color=colour, lw=1, label=f"Model at {time:g} h: median and 90% range")
        face, suffix = (colour, "") if rows["fitted"].all() else ("white", ", not fitted")
        axes.plot(
            radii_um, observed, marker, color=colour, mfc=face, ms=4, label=f"Observed at {time:g} h{suffix}"
        )
    axes.set(xlabel="Distance from the centre (µm)", ylabel="Density (cells/mm²)", ylim=(0, None))
    axes.set_xlim(0, rings["outer_um"].max())


def _draw_ranges(axes: Axes, part: pd.DataFrame, by_time: bool, colours: Mapping[float, Any]) -> None:
    is_named = by_time or len(colours) <= MOST_TIMES
    for time, rows in part.groupby("time_h"):
        colour = colours[time] if is_named else SKY
        label = f"Model at {time:g} h: 90% range" if is_named else "Model: 90% range"
        axes.vlines(rows["x"], rows["q05"], rows["q95"], [colour], linewidth=5, alpha=0.6, label=label)
    axes.plot(part["x"], part["median"], "_", color=GREY, ms=8, mew=1, label="Model: median")
    for is_fitted, rows in part.groupby("fitted"):
        marker, face, label = (
            ("o", BLACK, "Observed") if is_fitted else ("D", "white", "Observed, not fitted")
        )
        axes.plot(rows["x"], rows["observed"], marker, color=BLACK, mfc=face, ms=3.2, label=label)
