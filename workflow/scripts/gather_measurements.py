"""List every measurement of one group of wells."""

from cellabc.files import write_tsv
from cellabc.jobs import start_job
from cellabc.study.measurements import measurement_table

start_job(snakemake.log[0])
params = snakemake.params
table = measurement_table(params.group)
write_tsv(
    table.assign(**params.about._asdict()).drop(columns=["analysis", "proliferation", "wells"]),
    snakemake.output.table,
)
