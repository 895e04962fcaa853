"""The page's figures of results. Each is one journal column wide, which is also a phone's width."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from cellabc.report.readable import format_level
from cellabc.report.readout_figures import draw_doses
from cellabc.report.readout_tables import axis_label
from cellabc.report.style import (
    BLACK,
    BLUE,
    COLOUR_MAP,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    column_figure,
    shortened,
    wrapped,
)
from cellabc.report.summary.results import Results, Row
from cellabc.report.summary.sentences import SentenceBuilder
from cellabc.report.summary.topics import SCALED_READOUTS, Branch, Topic, Value, get_dose_key
from cellabc.report.verdicts import Severity
from cellabc.statistics.contrasts import FINDINGS
from cellabc.statistics.dose_response import Curve, CurveStatus
from cellabc.study.dose_series import dose_series
from cellabc.study.readout_means import mean_table
from cellabc.study.readouts import QUANTITIES

MAX_DOSE_CURVES, MAX_ROWS = 6, 100
# Vermilion and the diamond are kept for what is Higher or Lower, and the square for a mean in a dot plot.
CONDITION_COLOURS = (GREEN, PURPLE, BLUE, ORANGE, SKY, GREY)
CONDITION_MARKERS = "o^v<>P*Xph"
MAX_STYLED_CONDITIONS = 16
DIFFERS = "Higher or Lower"


class Plot(NamedTuple):
    key: str
    title: str
    caption: str
    figure: Figure


def claim_plots(results: Results, topics: Sequence[Topic], reported_curves: Sequence[Row]) -> Iterator[Plot]:
    """A fitted quantity that no condition can quote has no claim, and so no figure."""
    for topic in topics:
        if topic.branch != Branch.FITS or any(value.is_quotable for value in topic.values):
            yield _draw_values(results, topic)
        if topic.branch == Branch.READOUTS:
            yield from _draw_time_courses(results, topic)
        if topic is topics[0]:
            yield from _draw_dose_responses(results, reported_curves)


def add_legend(figure: Figure, axes: Axes, columns: int = 3) -> None:
    """Left to itself, matplotlib would drop a user's label that starts with an underscore."""
    entries = {
        str(line.get_label()): line for line in axes.lines if not str(line.get_label()).startswith("_child")
    }
    columns = 2 if len(entries) == 4 and columns > 1 else columns
    if entries:
        options = {"fontsize": 8, "handlelength": 1.2, "handletextpad": 0.4, "columnspacing": 1}
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns, **options)


def _draw_dose_responses(results: Results, reported_curves: Sequence[Row]) -> Iterator[Plot]:
    readouts, rows, analyses = (
        results.table("readouts"),
        results.rows("dose_response"),
        results.setup.analyses,
    )
    if readouts is None or not rows:
        return
    reported_lines = {row.line for row in reported_curves}
    for index, series in zip(range(MAX_DOSE_CURVES), dose_series(readouts, analyses), strict=False):
        if series.curve.logistic and not series.bound_count and rows[index].line not in reported_lines:
            series = series._replace(curve=Curve(CurveStatus.NO_EFFECT))
        figure, axes = column_figure(2.6, "synthetic" in set(series.wells["data"]))
        draw_doses(axes, series, analyses.confidence_level)
        axes.set_title(wrapped(series.name, 40) if len(rows) > 1 else "")
        add_legend(figure, axes)
        caption = "The doses are on a logarithmic axis, with the control at its left."
        if series.curve.logistic and not series.bound_count:
            caption += (
                f" The grey band is the {format_level(analyses.confidence_level)} CI of the IC₅₀ or EC₅₀."
            )
        yield Plot(get_dose_key(index), "Dose and response", caption, figure)


def _select_values(results: Results, topic: Topic) -> tuple[list[Value], str]:
    """Return what is drawn, which for a closure is what its contrasts compare, and a remark on that."""
    readouts = results.table("readouts")
    if readouts is None or topic.parameter not in SCALED_READOUTS or not topic.contrasts:
        return topic.values if len(topic.values) <= MAX_ROWS else topic.main, ""
    values = []
    for value in topic.values:
        wells = readouts.loc[list(value.wells)].assign(time_h=0, value=lambda rows: rows["compared_value"])
        mean: Any = mean_table(wells, results.setup.analyses.confidence_level).iloc[0]
        values.append(value._replace(row=mean, points=list(wells["value"])))
    return (
        values,
        " So that wide and narrow scratches compare, each advance is taken over their mean first width.",
    )


