"""Motility at the densities seen, and the mechanisms that the data need."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cellabc.report.figure_plan import Row
from cellabc.report.mechanisms import MECHANISMS, reading, variants_of
from cellabc.report.page import Page
from cellabc.report.style import BLUE, GREY, VERMILION
from cellabc.report.verdicts import joined
from cellabc.study.fitted import load_posterior, verdicts_of
from cellabc.study.mechanisms import CLEAR_GAIN, Variant


def draw_mechanisms(title: str, synthetic: bool, rows: Sequence[Row]) -> Figure:
    page = Page(title, synthetic, 2.8)
    for row in rows:
        period = row.periods[""]
        seen, variants = load_posterior(period.folder).info["periods"][period.suffix], variants_of(period)
        needed = " ".join(dict.fromkeys(reading(each) for each in variants if each.is_needed))
        verdicts = verdicts_of(period)
        doubts = joined(
            {name: verdicts[name] for name in verdicts.keys() & {"D"}}, short=True, only_doubts=True
        )
        curve, *scores = page.row(f"{row.heading}. {needed} {doubts}", 1 + bool(variants), 1.9)
        densities, low, median, high = np.transpose(seen["motility"])
        curve.fill_between(densities, low, high, color=BLUE, alpha=0.2, lw=0, label="90% band")
        curve.plot(densities, median, color=BLUE, label="Median")
        unit = "cells/mm²" if seen["is_counted"] else "cells/mm², assumed"
        curve.set(xlabel=f"Density ({unit})", ylabel="Motility (µm²/h)", ylim=(0, None), xlim=(0, None))
        for axes in scores:
            _draw_scores(axes, variants)
    return page.finish()


def _draw_scores(axes: Axes, variants: Sequence[Variant]) -> None:
    losses = np.array([each.loss for each in variants])
    for is_needed, colour, label in ((True, VERMILION, "Needed"), (False, GREY, "The data cannot tell")):
        if places := [-place for place, each in enumerate(variants) if each.is_needed == is_needed]:
            axes.barh(places, losses[np.negative(places)], 0.3, color=colour, label=label)
    for place, each in enumerate(variants):
        axes.annotate(
            f"Without {MECHANISMS[each.name][0]}", (0, 0.2 - place), (3, 0), textcoords="offset points"
        )
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set(xlabel="Log score lost on unseen data", yticks=[], ylim=(0.6 - len(variants), 0.8))
    axes.set_xlim(min(losses.min(), 0) - 0.5, max(losses.max(), CLEAR_GAIN) * 1.1)
    axes.spines["left"].set_visible(False)
