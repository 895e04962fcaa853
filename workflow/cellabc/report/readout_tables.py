"""The tables of readouts: conditions' means, dose–response curves and flagged images."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cellabc.report.contrast_verdicts import CURVE_LABELS, CURVE_REASONS, FALLS, NO_IC50, RISES, TOO_SLOW
from cellabc.report.readable import Section, Tabulated, format_level, interval, number
from cellabc.statistics.dose_response import CurveStatus
from cellabc.study.closure import AT_LEAST, AT_MOST
from cellabc.study.dose_series import DoseSeries
from cellabc.study.readouts import QUANTITIES

SHOWN_TIMES = 7
NESTED = (
    "With several batches each counts once, as the mean of its wells; with one, the wells are the replicates."
)
DOSE_COLUMNS = [
    *("curve", "quantity", "ic50", "q05", "q95", "dose_unit", "verdict", "hill", "untreated", "plateau"),
    *("unit", "time_h", "doses", "wells", "replicates", "data", "status"),
    *("ci_low", "ci_high", "dose_below", "dose_above", "period", "change", "groups"),
]


def axis_label(quantity: str) -> str:
    title, unit, _ = QUANTITIES[quantity]
    return title if unit == "cells" else f"{title} ({unit})"


def tabulate_means(means: pd.DataFrame, confidence_level: float) -> Tabulated:
    sections, level = [], format_level(confidence_level)
    for name, quantity in QUANTITIES.items():
        own = means[means["quantity"] == name]
        times = np.unique(own["time_h"].dropna())
        shown = (
            times[np.unique(np.linspace(0, len(times) - 1, SHOWN_TIMES).round().astype(int))]
            if len(times)
            else []
        )
        rows = []
        for group, same in own.groupby("group", sort=False):
            cells = {
                row.period.capitalize(): _format_mean(row)
                for row in same.itertuples()
                if not quantity.is_timed or row.time_h in shown
            }
            counts = {"Wells": same["wells"].max(), "Batches": same["batches"].max()}
            rows.append({"Condition": group, **counts, **cells, "data": same["data"].iloc[0]})
        sections.append(
            Section(axis_label(name), f"Means and {level} intervals. {NESTED}", pd.DataFrame(rows))
        )
    return Tabulated("Readouts by condition", means, sections, "Nothing could be measured.")


def tabulate_doses(all_series: Sequence[DoseSeries], confidence_level: float) -> Tabulated:
    table = pd.DataFrame(map(describe_curve, all_series), columns=DOSE_COLUMNS)
    shown = [
        {
            "Curve": row["curve"],
            "Readout": f"{axis_label(row['quantity'])}, {row['period']}",
            f"IC50 ({format_level(confidence_level)} CI)": format_ic50(row),
            "Verdict": row["verdict"],
            "Untreated": number(row["untreated"], "z.3g"),
            "Plateau": number(row["plateau"], "z.3g"),
            "Hill slope": number(row["hill"], ".2g"),
            "Replicates": row["replicates"],
            "data": row["data"],
        }
        for row in table.to_dict("records")
    ]
    note = "The IC50 is the dose at which the response is halfway from the untreated value to the plateau."
    nothing = "There is no curve: that takes a column `dose`, and a readout after 0 h."
    return Tabulated("Dose–response", table, [Section("Curves", note, pd.DataFrame(shown))], nothing)


def tabulate_flags(flagged: pd.DataFrame) -> Tabulated:
    note = (
        "A doubtful image is left out of the readouts and the fits. Look at its overlay. To use it all "
        "the same, put yes in the sheet's column use_image; to correct it, give a mask."
    )
    shown = flagged.drop(columns=["group", "kind"]).rename(
        columns=lambda name: {"time_h": "Time (h)", "data": name}.get(name, name.capitalize())
    )
    return Tabulated("Flagged images", flagged, [Section("Images", note, shown)], "No image was flagged.")


def format_ic50(row: Any) -> str:
    if np.isnan(row["ic50"]):
        return ""
    return f"{row['ic50']:.3g} ({row['ci_low']:.3g} to {row['ci_high']:.3g}) {row['dose_unit']}".strip()


def describe_curve(series: DoseSeries) -> dict[str, Any]:
    """Return a curve's row of dose_response.tsv."""
    curve, wells = series.curve, series.wells
    status = curve.status.value if curve.status != CurveStatus.FOUND else RISES if curve.is_rising else FALLS
    status = TOO_SLOW if series.bound_count else status
    change, unit = "rise" if curve.is_rising else "fall", f" {series.dose_unit}".rstrip()
    reason = CURVE_REASONS.get(status, "this is an EC50" if status == RISES else "").format(
        change=change, below=f"{curve.dose_below:g}", above=f"{curve.dose_above:g}{unit}"
    )
    logistic = curve.logistic._asdict() if curve.logistic else {}
    return (
        curve._asdict()
        | logistic
        | {
            "ic50": logistic.get("midpoint", np.nan),
            "curve": series.name,
            "quantity": series.quantity,
            "dose_unit": series.dose_unit,
            "verdict": f"{CURVE_LABELS.get(status, NO_IC50).name}{reason and ': '}{reason}.",
            "status": status,
            "change": change if logistic or curve.dose_above > 0 else "",
            "unit": QUANTITIES[series.quantity].unit,
            "time_h": wells["time_h"].max(),
            "period": series.period,
            "groups": json.dumps(list(wells["group"][wells["dose"] > 0].unique()), ensure_ascii=False),
            "doses": wells["dose"].nunique(),
            "wells": len(wells),
            "replicates": series.replicates,
            "data": "synthetic" if "synthetic" in set(wells["data"]) else "measured",
        }
    )


def _format_mean(row: Any) -> str:
    bound = "".join(f"{note} " for note in (AT_LEAST, AT_MOST) if row.note.startswith(note))
    return bound + interval(row.mean, row.ci_low, row.ci_high) or row.note
