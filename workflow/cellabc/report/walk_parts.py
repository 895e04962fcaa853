"""Labels and panels that the walk's figures share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from cellabc.report.style import BLACK, BLUE, GREEN, PURPLE, VERMILION

PARAMETER_LABELS = {"w": "w", "p": "p", "b": "b", "persistence": "Persistence p′", "bias": "Bias b′"}
METHODS = {
    "moments": ("Moments", BLACK),
    "exact": ("Exact", BLUE),
    "abc": ("ABC", VERMILION),
    "hellinger": ("ABC, Hellinger", VERMILION),
    "trace": ("ABC, trace norm", GREEN),
    "unseen turns": ("ABC with unseen turns", PURPLE),
}


def draw_marginals(
    row: Sequence[Axes], fits: Mapping[str, Any], truth: Mapping[str, float] | None = None
) -> None:
    """A panel for each parameter, with each method's histogram."""
    for axes, (name, label) in zip(row, PARAMETER_LABELS.items(), strict=True):
        for method, histograms in fits.items():
            heights, edges = histograms[name]
            # A line is drawn several times faster than a patch.
            outline = np.repeat(edges, 2), np.concatenate([[0], np.repeat(heights, 2), [0]])
            axes.plot(*outline, color=METHODS[method][1], label=METHODS[method][0], linewidth=1.1)
        if truth:
            axes.axvline(truth[name], color=BLACK, linestyle=":", label="Truth")
        axes.set(xlabel=label, yticks=[], ylim=(0, None))
        axes.locator_params("x", nbins=3)


def draw_mosaic(
    axes: Axes, tiles: np.ndarray, rows: Sequence[str], columns: Sequence[str], **image: Any
) -> AxesImage:
    """Square tiles[rows, columns, n, n], each with its first row at the bottom, as one image.

    That is far quicker to draw than a panel for each.
    """
    side = tiles.shape[-1] + 1
    padded = np.pad(tiles[:, :, ::-1].astype(float), [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=np.nan)
    drawn = axes.imshow(np.block([list(row) for row in padded])[:-1, :-1], interpolation="none", **image)
    axes.set_yticks(np.arange(len(rows)) * side + side / 2 - 1, rows)
    axes.set_xticks(np.arange(len(columns)) * side + side / 2 - 1, columns)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return drawn
