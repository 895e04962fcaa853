"""Make and fit this job's share of a scenario's synthetic experiments."""

import logging

from cellabc.assays.bench import Bench
from cellabc.files import write_tsv
from cellabc.inference.method import Sizes
from cellabc.jobs import scatter_part, start_job
from cellabc.validation.calibration import run_experiments

start_job(snakemake.log[0])
# Hundreds of fits would bury the progress under their rounds.
logging.getLogger("cellabc.inference").setLevel(logging.WARNING)
params = snakemake.params
part, parts = scatter_part(snakemake.wildcards.scatteritem)
settings = Bench(**params.bench), Sizes(**params.sizes), params.seed
rows = run_experiments(
    snakemake.wildcards.scenario, *settings, range(part, params.experiments, parts), params.repeated
)
write_tsv(rows, snakemake.output.rows)
