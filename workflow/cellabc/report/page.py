"""A figure built row by row. Each row has a heading and as many panels as it has things to show."""

from dataclasses import dataclass

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cellabc.report.style import STYLE, labelled, wrapped

# Inches. Fixed margins draw in half the time of a solved layout.
LEFT, RIGHT, BELOW, LINE, EDGE, LEAST_WIDTH = 0.75, 0.15, 0.55, 0.165, 0.12, 6.0
CHARACTERS_PER_INCH = 13
KEYS_TO_MARKS = ("True value", "Model: median", "Observed")


@dataclass
class _Row:
    heading: str
    panels: list[Axes]
    height: float
    fills_width: bool


class Page:
    def __init__(self, title: str, synthetic: bool, panel_width: float = 2.3) -> None:
        mpl.rcParams.update(STYLE)
        self.figure, self.title = Figure(), labelled(title, synthetic)
        self.pitch = LEFT + panel_width + RIGHT
        self.rows: list[_Row] = []

    def row(self, heading: str, panels: int, height: float = 1.55, fills_width: bool = False) -> list[Axes]:
        axes = [self.figure.add_axes((0, 0, 1, 1)) for _ in range(panels)]
        for panel in axes:
            panel.locator_params(nbins=5)
        self.rows.append(_Row(heading, axes, height, fills_width))
        return axes

    def finish(self) -> Figure:
        """Lay out the title, one legend for all panels, and the rows."""
        figure = self.figure
        most_panels = max(len(row.panels) for row in self.rows)
        width = max(LEAST_WIDTH, self.pitch * most_panels)
        inches = figure.dpi_scale_trans
        # Placed from the bottom up, as the height is known only at the end.
        top = 0.0

        def write(text: str, size: float) -> float:
            lines = [
                line
                for paragraph in text.splitlines()
                for line in wrapped(paragraph, width * CHARACTERS_PER_INCH * 9 / size).splitlines()
            ]
            figure.text(EDGE, top, "\n".join(lines), transform=inches, va="bottom", size=size)
            return len(lines) * LINE * size / 9

        boxes = {}
        for row in reversed(self.rows):
            has_axes = any(panel.axison for panel in row.panels)
            left, below = (LEFT, BELOW) if has_axes else (EDGE, EDGE)
            pitch = width / (len(row.panels) if row.fills_width else most_panels)
            for column, panel in enumerate(row.panels):
                boxes[panel] = (column * pitch + left, top + below, pitch - left - RIGHT, row.height)
            title_lines = max(len(panel.get_title().splitlines()) for panel in row.panels)
            top += below + row.height + 0.1 + title_lines * LINE
            top += write(row.heading, 9)
        entries = {
            label: handle
            for panel in figure.axes
            for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
        }
        # A key to a kind of mark follows the names of the curves.
        entries = dict(sorted(entries.items(), key=lambda entry: entry[0].startswith(KEYS_TO_MARKS)))
        if entries:
            widths = [0.65 + len(label) / CHARACTERS_PER_INCH for label in entries]
            columns = len(entries) if sum(widths) < width else max(1, int(width / max(widths)))
            figure.legend(
                entries.values(),
                entries,
                ncols=columns,
                loc="lower left",
                bbox_to_anchor=(0, top),
                bbox_transform=inches,
            )
            top += 0.15 + 0.2 * -(-len(entries) // columns)
        top += 0.05
        top += write(self.title, 11) + EDGE
        figure.set_size_inches(width, top)
        for panel, (x, y, across, up) in boxes.items():
            panel.set_position((x / width, y / top, across / width, up / top))
        return figure
