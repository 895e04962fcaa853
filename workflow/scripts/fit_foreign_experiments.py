"""Make and fit this job's share of the synthetic experiments whose cells no fitted model made."""

import logging

import pandas as pd

from cellabc.assays.bench import Bench
from cellabc.files import write_tsv
from cellabc.inference.method import Sizes
from cellabc.jobs import scatter_part, start_job
from cellabc.validation.foreign import run_pairs

start_job(snakemake.log[0])
logging.getLogger("cellabc.inference").setLevel(logging.WARNING)
params, wildcards = snakemake.params, snakemake.wildcards
part, parts = scatter_part(wildcards.scatteritem)
settings = Bench(**params.bench), Sizes(**params.sizes), params.seed
tables = list(
    run_pairs(wildcards.scenario, int(wildcards.wells), range(part, params.pairs, parts), *settings)
)
write_tsv(pd.concat(tables or [pd.DataFrame(columns=["scenario"])]), snakemake.output.rows)