def _draw_values(results: Results, topic: Topic) -> Plot:
    values, remark = _select_values(results, topic)
    labels = [wrapped(topic.format_value_label(results, value), 22, 6) for value in values]
    pitch = max(
        0.3 if len(values) < 13 else 0.19, 0.06 + 0.15 * max(label.count("\n") + 1 for label in labels)
    )
    figure, axes = column_figure(1 + pitch * len(values), topic.is_synthetic)
    # A mark has one meaning, so only the first kind of contrast is marked.
    contrasts = [row for row in topic.contrasts if row["contrast"] != "period"]
    contrasts = [row for row in contrasts if row["contrast"] == contrasts[0]["contrast"]]
    differing = {(row["condition"], row["period"]) for row in contrasts if row["status"] in FINDINGS}
    shown = {index: value for index, value in enumerate(values) if value.label.severity != Severity.NONE}
    dots = [
        (point, index + 0.25 + 0.12 * (rank % 3 - 1) * (len(value.points) > 4))
        for index, value in shown.items()
        for rank, point in enumerate(sorted(value.points))
    ]
    if dots:
        axes.plot(*np.transpose(dots), "o", c=SKY, ms=3.5, mew=0, label=f"One {topic.replicate}")
    kinds = {
        index: DIFFERS
        if (value.group, value.period) in differing
        else "Mean"
        if value.is_quotable
        else "In doubt"
        for index, value in shown.items()
    }
    for kind, (colour, marker) in {
        "Mean": (BLUE, "s"),
        DIFFERS: (VERMILION, "D"),
        "In doubt": (GREY, "x"),
    }.items():
        if indices := [index for index in kinds if kinds[index] == kind]:
            means, lows, highs = (
                [values[index].row[end] for index in indices] for end in ("mean", "ci_low", "ci_high")
            )
            heights = np.array(indices) - 0.12 * bool(dots)
            axes.hlines(heights, lows, highs, color=colour, lw=1.4)
            axes.plot(means, heights, marker, c=colour, ms=4.5, label=kind)
    for index in set(range(len(values))) - shown.keys():
        axes.text(0.02, index, "no result", transform=axes.get_yaxis_transform(), c=GREY, va="center")
    references = {(row["reference_condition"], row["reference_period"]) for row in contrasts}
    control = [value for value in shown.values() if {(value.group, value.period)} == references]
    # Wells on plates that a condition does not share are in the control's mean, and not in that contrast.
    is_partial = topic.branch == Branch.READOUTS and any(
        not np.isclose(row[column], value.row["mean"], rtol=1e-4)
        for row in contrasts
        for column, side in (("mean", "condition"), ("reference_mean", "reference_condition"))
        for value in values
        if value.group == row[side] and not np.isnan(row[column])
    )
    control = [] if is_partial else control
    if control:
        axes.axvline(control[0].row["mean"], c=GREY, lw=0.7, ls=":", zorder=0)
    # From 0, a change looks as large as it is. A colony's radius does not start there.
    if topic.parameter != "radius":
        axes.update_datalim([(0, 0)])
    axes.set_yticks(range(len(values)), labels, size=8.5 if len(values) < 13 else 7.5)
    axes.tick_params("y", length=0, gridOn=len(values) > 12, grid_color="#eeeeee")
    axes.set_axisbelow(True)
    axes.tick_params("x", top=len(values) > 20, labeltop=len(values) > 20)
    axes.locator_params("x", nbins=4)
    period = f", {topic.shared_period.replace('-', '–')}" * bool(topic.shared_period)
    axes.set(ylim=(len(values) - 0.4, -0.6), xlabel=wrapped(topic.label + period, 32))
    add_legend(figure, axes)

    builder = SentenceBuilder(results, [topic])
    caption = f"{topic.term.meaning}{remark} Each bar is the {builder.level} CI of one mean, and not a test."
    if contrasts:
        reference = Markup(builder.name_reference(contrasts)).striptags()
        caption += f" The dotted line is the mean of {reference}." * bool(control)
        caption += f" A diamond is higher or lower than {reference}." * bool(differing)
    if is_partial:
        caption += (
            " The means are of all plates or days, but each comparison uses only those that both sides share."
        )
    if any(row["is_paired"] for row in contrasts):
        caption += " Comparisons are paired, so what a day or an animal adds to both sides cancels."
    if topic.branch == Branch.FITS:
        caption += " The model draws each well's own value towards the mean." * bool(dots)
    return Plot(topic.key, topic.title + period, caption, figure)


