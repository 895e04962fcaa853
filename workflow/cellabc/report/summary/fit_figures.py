"""What was measured against what the fitted models give, for all conditions at once."""

from collections.abc import Iterator

import pandas as pd
from scipy.special import bdtrc

from cellabc.files import read_tsv
from cellabc.report.style import BLUE, GREY, ORANGE, column_figure, shortened
from cellabc.report.summaries import QUANTITIES
from cellabc.report.summary.figures import Plot, add_legend
from cellabc.report.summary.results import Results
from cellabc.statistics.estimates import QUANTILE_LEVEL

TITLES = {"band": "Cells in a band", "ring": "Cells in a ring"}
POSITIONS = {"band": "band", "ring": "ring", "count": "region", "isolated": "region"}
# More labels than this would cover one another. The points furthest from their ranges get them.
MAX_LABELS = 6
# Measurements of one well are correlated, so it takes a small binomial p-value to call a misfit.
MISFIT_P = 0.01


def draw_fit_checks(results: Results) -> Iterator[Plot]:
    paths = {group: path for group, path in results.setup.predictions.items() if path in results.current}
    if not paths:
        return
    table = pd.concat(
        [read_tsv(path).assign(group=group) for group, path in paths.items()], ignore_index=True
    )
    for kind, rows in table.dropna(subset="observed").groupby("kind", sort=False):
        yield _draw_kind(results, str(kind), rows.copy())


def _draw_kind(results: Results, kind: str, rows: pd.DataFrame) -> Plot:
    figure, axes = column_figure(3.3, results.is_synthetic)
    rows[["observed", "q05", "median", "q95"]] *= 100 if kind == "isolated" else 1
    is_inside = rows["observed"].between(rows["q05"], rows["q95"])
    for points, colour, fill, label in (
        (rows[is_inside], BLUE, BLUE, "Within the model's range"),
        (rows[~is_inside], ORANGE, "white", "Outside it"),
    ):
        if len(points):
            axes.hlines(points["observed"], points["q05"], points["q95"], color=colour, lw=0.8, alpha=0.4)
            axes.plot(points["median"], points["observed"], "o", c=colour, mfc=fill, ms=3.5, label=label)
    axes.axline((rows["median"].mean(),) * 2, slope=1, c=GREY, lw=0.7, ls=":")

    residuals = (rows["observed"] - rows["median"]).abs() / (rows["q95"] - rows["q05"]).clip(lower=1e-9)
    labelled = rows.loc[residuals.nlargest(MAX_LABELS).index].sort_values("observed")
    entries = []
    for number, row in enumerate(labelled.to_dict("records"), 1):
        offset = (-6, 6) if number % 2 else (6, -6)
        point = row["median"], row["observed"]
        axes.annotate(
            str(number), point, offset, textcoords="offset points", ha="center", va="center", size=8
        )
        position = f", {POSITIONS[kind]} {row['place']}" if kind in POSITIONS and row["place"] else ""
        entries.append(
            f"{number}: {shortened(results.name(row['group']), 40)}, {row['time_h']:.4g} h{position}"
        )
    title = TITLES.get(kind, QUANTITIES[kind])
    axes.set(xlabel=f"{title}, by the model", ylabel=f"{title}, measured")
    axes.locator_params(nbins=5)
    add_legend(figure, axes)

    is_misfit = bdtrc((~is_inside).sum() - 1, len(rows), 1 - QUANTILE_LEVEL) < MISFIT_P
    conclusion = "so it misses these measurements" if is_misfit else "so it accounts for these measurements"
    named = "The furthest from the model are" if len(rows) > MAX_LABELS else "They are"
    caption = (
        "Each mark is one measurement of one condition, and its bar is the model's range for it. "
        f"{named} {'; '.join(entries)}. A sound model's ranges hold about nine in ten. "
        f"These hold {is_inside.sum()} of {len(rows)}, {conclusion}."
    )
    return Plot(f"model_against_data_{kind}", title.partition(" (")[0], caption, figure)
