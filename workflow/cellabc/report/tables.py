"""The colony study's tables of estimates, wells, regressions and measurements."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from cellabc.files import read_json, read_tsv
from cellabc.inference.posterior import Posterior
from cellabc.inference.verdict import Verdict
from cellabc.quantities import Parameter
from cellabc.report.readable import Section, Tabulated, interval, number
from cellabc.report.verdicts import headline, joined
from cellabc.study.fitted import estimates_of, parameters_of, posterior_of, verdicts_of
from cellabc.study.periods import Period

STATISTICS = ("mean", "sd", "q05", "q95", "cv", "mcse")
DOUBLING = ("doubling_h", "doubling_q05", "doubling_q95")
OURS = "This is our version of Table {} of Vo et al. (2015)."


def compute_correlations(posterior: Posterior) -> dict[str, float]:
    names, covariance = list(posterior.samples), posterior.moments()[1]
    sds = np.maximum(np.sqrt(np.diag(covariance)), 1e-150)
    return {
        f"r_{names[one]}_{names[other]}": covariance[one, other] / sds[one] / sds[other]
        for one, other in combinations(range(len(names)), 2)
    }


def _labels(period: Period) -> dict[str, Any]:
    return {
        "analysis": period.about.analysis,
        "condition": period.about.condition,
        "period": period.label,
        "fit": period.fit,
    }


def tabulate_estimates(periods: Sequence[Period]) -> Tabulated:
    """A row for each period of each analysis."""
    rows, parts = [], dict[str, list[dict[str, str]]]()
    headings = (
        "Without proliferation",
        "With proliferation",
        "With proliferation, under sequential priors",
    )
    for period in periods:
        estimates, parameters, about = (
            estimates_of(period).to_dict("records"),
            parameters_of(period),
            period.about,
        )
        rows.append(
            _labels(period)
            | {
                "proliferation": about.proliferation,
                "wells": about.wells,
                "replicates": estimates[0]["replicates"],
            }
            | {f"{row['parameter']}_{key}": row[key] for row in estimates for key in STATISTICS}
            | compute_correlations(posterior_of(period))
            | {key: row[key] for row in estimates for key in DOUBLING if pd.notna(row.get(key))}
            | {"ess": estimates[0]["ess"], "data": about.data}
            | {"verdict": joined(verdicts_of(period), only_doubts=True) or f"{headline(Verdict())}."}
        )
        heading = headings[2 if about.analysis == "sequential" else about.proliferation]
        parts.setdefault(heading, []).append(_readable_estimate(rows[-1], parameters))
    table, last = pd.DataFrame(rows), ["ess", "verdict", "data"]
    note = "Means with 90% intervals, which generalise over the replicates. "
    sections = [
        Section(heading, note + OURS.format(count), pd.DataFrame(parts.get(heading)))
        for count, heading in enumerate(headings, 1)
    ]
    return Tabulated("Estimates", table[[*table.columns.drop(last), *last]], sections)


def _readable_estimate(row: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> dict[str, str]:
    shown = {"Condition": row["condition"], "Period": row["period"], "Fitted": row["fit"]}
    for name, each in parameters.items():
        shown[each.label] = interval(*(row[f"{name}_{key}"] for key in ("mean", "q05", "q95")))
    shown |= {"Verdict": row["verdict"], "Replicates": row["replicates"]}
    if "doubling_h" in row:
        shown["Doubling time (h)"] = interval(row["doubling_h"], row["doubling_q05"], row["doubling_q95"])
    shown |= {f"CV of {each.symbol}": number(row[f"{name}_cv"], ".1%") for name, each in parameters.items()}
    shown |= {
        f"MCSE of {each.symbol}": number(row[f"{name}_mcse"], ".2g") for name, each in parameters.items()
    }
    for one, other in combinations(parameters.values(), 2):
        shown[f"r({one.symbol}, {other.symbol})"] = f"{row[f'r_{one.name}_{other.name}']:.2f}"
    return shown | {"ESS": f"{row['ess']:.0f}", "data": row["data"]}


def tabulate_wells(periods: Sequence[Period]) -> Tabulated:
    """Each well's own value of what varies between wells."""
    rows, shown = [], dict[tuple[str, ...], dict[str, str]]()
    for period in periods:
        wells, about = read_tsv(f"{period.folder}/wells.tsv", ("well",)), period.about
        for name, each in parameters_of(period).items():
            for row in (
                wells[wells["unknown"] == name + period.suffix].drop(columns="unknown").to_dict("records")
            ):
                rows.append(
                    _labels(period) | row | {"parameter": name, "unit": each.unit, "data": about.data}
                )
                labels = {
                    "Condition": about.condition,
                    "Period": period.label,
                    "Well": row["well"],
                    "data": about.data,
                }
                shown.setdefault(tuple(labels.values()), labels)[each.label] = interval(
                    row["mean"], row["q05"], row["q95"]
                )
    columns = ["condition", "period", "well", "parameter", "unit", "mean", "sd", "q05", "q95", "data"]
    note = (
        "Means with 90% intervals. A well whose own data say little is drawn towards its condition's value."
    )
    section = Section("Each well's own estimates", note, pd.DataFrame(list(shown.values())))
    nothing = "Wells have estimates of their own only in twos or more, on a bench that is not perfect."
    return Tabulated("Wells", pd.DataFrame(rows, columns=columns), [section], nothing)


