"""The facts behind the folded tables and the methods paragraph."""

import math
import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

from cellabc.inference.verdict import Status
from cellabc.inputs.batches import rows_by
from cellabc.report.contrast_verdicts import FALLS, RISES
from cellabc.report.contrasts import format_change
from cellabc.report.readable import format_p_value, interval
from cellabc.report.summary.results import Results, Row
from cellabc.report.summary.topics import UNSTATED_PERIODS, get_contrast_label
from cellabc.report.terms import FITTED, get_title
from cellabc.report.verdicts import Severity, VerdictLabel, get_estimate_label
from cellabc.statistics.decisions import Role
from cellabc.study.mechanisms import CLASSICAL, CLEAR_GAIN
from cellabc.tracks.measures import MEASURES

MAX_LINES = 200
PACKAGES = {"cellabc": "cellabc", "Snakemake": "snakemake", "NumPy": "numpy", "SciPy": "scipy"}


class Line(NamedTuple):
    """A row of a table, which ends in a verdict's name and the `remark` that follows it."""

    cells: Sequence[str]
    label: VerdictLabel
    remark: str


def list_contrast_lines(results: Results, rows: Sequence[Row]) -> list[Line]:
    lines = []
    for row in rows[:MAX_LINES]:
        is_period = row["contrast"] == "period"
        reference = row["reference_period"] if is_period else results.name(row["reference_condition"])
        period = "" if row["period"] in UNSTATED_PERIODS else f", {row['period']},"
        p_value = format_p_value(row["p_adjusted"])
        details = [
            format_change(row),
            p_value and f"adjusted p {p_value}",
            "" if math.isnan(row["n"]) else f"n = {row['n']:.0f} and {row['reference_n']:.0f}",
        ]
        cells = [
            f"{results.name(row['condition'])}{period} against {reference}",
            "; ".join(filter(None, details)),
        ]
        lines.append(_build_line(cells, get_contrast_label(row), row["verdict"]))
    return lines


def list_parameter_lines(results: Results) -> dict[str, list[Line]]:
    """Return each fitted condition's parameters, with a doubling time after each division rate."""
    lines: dict[str, list[Line]] = {}
    for row in results.estimates:
        label, unit = get_estimate_label(Status(row["status"])), f" ({row['unit']})" * bool(row["unit"])
        symbol = f" {row['symbol']}" * (len(row["symbol"]) == 1)
        values = {
            f"{get_title(row['parameter'])}{symbol}{unit}": (row["mean"], row["ci_low"], row["ci_high"])
        }
        if row.get("doubling_h", math.nan) < math.inf:
            values["Doubling time (h)"] = row["doubling_h"], row["doubling_ci_low"], row["doubling_ci_high"]
        for title, limits in values.items():
            text = "" if label.severity == Severity.NONE else interval(*limits).replace("inf)", "never)")
            remark = "" if label.severity == Severity.CLEAR else row["verdict"]
            line = _build_line([f"{title}, {row['period']}", text], label, remark)
            lines.setdefault(results.name(row["condition"]), []).append(line)
    return lines


def _build_line(cells: Sequence[str], label: VerdictLabel, verdict: str) -> Line:
    return Line(cells, label, verdict.removeprefix(label.name).lstrip(":. "))


def mechanisms(results: Results) -> dict[str, list[str]]:
    """By condition, what the model needed in order to predict unseen wells, and then what it misses."""
    said = {}
    for (group, period), rows in rows_by(
        results.rows("models"), lambda row: (row["condition"], row["period"])
    ).items():
        full, *variants = rows
        needed = [
            row["verdict"]
            for row in variants
            if row["log_score"] < -CLEAR_GAIN and row["variant"] != CLASSICAL
        ]
        nothing = ["The data do not single out a mechanism."] * bool(variants)
        said[f"{results.name(group)}, {period}"] = [
            *dict.fromkeys(needed or nothing),
            full["verdict"].replace("It misses", "The model misses"),
        ]
    return said


def not_run(results: Results) -> list[str]:
    """The parts of the project that no run has called for yet."""
    setup = results.setup
    missing = {
        "the wells": setup.has_wells and not results.path("readouts"),
        "the tracks": setup.has_tracks and not results.path("tracks"),
        "some of the model's fits" if results.estimates else "the model's fits": any(
            path not in results.current for path in setup.predictions.values()
        ),
    }
    return [] if results.failed else [part for part, is_missing in missing.items() if is_missing]


def design(results: Results, reported_curves: Sequence[Row]) -> dict[str, Any]:
    """What was measured and fitted, going by the tables that exist."""
    facts: dict[str, Any] = {"versions": {name: version(package) for name, package in PACKAGES.items()}}
    facts["versions"]["Python"] = platform.python_version()
    planned = results.rows("contrasts", f"role != '{Role.EXPLORATORY}'")
    facts["endpoints"] = {
        role: list(dict.fromkeys(get_title(row["parameter"]).lower() for row in rows))
        for role, rows in rows_by(planned, lambda row: row["role"]).items()
    }
    if (readouts := results.table("readouts")) is not None:
        groups = readouts.groupby("group")
        facts["wells"] = {
            "assays": list(readouts["assay"].unique()),
            "count": readouts["well"].nunique(),
            "conditions": len(groups),
            "each": sorted(set(groups["well"].nunique())),
            "batches": groups["batch"].nunique().max(),
            "hours": f"{readouts['time_h'].max():.4g}",
            "with_speed": set(readouts["assay"][readouts["quantity"] == "front_speed"]),
            "left_out": len(results.rows("flagged_images", "used == 'no'")),
            "compared": {row["replicates"] for row in planned if row["contrast"] == "readout"} - {"one well"},
            "windows": sorted(
                {row["period"] for row in results.rows("readout_means", "quantity == 'front_speed'")}
            ),
            "has_closure": any(row["parameter"] == "closure" for row in planned),
            "has_ic50": any(row["status"] in (FALLS, RISES) for row in reported_curves),
        }
    if results.estimates:
        facts["fits"] = {
            "models": {
                model: len({row["condition"] for row in rows})
                for model, rows in rows_by(results.estimates, lambda row: row["model"]).items()
            },
            "parameters": {row["parameter"] for row in results.estimates},
            "compared": any(row["parameter"] in FITTED for row in planned),
        }
    if (films := results.table("quality")) is not None:
        facts["tracks"] = {
            "count": films["tracks"].sum(),
            "films": len(films),
            "animals": films["animal"].nunique(),
            "groups": films["group"].nunique(),
            "min_steps": sorted({float(f"{step:.2g}") for step in films["min_step_um"]}),
            "drifted": films["drift_removed"].sum(),
            "has_lone": films.groupby("group")["animal"].nunique().min() == 1,
            "has_bias": bool(results.rows("tracks", "parameter == 'bias'")),
            "compared": any(row["parameter"] in MEASURES for row in planned),
        }
    return facts
