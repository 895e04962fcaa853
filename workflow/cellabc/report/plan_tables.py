"""The tables of the plan: the chance of seeing a change, and what to add to an experiment."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from cellabc.report.advice import CURVE, ENOUGH, addition_text, enough_replicates, quantity_text
from cellabc.report.readable import Section, Tabulated

PLAN_COLUMNS = [
    *("quantity", "replicates", "effect", "power", "power_q05", "power_q95", "direction", "replicate"),
    *("is_paired", "condition", "period", "comparisons", "variation", "cv", "seen", "data"),
    *("wells_each", "times", "total"),
]
ADVICE_COLUMNS = [
    *("condition", "period", "parameter", "rank", "addition", "time_h", "wells", "narrowing"),
    *("width", "expected_width", "unit", "status", "data"),
]
SHOWN_REPLICATES = (2, 3, 4, 6, 8, 12, 24)
PLAN_NOTE = (
    "The chance that the table of contrasts reads Higher or Lower in the right direction, with the quantity "
    "as the primary endpoint, by the number of replicates for each condition. It allows for the doubt in a "
    "variation that was learnt from few replicates; the range in brackets shows that doubt."
)
ADVICE_NOTE = (
    "How wide the 90% interval would be with one addition to the experiment, within the model that was "
    "fitted. If the estimate itself moves, the width will move with it."
)
NO_PLAN = (
    "Nothing shows how replicates vary. That takes two wells, batches or animals of one condition, or a "
    "guess in plan.well_cv or plan.animal_cv."
)


def tabulate_plan(rows: Iterable[Mapping[str, Any]]) -> Tabulated:
    table = pd.DataFrame(list(rows), columns=PLAN_COLUMNS)
    sections = [
        Section(
            f"Seeing a value {100 * own['effect'].iloc[0]:.3g}% {own['direction'].iloc[0]}, by {replicate}",
            PLAN_NOTE,
            pd.DataFrame(_curve(curve) for _, curve in own.groupby(CURVE, sort=False)),
        )
        for replicate, own in table.groupby("replicate", sort=False)
    ]
    return Tabulated("Plan", table, sections, NO_PLAN)


def tabulate_advice(rows: Iterable[Mapping[str, Any]]) -> Tabulated:
    table = pd.DataFrame(list(rows), columns=ADVICE_COLUMNS).astype({"wells": "Int64"})
    shown = [
        {
            "Condition": f"{row.condition}, {row.period}",
            "Quantity": quantity_text(row.parameter),
            "Rank": row.rank,
            "Add": addition_text(row),
            "Narrower by": f"{row.narrowing:.0%}",
            "Width now": _width(row.width, row.unit),
            "Width then": _width(row.expected_width, row.unit),
            "data": row.data,
        }
        for row in table.itertuples()
    ]
    nothing = "There is no advice. It is given only for a sound fit that leaves an estimate open."
    return Tabulated("What to add", table, [Section("Additions", ADVICE_NOTE, pd.DataFrame(shown))], nothing)


def _width(value: Any, unit: Any) -> str:
    return f"{float(f'{value:.2g}'):g} {unit}".strip()


def _curve(curve: pd.DataFrame) -> dict[str, str]:
    first = curve.iloc[0]
    chances = {
        str(row.replicates): f"{row.power:.0%}"
        + f" ({100 * row.power_q05:.0f} to {100 * row.power_q95:.0f})" * (row.power_q05 < row.power_q95)
        for row in curve[curve["replicates"].isin(SHOWN_REPLICATES)].itertuples()
    }
    return {
        "Quantity": quantity_text(first["quantity"], first["period"]),
        "Variation": f"{first['seen']} seen, as in {first['condition']}" if first["seen"] else "guessed",
        f"For {ENOUGH:.0%}": str(enough_replicates(curve) or f"over {curve['replicates'].max()}"),
        **chances,
        "data": first["data"],
    }
