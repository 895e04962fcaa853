"""Tabulate the intervals' coverage, false alarms, and the effect of another seed."""

import pandas as pd

from cellabc.files import read_tsv, write_tsv
from cellabc.jobs import start_job
from cellabc.validation.coverage import alarm_table, contrast_table, coverage_table, seed_table
from cellabc.validation.scenarios import MISFIT_SCENARIOS

COLUMNS = [
    *("scenario", "experiment", "run", "parameter", "truth", "mean", "sd", "q05", "q95", "mcse"),
    *("rank", "prior_width", "flagged", "p_increase"),
]


def read_rows(paths: list[str]) -> pd.DataFrame:
    tables = [table for path in paths if len(table := read_tsv(path))]
    return pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(columns=COLUMNS)


start_job(snakemake.log[0])
inputs, output = snakemake.input, snakemake.output
rows = read_rows([*inputs.wells, *inputs.tracks])
first = rows[rows["run"] != 1]
fitted = first[~first["scenario"].isin(list(MISFIT_SCENARIOS))]
tables = {
    output.experiments: fitted,
    output.coverage: coverage_table(fitted),
    output.misfit: alarm_table(first),
    output.contrasts: contrast_table(fitted),
    output.seeds: seed_table(fitted, rows[rows["run"] == 1]),
}
for path, table in tables.items():
    write_tsv(table.assign(data="synthetic"), path)
