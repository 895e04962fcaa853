"""The table of contrasts."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cellabc.report.contrast_verdicts import format_verdict
from cellabc.report.readable import Section, Tabulated, format_level, format_p_value, interval
from cellabc.report.terms import get_title
from cellabc.statistics.comparisons import Design
from cellabc.statistics.contrasts import NO_INTERVAL
from cellabc.statistics.decisions import Decision, Role
from cellabc.statistics.estimates import QUANTILE_LEVEL

COLUMNS = [
    *("contrast", "condition", "period", "reference_condition", "reference_period", "parameter"),
    *("ratio", "q05", "q95", "p_increase", "verdict", "replicates", "data"),
    *("difference", "difference_q05", "difference_q95", "unit", "p_value", "p_adjusted", "status"),
    *("role", "ci_low", "ci_high", "difference_ci_low", "difference_ci_high", "confidence_level"),
    *("mean", "reference_mean", "n", "reference_n", "is_paired", "endpoint", "flags"),
]
RATIO_COLUMNS = ("ratio", "ci_low", "ci_high")
DIFFERENCE_COLUMNS = ("difference", "difference_ci_low", "difference_ci_high")
# A wider interval mostly shows that the reference is poorly known, and the difference reads better.
MAX_RATIO_WIDTH = 2
NOTES = {
    Role.PRIMARY: "The {level} intervals hold all at once, and the p-values are adjusted to match.",
    Role.SECONDARY: "These share a second allowance: their {level} intervals hold all at once.",
    Role.EXPLORATORY: "None of these is a finding. Each {level} interval is for that one contrast, so "
    "among many some exclude no change by chance. contrasts.tsv also has the tracks' measures by distance.",
}
NOTHING = "There is nothing to contrast: that takes two treatments, densities or periods of one assay."


def tabulate_contrasts(decisions: Sequence[Decision], confidence_level: float) -> Tabulated:
    decisions = sorted(decisions, key=lambda decision: list(Role).index(decision.role))
    rows = [_describe_decision(decision, confidence_level) for decision in decisions]
    level = format_level(confidence_level)
    sections = [
        Section(
            f"{role.capitalize()} comparisons",
            note.format(level=level),
            pd.DataFrame(
                [_format_row(row, level) for row in rows if row["role"] == role and _is_listed(row)]
            ),
        )
        for role, note in NOTES.items()
    ]
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"n": "Int64", "reference_n": "Int64"})
    return Tabulated("Contrasts", table, sections, NOTHING)


def is_relative(row: Any) -> bool:
    """Return whether to give a row's change as a ratio.

    Nothing is over 100% lower, and a percentage of a percentage or of a fraction would be misread.
    """
    if np.isnan(row["difference"]):
        return True
    return bool(0 < row["ci_low"] <= row["ci_high"] < row["ci_low"] + MAX_RATIO_WIDTH) and row[
        "unit"
    ] not in ("%", "")


def get_difference_unit(unit: str) -> str:
    return "percentage points" if unit == "%" else unit


def format_change(row: Any) -> str:
    """Give a row's change with its interval, such as "× 0.59 (0.52 to 0.67)"."""
    if is_relative(row):
        text = interval(row["ratio"], row["ci_low"], row["ci_high"], least_decimals=2)
        return text and f"× {text}"
    text = interval(*(row[column] for column in DIFFERENCE_COLUMNS))
    return f"{text} {get_difference_unit(row['unit'])}".strip()


def _describe_decision(decision: Decision, confidence_level: float) -> dict[str, Any]:
    contrast, level = decision.contrast, decision.pointwise_level
    comparison, effect = contrast.comparison, contrast.comparison.effect
    intervals = {
        "": (comparison.compute_ratio_interval if contrast.has_ratio else lambda *_: NO_INTERVAL),
        "difference_": comparison.compute_difference_interval,
    }
    row = {
        "contrast": contrast.kind,
        **contrast.tested._asdict(),
        **{f"reference_{name}": value for name, value in contrast.reference._asdict().items()},
        **{name: getattr(contrast, name) for name in ("parameter", "unit", "replicates", "endpoint")},
        "ratio": comparison.ratio if contrast.has_ratio else np.nan,
        "difference": comparison.difference,
        "p_value": effect.p_value,
        "p_increase": 1 - effect.p_value / 2 if effect.mean > 0 else effect.p_value / 2,
        "p_adjusted": decision.p_adjusted,
        "verdict": format_verdict(decision.status, contrast.flags),
        "status": decision.status.value,
        "role": decision.role.value,
        "confidence_level": confidence_level,
        "data": "synthetic" if contrast.is_synthetic else "measured",
        "mean": comparison.tested_mean,
        "reference_mean": comparison.reference_mean,
        "n": comparison.tested_count or None,
        "reference_n": comparison.reference_count or None,
        "is_paired": comparison.design == Design.PAIRED_BLOCKS,
        "flags": json.dumps(
            [(flag.code, flag.subject, flag.counts) for flag in contrast.flags], ensure_ascii=False
        ),
    }
    for prefix, compute_interval in intervals.items():
        limits = *compute_interval(QUANTILE_LEVEL, QUANTILE_LEVEL), *compute_interval(level, confidence_level)
        row |= {
            prefix + name: limit
            for name, limit in zip(("q05", "q95", "ci_low", "ci_high"), limits, strict=True)
        }
    if posterior := contrast.posterior_ratio:
        row |= posterior._asdict() if contrast.has_ratio else {"p_increase": posterior.p_increase}
    return row


def _is_listed(row: dict[str, Any]) -> bool:
    """Tracks have thousands of contrasts by distance, of which only the bias's trend is worth a page."""
    if row["contrast"] == "window":
        return bool(row["parameter"] == "bias")
    return row["replicates"] not in ("animals", "tracks") or not row["condition"].endswith(" µm")


def _format_row(row: dict[str, Any], level: str) -> dict[str, str]:
    return {
        "Quantity": get_title(row["parameter"]),
        "Condition": row["condition"],
        "Time": row["period"],
        "Reference": row["reference_period" if row["contrast"].endswith("period") else "reference_condition"]
        + ", if dividing and arrested cells share D and q" * (row["contrast"] == "pooled period"),
        f"Change ({level} CI)": format_change(row),
        **(
            {}
            if row["role"] == Role.EXPLORATORY
            else {"Adjusted p": format_p_value(row["p_adjusted"]).removeprefix("= ")}
        ),
        "n": f"{row['n']} and {row['reference_n']}" if row["n"] else "",
        "Replicates": row["replicates"],
        "Verdict": row["verdict"],
        "data": row["data"],
    }