def tabulate_regressions(analyses: Sequence[Period]) -> Tabulated:
    """`analyses` holds each analysis's last period."""
    table = pd.DataFrame(
        _labels(analysis)
        | {
            "parameter": name,
            "r_squared": share,
            "terms": len(kept),
            "kept": "; ".join(kept),
            "data": analysis.about.data,
        }
        for analysis in analyses
        for name, share, kept in read_json(f"{analysis.folder}/final.json")["explained"]
    )
    shown = {
        "Condition": table["condition"],
        "Period": table["period"],
        "Analysis": table["analysis"] + ", " + table["fit"],
        "Predicted": table["parameter"],
        "R²": table["r_squared"].map("{:.2f}".format),
        "Terms kept": table["kept"],
        "data": table["data"],
    }
    note = "R² is the share of the variance in the pilot's region that the regression explains."
    return Tabulated("Regressions", table, [Section("The terms that each kept", note, pd.DataFrame(shown))])


def tabulate_comparison(
    estimates: pd.DataFrame, published: Mapping[str, Mapping[str, list[float]]]
) -> Tabulated:
    """The synthetic rows of posteriors.tsv, beside their truth and the published range."""
    columns = [
        "analysis",
        "condition",
        "period",
        "parameter",
        "unit",
        "mean",
        "sd",
        "q05",
        "q95",
        "truth",
        "data",
    ]
    table = estimates.loc[estimates["data"] == "synthetic", columns].astype({"truth": float})
    table["z"] = (table["mean"] - table["truth"]) / table["sd"]
    table[["published_low", "published_high"]] = [
        published.get(row.period, {}).get(row.parameter, [np.nan] * 2) for row in table.itertuples()
    ]
    shown = [
        {
            "Condition": row.condition,
            "Period": row.period,
            "Analysis": row.analysis,
            "Parameter": f"{symbol} ({row.unit})" if pd.notna(row.unit) else symbol,
            "Estimate (90% interval)": interval(row.mean, row.q05, row.q95),
            "Truth": number(row.truth, "g"),
            "Error in sds": number(row.z, "+.1f"),
            "Published range": ""
            if pd.isna(row.published_low)
            else f"{row.published_low:g} to {row.published_high:g}",
            "data": row.data,
        }
        for row, symbol in zip(table.itertuples(), estimates["symbol"][table.index], strict=True)
    ]
    errors = table["z"].dropna()
    note = (
        "A period in which a value changes has no single truth. The published ranges are those of Vo et al. "
        "(2015) for real melanoma cells. The example's true values were chosen inside them, so agreement "
        "does not reproduce that paper's findings."
    )
    if len(errors):
        note += f" The {len(errors)} errors have a root mean square of {np.sqrt((errors**2).mean()):.2f} sd,"
        note += f" and the largest is {errors.abs().max():.1f} sd."
    return Tabulated(
        "The synthetic example",
        table,
        [Section("Estimate, truth and published range", note, pd.DataFrame(shown))],
    )


def tabulate_measurements(table: pd.DataFrame) -> Tabulated:
    """From the groups' measurements.tsv."""
    is_barrier = table["assay"] == "barrier"

    def of_wells(kind: str, column: str) -> pd.DataFrame:
        rows = table[table["kind"] == kind]
        shown = {
            "Condition": rows["condition"],
            "Time (h)": rows["time_h"].map("{:g}".format),
            "Well": rows["well"],
        }
        return pd.DataFrame(shown | {column: rows["value"].map("{:.0f}".format), "data": rows["data"]})

    def means(rows: pd.DataFrame, kind: str, place: str, form: str) -> pd.DataFrame:
        shown = []
        for (condition, time), part in rows[rows["kind"] == kind].groupby(
            ["condition", "time_h"], sort=False
        ):
            values = part.groupby("place")["value"].mean()
            shown.append(
                {"Condition": condition, "Time (h)": f"{time:g}", "Wells": str(part["well"].nunique())}
                | {place.format(at): format(value, form) for at, value in values.items()}
                | {"data": part["data"].iloc[0]}
            )
        return pd.DataFrame(shown)

    mean, barrier, scratch = "Means over wells.", table[is_barrier], table[~is_barrier]
    sections = [
        Section("Colony radii", OURS.format("S1"), of_wells("radius", "Radius (µm)")),
        Section(
            "Cells in each region", f"{mean} {OURS.format('S2')}", means(barrier, "count", "Region {}", ".1f")
        ),
        Section(
            "Isolated cells in each region",
            f"{mean} {OURS.format('S3')}",
            means(barrier, "isolated", "Region {}", ".1%"),
        ),
        Section(
            "Cells in each ring", f"{mean} Ring 1 is the centre.", means(barrier, "ring", "Ring {}", ".0f")
        ),
        Section("Scratch gaps", "The gap's area over the field's length.", of_wells("gap", "Gap width (µm)")),
        Section(
            "Cells in each band",
            f"{mean} Band 1 is the scratch's middle.",
            means(scratch, "band", "Band {}", ".1f"),
        ),
        Section("Isolated cells beside the scratch", mean, means(scratch, "isolated", "Isolated", ".1%")),
    ]
    return Tabulated("Measurements", table, sections)
