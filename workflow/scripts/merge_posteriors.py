"""Join the estimates of every branch, and name the conditions that have none."""

from cellabc.estimates import read_estimates
from cellabc.files import write_tsv
from cellabc.jobs import start_job
from cellabc.report.failures import with_failed_rows

start_job(snakemake.log[0])
table = read_estimates(snakemake.input.branches, snakemake.params.unfitted)
write_tsv(with_failed_rows(table, snakemake.params.failed), snakemake.output.table)
