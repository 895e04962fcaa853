"""How well the walk fits one group of tracks, over all its windows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from cellabc.report.style import BLACK, BLUE, GREY, SKY, new_figure
from cellabc.report.walk_parts import METHODS, draw_marginals, draw_mosaic

Windows = Sequence[Mapping[str, Any]]
ANGLES = {"from_wound": "Angle from the wound (°)", "turn": "Turn since the last step (°)"}


def checks_figure(windows: Windows, label: str, synthetic: bool) -> Figure:
    fitted = [window for window in windows if window["fits"]]
    if not fitted:
        return _too_few_steps(label, synthetic)
    fits, scores_height = windows[0]["fits"], 1.9 + 0.16 * len(fitted)
    method = next(iter(fits))
    figure, grid = new_figure(
        1, 1, f"{label}: fit and checks", synthetic=synthetic, panel=(11, 4 + scores_height)
    )
    grid[0, 0].remove()
    top, middle, bottom = np.array(figure.subfigures(3, height_ratios=[1.9, 2.1, scores_height]))
    top.suptitle(f"Posteriors from all {windows[0]['pairs']:,} pairs of steps")
    row = top.subplots(1, 5)
    draw_marginals(row, {name: fit["marginals"] for name, fit in fits.items()})
    row[0].set_ylabel("Density")
    top.legend(*row[0].get_legend_handles_labels(), loc="upper right", ncols=2)

    middle.suptitle(f"Observed angles (dots) and the 90% band of the fitted walk ({METHODS[method][0]})")
    for axes, (name, text) in zip(middle.subplots(1, 2), ANGLES.items(), strict=True):
        observed, low, high = fits[method][name]
        centres = (np.arange(len(observed)) + 0.5) / len(observed) * 360 - 180
        axes.fill_between(centres, low, high, color=SKY, step="mid")
        axes.plot(centres, observed, ".", color=BLACK)
        axes.set(xlabel=text, ylabel="Share of steps", xticks=range(-180, 181, 90), ylim=(0, None))

    scores, distances = bottom.subplots(1, 2, sharey=True, width_ratios=[2.2, 1])
    _draw_scores(scores, fitted, method)
    for name, text, colour in (("to_fitted", "Fitted walk", BLUE), ("to_brownian", "p = b = 0", GREY)):
        low, median, high = np.transpose([window["fits"][method][name] for window in fitted])
        distances.errorbar(
            median, range(len(fitted)), xerr=[median - low, high - median], fmt=".", color=colour, label=text
        )
    distances.set(xlabel="Hellinger distance from the\nobserved matrix (90% range)", xlim=(0, None))
    distances.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure


def _draw_scores(axes: Axes, windows: Windows, method: str) -> None:
    fits = [window["fits"][method] for window in windows]
    image = axes.imshow(
        [list(fit["scores"].values()) for fit in fits],
        cmap="RdBu_r",
        vmin=-6,
        vmax=6,
        aspect="auto",
        interpolation="none",
    )
    features = [name.removeprefix("the ").removeprefix("share of ") for name in fits[0]["scores"]]
    axes.set_xticks(range(len(features)), features, rotation=30, ha="right", rotation_mode="anchor")
    names = [
        f"{window['period']}, {window['window']} (p = {fit['misfit_p']:.2g})"
        for window, fit in zip(windows, fits, strict=True)
    ]
    axes.set_yticks(range(len(names)), names)
    axes.set_ylabel("Period, distance (test of fit)")
    axes.figure.colorbar(image, ax=axes, label="Observed − fitted (sd)", pad=0.02)


def matrices_figure(windows: Windows, label: str, synthetic: bool) -> Figure:
    if not windows[0]["fits"]:
        return _too_few_steps(label, synthetic)
    periods, distances = (
        list(dict.fromkeys(window[name] for window in windows)) for name in ("period", "window")
    )
    methods = list(windows[0]["fits"])
    bins = len(windows[0]["fits"][methods[0]]["observed"])
    if len(periods) > 1:
        periods, windows = periods[1:], windows[1:]
    tiles = np.full((len(periods), 1 + len(methods), len(distances), bins, bins), np.nan)
    for window in windows:
        if fits := list(window["fits"].values()):
            matrices = np.array([fits[0]["observed"], *(fit["fitted"] for fit in fits)])
            tiles[periods.index(window["period"]), :, distances.index(window["window"])] = (
                matrices * bins**2 / window["pairs"]
            )
    rows = [
        f"{period}\n{kind}"
        for period in periods
        for kind in ("observed", *(f"{METHODS[method][0]} fit" for method in methods))
    ]
    size = (2.5 + 1.05 * len(distances), 0.6 + len(rows))
    figure, grid = new_figure(
        1, 1, f"{label}: transition matrices (blank: too few steps)", synthetic=synthetic, panel=size
    )
    norm = PowerNorm(0.5, 0, np.nanmax(tiles, initial=1))
    image = draw_mosaic(grid[0, 0], tiles.reshape(len(rows), -1, bins, bins), rows, distances, norm=norm)
    grid[0, 0].set(
        xlabel="Distance from the wound\nIn a matrix, the first angle runs across and the second\n"
        "upwards, from −180° to 180°; the middle faces the wound.",
        ylabel="Period",
    )
    figure.colorbar(image, ax=grid[0, 0], label="Pairs, relative to an even spread", shrink=0.7)
    return figure


def _too_few_steps(label: str, synthetic: bool) -> Figure:
    figure, grid = new_figure(
        1, 1, f"{label}: too few steps to fit; see the quality page", synthetic=synthetic
    )
    grid[0, 0].set_axis_off()
    return figure


FIGURES = {"walk_checks": checks_figure, "walk_matrices": matrices_figure}
