"""Join the analyses' estimates, and set the true values beside those of synthetic wells."""

from cellabc.estimates import read_estimates
from cellabc.files import write_tsv
from cellabc.jobs import start_job
from cellabc.validation.example import true_value

start_job(snakemake.log[0])
truths = snakemake.params.truths
table = read_estimates(snakemake.input.estimates).drop(columns="doubts")
table["truth"] = [
    true_value(truths[row.condition], row.parameter, row.start_h, row.end_h)
    if row.condition in truths
    else None
    for row in table.itertuples()
]
write_tsv(table, snakemake.output.table)
