"""Join the scattered experiments, in an order that does not depend on how they were shared out."""

import pandas as pd

from cellabc.files import read_tsv, write_tsv
from cellabc.jobs import start_job

start_job(snakemake.log[0])
parts = [table for table in map(read_tsv, snakemake.input.parts) if len(table)]
write_tsv(pd.concat(parts).sort_values("experiment", kind="stable"), snakemake.output.rows)
