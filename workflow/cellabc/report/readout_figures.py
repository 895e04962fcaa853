"""Figures of the readouts, with every well drawn."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cellabc.inputs.config import TIME_TOLERANCE
from cellabc.inputs.well_names import plate_place
from cellabc.report.contrast_verdicts import CURVE_LABELS, NO_IC50, RISES, TOO_SLOW
from cellabc.report.page import Page
from cellabc.report.readable import format_level
from cellabc.report.readout_tables import axis_label, describe_curve, format_ic50
from cellabc.report.style import BLACK, BLUE, GREY, SKY, new_figure, shortened, wrapped
from cellabc.statistics.dose_response import CurveStatus
from cellabc.study.closure import AT_LEAST, OTHER_WINDOW
from cellabc.study.dose_series import DoseSeries
from cellabc.study.readouts import QUANTITIES

PANELS_ACROSS, MOST_PLATES, MOST_CURVES = 4, 12, 24
MAX_DOSE_TICKS = 7
PLATE_SHAPES = ((2, 3), (3, 4), (4, 6), (6, 8), (8, 12), (16, 24))


def draw_curves(
    readouts: pd.DataFrame,
    means: pd.DataFrame,
    groups: Sequence[str],
    controls: Mapping[str, str],
    confidence_level: float,
) -> Figure:
    """A panel for each of the `groups` and each quantity that changes with time."""
    own = readouts[readouts["group"].isin(groups)]
    timed = [name for name, each in QUANTITIES.items() if each.is_timed and name in set(own["quantity"])]
    if not timed:
        return _nothing("Readouts over time", "Nothing could be measured.")
    page = Page("Readouts over time", _is_synthetic(own), panel_width=2.0)
    for name in timed:
        rows, mean = readouts[readouts["quantity"] == name], means[means["quantity"] == name]
        shown = [group for group in groups if group in set(rows["group"])]
        low, high = min(rows["value"].min(), 0 if name != "radius" else np.inf), rows["value"].max()
        margin, last_h = 0.06 * (high - low) or 1, rows["time_h"].max() or 1
        for start in range(0, len(shown), PANELS_ACROSS):
            names = shown[start : start + PANELS_ACROSS]
            for axes, group in zip(
                page.row("" if start else QUANTITIES[name].title, len(names)), names, strict=True
            ):
                _draw_wells(
                    axes, rows[rows["group"] == group], mean[mean["group"] == group], confidence_level
                )
                if controls.get(group, group) != group:
                    control = mean[mean["group"] == controls[group]]
                    axes.plot(
                        control["time_h"],
                        control["mean"],
                        "--.",
                        c=BLACK,
                        lw=1,
                        ms=2,
                        label="The control's mean",
                    )
                axes.set(xlabel="Time (h)", ylabel=axis_label(name), title=wrapped(group, 30, 3))
                axes.set(xlim=(-0.04 * last_h, 1.04 * last_h), ylim=(low - margin, high + margin))
                _mark_cut_intervals(axes, mean[mean["group"] == group])
    return page.finish()


def draw_conditions(readouts: pd.DataFrame, means: pd.DataFrame, confidence_level: float) -> Figure:
    """Each well's one number, with its condition's mean."""
    if readouts.empty:
        return _nothing("Conditions", "Nothing could be measured.")
    wells, label = _one_number(readouts)
    groups = list(wells["group"].unique())
    title = f"Each well, and its condition's mean with a {format_level(confidence_level)} interval"
    figure, ((axes,),) = new_figure(
        1, 1, title, synthetic=_is_synthetic(wells), panel=(6.5, 1 + 0.24 * len(groups))
    )
    mean = means[(means["quantity"] == wells["quantity"].iloc[0]) & means["group"].isin(groups)]
    mean, places = (
        mean.drop_duplicates("group", keep="last"),
        {group: place for place, group in enumerate(groups)},
    )
    for is_bound, rows in wells.groupby(wells["note"] == AT_LEAST):
        name = "At least: closed by the second image" if is_bound else "A well"
        heights = rows["group"].map(places) + 0.2
        axes.plot(rows["value"], heights, ">" if is_bound else "o", c=SKY, ms=4, alpha=0.8, label=name)
    heights = mean["group"].map(places) - 0.1
    axes.hlines(heights, mean["ci_low"], mean["ci_high"], color=BLUE)
    axes.plot(mean["mean"], heights, "s", c=BLUE, ms=4, label="Mean")
    axes.set_yticks(range(len(groups)), [shortened(group, 40) for group in groups])
    axes.set(xlabel=label, ylim=(len(groups) - 0.4, -0.6))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def draw_plate(readouts: pd.DataFrame) -> Figure:
    """The wells as they lie on their plates or, if their names do not say, a row for each condition."""
    if readouts.empty:
        return _nothing("Plate", "Nothing could be measured.")
    wells, label = _one_number(readouts)
    places = wells["well"].map(plate_place)
    is_plate = places.notna().all() and wells["batch"].nunique() <= MOST_PLATES
    is_plate = is_plate and not pd.concat([places, wells["batch"]], axis=1).duplicated().any()
    if is_plate:
        wells = wells.assign(row=places.str[0], column=places.str[1])
        shape = next(
            each for each in PLATE_SHAPES if wells["row"].max() < each[0] and wells["column"].max() < each[1]
        )
        names, plates = list(ascii_uppercase[: shape[0]]), dict(list(wells.groupby("batch", sort=False)))
    else:
        rows, groups = pd.factorize(wells["group"])
        wells = wells.assign(row=rows, column=wells.groupby("group").cumcount())
        shape, names = (len(groups), wells["column"].max() + 1), [shortened(group, 30) for group in groups]
        plates = {"": wells}
    size = (min(0.45 * shape[1], 14) + (1.5 if is_plate else 3.2), 0.36 * shape[0] + 0.7)
    figure, panels = new_figure(
        len(plates), 1, f"{label}, by well", synthetic=_is_synthetic(wells), panel=size
    )
    for (axes,), (batch, own) in zip(panels, plates.items(), strict=True):
        grid = np.full(shape, np.nan)
        grid[own["row"], own["column"]] = own["value"]
        image = axes.imshow(grid, vmin=wells["value"].min(), vmax=wells["value"].max(), aspect="auto")
        for well in own.itertuples():
            text = "≥" * (well.note == AT_LEAST) + format(
                well.value, ".0f" if abs(well.value) >= 100 else ".1f"
            )
            colour = "black" if image.norm(well.value) > 0.55 else "white"
            axes.text(well.column, well.row, text, ha="center", va="center", size=7, color=colour)
        axes.set_xticks(range(shape[1]), range(1, shape[1] + 1))
        axes.set_yticks(range(shape[0]), names)
        axes.set(title=wrapped(batch, 60), xlabel="Column" if is_plate else "Well of the condition")
        figure.colorbar(image, ax=axes, label=label)
    return figure


def draw_dose_response(all_series: Sequence[DoseSeries], confidence_level: float) -> Figure:
    if not (shown := all_series[:MOST_CURVES]):
        return _nothing("Dose–response", "No dose has a readout after 0 h.")
    title = "Dose–response" + f" (the first {MOST_CURVES} curves)" * (len(all_series) > MOST_CURVES)
    page = Page(title, any(_is_synthetic(each.wells) for each in shown), panel_width=3.6)
    for start in range(0, len(shown), 3):
        own = shown[start : start + 3]
        for axes, series in zip(page.row("", len(own), 2.5, fills_width=len(shown) == 1), own, strict=True):
            result = draw_doses(axes, series, confidence_level)
            axes.set_title(f"{wrapped(series.name, 50, 2)}\n{result}")
    return page.finish()


def draw_doses(axes: Axes, series: DoseSeries, confidence_level: float) -> str:
    """Draw the wells, and the curve if it gave an IC50. Return the result in a few words."""
    wells, curve, row = series.wells, series.curve, describe_curve(series)
    doses = np.unique(wells["dose"][wells["dose"] > 0])
    # A logarithmic axis has no 0, so the control stands apart at its left.
    zero, span = (
        doses[0] / max(3, (doses[-1] / doses[0]) ** 0.2),
        np.geomspace(doses[0] / 1.3, doses[-1] * 1.3, 100),
    )
    axes.set_xscale("log")
    axes.plot(wells["dose"].clip(lower=zero), wells["value"], "o", c=SKY, ms=4, alpha=0.8, label="A well")
    result = CURVE_LABELS.get(row["status"], NO_IC50).name
    if curve.logistic and row["status"] != TOO_SLOW:
        short = "EC50" if row["status"] == RISES else "IC50"
        label = f"{short}, with its {format_level(confidence_level)} interval"
        axes.plot(span, curve.logistic.predict_response(span), c=BLUE, label="Fitted curve")
        axes.axvspan(curve.ci_low, curve.ci_high, color=GREY, alpha=0.3, lw=0, label=label)
        axes.axvline(row["ic50"], c=GREY, lw=1)
        result = f"{short} {format_ic50(row)}"
    else:
        means = wells.groupby("dose")["value"].mean()
        axes.plot(np.maximum(means.index, zero), means, "s", c=BLUE, ms=4.5, label="Mean")
        result += ": not monotone" * (curve.status == CurveStatus.NOT_MONOTONE)
    ticks = [*doses[::-1][:: -(-len(doses) // MAX_DOSE_TICKS)], zero]
    axes.set_xticks(ticks, [f"{dose:.3g}" if dose < 1000 else f"{dose:g}" for dose in ticks[:-1]] + ["0"])
    axes.set_xticks([], minor=True)
    unit = f" ({series.dose_unit})" if series.dose_unit else ""
    ylabel = wrapped(f"{axis_label(series.quantity)}, {series.period}", 34)
    axes.set(xlim=(zero / 1.5, span[-1] * 1.1), xlabel=f"Dose{unit}", ylabel=ylabel)
    return result


def _draw_wells(axes: Axes, rows: pd.DataFrame, mean: pd.DataFrame, confidence_level: float) -> None:
    for _, well in rows.groupby("well"):
        size = 3 if len(well) < 8 else 0
        axes.plot(well["time_h"], well["value"], "o-", c=SKY, lw=0.8, ms=size, label="A well")
    band = f"Mean, with its {format_level(confidence_level)} interval"
    if len(mean) < 8:
        errors = mean["ci_high"] - mean["mean"]
        axes.errorbar(mean["time_h"], mean["mean"], errors, fmt="s-", c=BLUE, ms=3, elinewidth=1, label=band)
    else:
        axes.fill_between(mean["time_h"], mean["ci_low"], mean["ci_high"], color=BLUE, alpha=0.25, lw=0)
        axes.plot(mean["time_h"], mean["mean"], c=BLUE, label=band)


def _mark_cut_intervals(axes: Axes, mean: pd.DataFrame) -> None:
    """The axes follow the wells, since the interval of two or three could flatten every curve."""
    low, high = axes.get_ylim()
    for is_cut, edge, marker in ((mean["ci_low"] < low, low, "v"), (mean["ci_high"] > high, high, "^")):
        if len(times := mean["time_h"][is_cut]):
            label = "The interval goes on"
            axes.plot(times, [edge] * len(times), marker, c=BLUE, ms=5, clip_on=False, label=label)


def _one_number(readouts: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The first quantity that the wells have, at its last time, and its label."""
    name = next(name for name in QUANTITIES if name in set(readouts["quantity"]))
    wells = readouts[readouts["quantity"] == name]
    if not QUANTITIES[name].is_timed:
        is_compared = wells["note"] != OTHER_WINDOW
        return wells[is_compared] if is_compared.any() else wells, axis_label(name)
    last_h = wells["time_h"].max()
    wells = wells[np.isclose(wells["time_h"], last_h, rtol=TIME_TOLERANCE)].sort_values(
        "time_h", kind="stable"
    )
    return wells.drop_duplicates("well", keep="last").sort_index(), f"{axis_label(name)} at {last_h:.4g} h"


def _is_synthetic(rows: pd.DataFrame) -> bool:
    return "synthetic" in set(rows["data"])


def _nothing(title: str, why: str) -> Figure:
    figure, ((axes,),) = new_figure(1, 1, title, synthetic=False, panel=(5.5, 0.6))
    axes.text(0.5, 0.5, why, ha="center")
    axes.set_axis_off()
    return figure
