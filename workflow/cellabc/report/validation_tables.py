"""The tables of the `validation` target: samplers against each other, and time steps against the finest."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cellabc.inference.posterior import Posterior
from cellabc.report.readable import Section, Tabulated, interval, number

SAMPLER_LABELS = {"asmc": "ASMC", "rsmc": "RSMC", "apmc": "APMC", "apmc_all": "APMC keeping all"}
# What each ratio divides by ASMC's, and what Vo et al. (2015) found.
RATIOS = {
    "Simulations, RSMC over ASMC, at equal tolerance": ("rsmc", "simulations", 2.5),
    "Generalised variance, APMC keeping all over ASMC, at equal cost": (
        "apmc_all",
        "generalised_variance",
        3.0,
    ),
    "Generalised variance, APMC over ASMC, at equal cost": ("apmc", "generalised_variance", np.nan),
    "Tolerance, APMC over ASMC, at equal cost": ("apmc", "tolerance", np.nan),
}
# The name and the factor of each kind of summary in the time-step study.
STEP_SUMMARIES = {
    "radius": ("Radius (µm)", 1),
    "gap": ("Gap width (µm)", 1),
    "count": ("Cells counted", 1),
    "isolated": ("Isolated cells (%)", 100),
}


def sampler_runs(posteriors: Mapping[str, Sequence[Posterior]]) -> pd.DataFrame:
    """A row a run. The generalised variance is the determinant of the posterior's covariance."""
    return pd.DataFrame(
        {
            "sampler": sampler,
            "run": run,
            "simulations": posterior.simulations,
            **{key: posterior.info[key] for key in ("tolerance", "stopped_by")},
            "ess": posterior.ess,
            "generalised_variance": np.linalg.det(posterior.moments()[1]),
            **{
                f"{row['parameter']}_{key}": row[key]
                for row in posterior.describe().to_dict("records")
                for key in ("mean", "sd")
            },
        }
        for sampler, runs in posteriors.items()
        for run, posterior in enumerate(runs, 1)
    )


def sampler_ratios(runs: pd.DataFrame) -> pd.DataFrame:
    """The ratio of the medians, and the range of each run's ratio to the ASMC run of the same number."""
    rows = []
    for name, (sampler, column, published) in RATIOS.items():
        # A run that the budget ended is not at the same tolerance.
        counted = runs[runs["stopped_by"] == "tolerance"] if sampler == "rsmc" else runs
        pairs = counted.pivot(index="run", columns="sampler", values=column)
        pairs = pairs.reindex(columns=[sampler, "asmc"]).dropna()
        each, ratio = pairs[sampler] / pairs["asmc"], pairs[sampler].median() / pairs["asmc"].median()
        numbers = {"ratio": ratio, "least": each.min(), "most": each.max(), "runs": len(pairs)}
        rows.append({"comparison": name, **numbers, "published": published})
    return pd.DataFrame(rows)


def tabulate_ratios(runs: pd.DataFrame, data: str) -> Tabulated:
    table = sampler_ratios(runs).assign(data=data)
    shown = {
        "Comparison": table["comparison"],
        "Ratio of medians (range over runs)": [
            interval(row.ratio, row.least, row.most, 2) for row in table.itertuples()
        ],
        "Runs": table["runs"],
        "Vo et al. (2015)": [number(value, "g") for value in table["published"]],
        "data": data,
    }
    note = (
        "Runs that did not reach the tolerance are left out of the first ratio. "
        "APMC keeps the nearest particles, as Lenormand et al. define it. Vo et al. describe it as keeping "
        "all, and used 1,000 particles and a tolerance of 0.1."
    )
    return Tabulated("Samplers", table, [Section("RSMC and APMC against ASMC", note, pd.DataFrame(shown))])


def tabulate_runs(runs: pd.DataFrame, data: str) -> Tabulated:
    shown = {
        "Sampler": runs["sampler"].map(SAMPLER_LABELS),
        "Run": runs["run"],
        "Simulations": runs["simulations"],
        "Tolerance": runs["tolerance"].map("{:.3g}".format),
        "Stopped by": runs["stopped_by"],
        "ESS": runs["ess"].map("{:.0f}".format),
        "Generalised variance": runs["generalised_variance"].map("{:.3g}".format),
        "data": data,
    }
    note = (
        "No run adjusts its sample or reuses simulations. RSMC's ESS counts copies of a particle as distinct."
    )
    return Tabulated("Samplers", runs.assign(data=data), [Section("Each run", note, pd.DataFrame(shown))])


def step_differences(simulated: pd.DataFrame) -> pd.DataFrame:
    """Each step's mean, and its difference from the finest step's, in sds between wells."""
    table = simulated.groupby(["kind", "time_step_h"], sort=False)["value"].agg(
        mean="mean", sd="std", wells="size"
    )
    table = table.reset_index().sort_values(["kind", "time_step_h"], ascending=False)
    finest = table.groupby("kind")[["mean", "sd", "wells", "time_step_h"]].transform("last")
    sd = finest["sd"].where((table["time_step_h"] > finest["time_step_h"]) & (finest["sd"] > 0))
    error = np.sqrt(table["sd"] ** 2 / table["wells"] + finest["sd"] ** 2 / finest["wells"])
    return table.assign(difference_sds=(table["mean"] - finest["mean"]) / sd, standard_error_sds=error / sd)


def tabulate_time_steps(simulated: pd.DataFrame) -> Tabulated:
    table = step_differences(simulated).assign(data="synthetic")
    shown = [
        {
            "Summary": name,
            "Time step (h)": f"{row.time_step_h:g}",
            "Mean": f"{factor * row.mean:.2f}",
            "sd": f"{factor * row.sd:.2f}",
            "Difference from the finest (sds)": number(row.difference_sds, "+.2f"),
            "Its standard error": number(row.standard_error_sds, ".2f"),
            "data": row.data,
        }
        for row in table.itertuples()
        for name, factor in [STEP_SUMMARIES[row.kind]]
    ]
    note = (
        "A difference within two standard errors of 0 may be chance. The sd is that between simulated wells."
    )
    return Tabulated(
        "Time steps", table, [Section("The same D, q and λ at each step", note, pd.DataFrame(shown))]
    )