def _draw_time_courses(results: Results, topic: Topic) -> Iterator[Plot]:
    """Draw all conditions on one axis or, if they are too many, each drug's doses on one."""
    readouts = results.table("readouts")
    assert readouts is not None
    rows = readouts[readouts["group"].isin([value.group for value in topic.values])]
    is_timed = QUANTITIES[topic.parameter].is_timed
    names = (topic.parameter,) if is_timed else ("closure", "gap_width", "radius")
    quantity = next(name for name in names if name in set(rows["quantity"]))
    rows = rows[rows["quantity"] == quantity]
    if rows["time_h"].nunique() < 2:
        return
    curves = rows["curve"][rows["dose"] > 0].unique()
    if not 1 < len(curves) <= MAX_DOSE_CURVES:
        yield _draw_time_course(results, topic, rows, "")
        return
    for number, curve in enumerate(curves, 1):
        dosed = rows[(rows["curve"] == curve) & (rows["dose"] > 0)]
        controls = {
            row["reference_condition"] for row in topic.contrasts if row["condition"] in set(dosed["group"])
        }
        plot = _draw_time_course(
            results, topic, pd.concat([rows[rows["group"].isin(controls)], dosed]), f": {curve}"
        )
        yield plot._replace(key=plot.key + f"_{number}" * (number > 1))


def _draw_time_course(results: Results, topic: Topic, rows: pd.DataFrame, subtitle: str) -> Plot:
    quantity, readouts, means = (
        rows["quantity"].iloc[0],
        results.table("readouts"),
        results.table("readout_means"),
    )
    assert readouts is not None and means is not None
    styles = _assign_styles(results, topic, rows)
    legend_labels = {style["label"] for style in styles.values()}
    columns = min(3, max(1, 40 // (5 + max(map(len, legend_labels)))))
    figure, axes = column_figure(2.4 + 0.18 * -(-len(legend_labels) // columns), topic.is_synthetic)
    for group, style in styles.items():
        wells = rows[rows["group"] == group]
        courses = [well[["time_h", "value"]].to_numpy() for _, well in wells.groupby("well")]
        axes.add_collection(LineCollection(courses, colors=style["color"], lw=0.5, alpha=0.3))
        if max(map(len, courses)) == 1:
            axes.plot(wells["time_h"], wells["value"], ".", c=style["color"], ms=3, mew=0, alpha=0.6)
        mean = means[(means["group"] == group) & (means["quantity"] == quantity)]
        marked = list(range(len(mean)))[:: -max(1, len(mean) // 5)]
        axes.plot(mean["time_h"], mean["mean"], lw=1.4, ms=4, markevery=marked, zorder=3, **style)
    caption = "Thick lines are the conditions' means, and faint marks the wells."
    if topic.parameter == "front_speed" and topic.shared_period and " or " not in topic.shared_period:
        window = readouts.loc[topic.values[0].wells[0]]
        if (window["start_h"], window["time_h"]) != (rows["time_h"].min(), rows["time_h"].max()):
            axes.axvspan(window["start_h"], window["time_h"], color=GREY, alpha=0.12, lw=0)
            caption += " Speeds are compared in the shaded window, in which the wells were open and imaged."
    axes.set(xlabel="Time (h)", ylabel=wrapped(axis_label(quantity), 24))
    axes.locator_params(nbins=5)
    add_legend(figure, axes, columns)
    return Plot(
        f"{topic.key}_over_time", f"{QUANTITIES[quantity].title} over time{subtitle}", caption, figure
    )


def _assign_styles(results: Results, topic: Topic, rows: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Give each group a colour and a marker of its own; a drug's doses run from dark to light."""
    doses = rows.drop_duplicates("group").set_index("group")["dose"]
    controls = {row["reference_condition"] for row in topic.contrasts} & set(doses.index)
    if len(doses) > MAX_STYLED_CONDITIONS:
        differing = {row["condition"] for row in topic.findings}
        control_label = shortened(results.name(*controls), 45) if len(controls) == 1 else "Controls"
        return {
            group: {"label": control_label, "color": BLACK}
            if group in controls
            else {"label": f"{DIFFERS} in {topic.term.noun}", "color": VERMILION}
            if group in differing
            else {"label": "Other conditions", "color": SKY}
            for group in sorted(doses.index, key=controls.__contains__)
        }
    colours: dict[str, Any] = dict.fromkeys(controls, BLACK) if len(controls) == 1 else {}
    dosed = [group for group in doses[doses > 0].sort_values().index if group not in colours]
    if len(dosed) > 2:
        colours |= zip(dosed, mpl.colormaps[COLOUR_MAP](np.linspace(0.15, 0.92, len(dosed))), strict=True)
    colours |= zip(
        [group for group in doses.index if group not in colours], cycle(CONDITION_COLOURS), strict=False
    )
    return {
        group: {"label": wrapped(results.name(group), 45, 2), "color": colour, "marker": marker}
        for (group, colour), marker in zip(colours.items(), cycle(CONDITION_MARKERS), strict=False)
    }
