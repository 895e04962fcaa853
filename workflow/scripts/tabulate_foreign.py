"""Tabulate how the fits of cells that no fitted model made have fared."""

import pandas as pd

from cellabc.files import read_tsv, write_tsv
from cellabc.jobs import start_job
from cellabc.validation.foreign import foreign_table

start_job(snakemake.log[0])
rows = pd.concat([table for path in snakemake.input.rows if len(table := read_tsv(path))], ignore_index=True)
write_tsv(foreign_table(rows).assign(data="synthetic"), snakemake.output.table)
