"""Our versions of Table 1 and Figs 2-4 of Jones et al. (2015), from tracks/studies/pictures.json."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from cellabc.report.style import COLOURS, GREY, new_figure
from cellabc.report.walk_parts import METHODS, PARAMETER_LABELS, draw_marginals, draw_mosaic

Study = Mapping[str, Any]
DISTANCE_LABELS = {
    "hellinger": "Hellinger",
    "trace": "Trace",
    "frobenius": "Frobenius",
    "spectral": "Spectral",
    "infinity": "Infinity",
    "one": "One",
    "kl_observed": "KL(R‖Q)",
    "kl_simulated": "KL(Q‖R)",
}


def references_figure(study: Study) -> Figure:
    walks = study["walks"]
    title = "the reference walks (w, p, b), biased upwards, and their transition matrices"
    figure, grid = new_figure(
        2, len(walks), title, synthetic=True, panel=(2.2, 2.1), sharex="row", sharey="row"
    )
    shares = [np.divide(walk["matrix"], np.mean(walk["matrix"])) for walk in walks.values()]
    norm = PowerNorm(0.5, 0, np.max(shares))
    for (paths, matrix), (name, walk), share in zip(grid.T, walks.items(), shares, strict=True):
        paths.plot(*np.transpose(walk["tracks"]), linewidth=0.7)
        paths.set(title=f"{name} {tuple(walk['theta'])}", xlabel="x (model units)", aspect="equal")
        paths.locator_params("x", nbins=2)
        image = matrix.imshow(
            share, origin="lower", extent=(-180, 180, -180, 180), norm=norm, interpolation="none"
        )
        matrix.set(xlabel="First angle (°)", xticks=[-180, 0, 180], yticks=[-180, 0, 180])
    grid[0, 0].invert_yaxis()
    grid[0, 0].set_ylabel("y (model units)")
    grid[1, 0].set_ylabel("Second angle (°)")
    figure.colorbar(image, ax=grid[1], label="Relative to an even spread")
    return figure


def atlas_figure(study: Study) -> Figure:
    title = "distances to 500 query matrices. In each tile b runs across and p upwards, from 0 to 0.9"
    figure, grid = new_figure(1, len(study["walks"]), title, synthetic=True, panel=(2.6, 4.2), sharey=True)
    rows, columns = [DISTANCE_LABELS[name] for name in study["distances"]], list(map(str, study["weights"]))
    for axes, (name, walk), tiles in zip(
        grid[0], study["walks"].items(), np.array(study["atlas"]), strict=True
    ):
        image = draw_mosaic(axes, tiles, rows, columns, norm=PowerNorm(0.5, 0, 1))
        axes.set(title=f"{name} {tuple(walk['theta'])}", xlabel="w")
    figure.colorbar(
        image, ax=grid, label="Distance: 0 the nearest query, 1 the furthest", shrink=0.8, pad=0.01
    )
    return figure


def distances_figure(study: Study) -> Figure:
    figure, grid = new_figure(
        2, 3, "how sharply each distance tells walks apart", synthetic=True, panel=(3.3, 2.5)
    )
    shares, *ranks = grid.ravel()
    atlas = np.array(study["atlas"])
    for index, (name, colour) in enumerate(zip(study["distances"], (*COLOURS, GREY), strict=True)):
        style = {
            "color": colour,
            "linestyle": "-" if index < 2 else "--",
            "linewidth": 1.8 if index < 2 else 1,
        }
        points = study["shares"][name]
        shares.plot(list(map(float, points)), list(points.values()), label=DISTANCE_LABELS[name], **style)
        for axes, distances in zip(ranks, atlas[:, index], strict=False):
            axes.plot(np.sort(distances, axis=None), **style)
    shares.set(
        title="Mean of the walks: lower is better",
        xlabel="Threshold (share of the range)",
        ylabel="Share of parameter space",
    )
    for axes, walk in zip(ranks, study["walks"], strict=False):
        axes.set(
            title=f"{walk}: steeper is better",
            xlabel="Rank of the query",
            ylabel="Distance (share of the range)",
        )
    figure.legend(loc="outside right center")
    return figure


def posteriors_figure(study: Study) -> Figure:
    walks = study["marginals"]
    title = "posterior densities by ABC and by the exact likelihood"
    figure, grid = new_figure(len(walks), 5, title, synthetic=True, panel=(2.0, 1.3))
    key = {}
    for row, (walk, fits) in zip(grid, walks.items(), strict=True):
        draw_marginals(row, fits, study["truths"][walk])
        row[0].set_ylabel(walk.replace(", ", ",\n"))
        key.update({line.get_label(): line for line in row[0].lines})
    figure.legend(key.values(), key, loc="outside lower center", ncols=len(key))
    return figure


def ridge_figure(study: Study) -> Figure:
    title = "Brownian motion fixes only the products p′ = (1 − w) p and b′ = w b"
    figure, grid = new_figure(1, 4, title, synthetic=True, panel=(2.7, 2.5))
    views = [("w", "p"), ("w", "b"), ("p", "b"), ("persistence", "bias")]
    for axes, (across, up) in zip(grid[0], views, strict=True):
        for method, draws in reversed(study["ridge"].items()):
            axes.plot(
                draws[across],
                draws[up],
                ".",
                markersize=2.5,
                color=METHODS[method][1],
                label=METHODS[method][0],
            )
        axes.set(xlabel=PARAMETER_LABELS[across], ylabel=PARAMETER_LABELS[up])
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, markerscale=3)
    return figure


FIGURES = {
    "walk_references": references_figure,
    "walk_atlas": atlas_figure,
    "walk_distances": distances_figure,
    "walk_posteriors": posteriors_figure,
    "walk_ridge": ridge_figure,
}
