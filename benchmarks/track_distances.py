"""How close ABC comes to the exact posterior of b′ and p′ with each distance, on the five reference walks."""

import argparse

import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

from cellabc.inputs.bundle import ROOT
from cellabc.tracks.distances import DISTANCES
from cellabc.tracks.fit import fit_abc, fit_exact
from cellabc.validation.walk_studies import paper_abc, reference_data

DEFAULT = "default"


def compare(methods: list[str], data_sets: int) -> pd.DataFrame:
    """A row for each method, walk, data set and parameter: the gap in ABC sds, and the ratio of sds."""
    study = yaml.safe_load((ROOT / "resources/example_tracks.yaml").read_bytes())["studies"]
    tables = []
    for seed in range(1, data_sets + 1):
        for walk, pairs in reference_data(study, seed).items():
            exact = fit_exact(pairs, seed).describe()
            for method in methods:
                fit = (
                    fit_abc(pairs, seed)
                    if method == DEFAULT
                    else paper_abc(pairs, method, study["bins"], {}, seed)
                )
                abc = fit.describe()
                gap, ratio = (abc["mean"] - exact["mean"]).abs() / abc["sd"], abc["sd"] / exact["sd"]
                tables.append(abc[["parameter"]].assign(method=method, walk=walk, gap=gap, sd_ratio=ratio))
    return pd.concat(tables).query("parameter in ('persistence', 'bias')")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=[DEFAULT, *DISTANCES], default=[DEFAULT, *DISTANCES])
    parser.add_argument("--data-sets", type=int, default=10)
    arguments = parser.parse_args()
    threadpool_limits(1)
    rows = compare(arguments.methods, arguments.data_sets)
    medians = rows.groupby(["method", "walk", "parameter"], sort=False)[["gap", "sd_ratio"]].median()
    print("Medians over data sets\n", medians.unstack().round(2).to_string())
    print(
        "\nOver walks and parameters\n", medians.groupby("method").agg(["median", "max"]).round(2).to_string()
    )
