"""Fit one job's share of the calibration's synthetic films."""

import logging

from cellabc.files import write_tsv
from cellabc.jobs import scatter_part, start_job
from cellabc.validation.walk_calibration import calibrate

start_job(snakemake.log[0])
logging.getLogger("cellabc.inference.sampler").setLevel(logging.WARNING)
params = snakemake.params
part, parts = scatter_part(snakemake.wildcards.scatteritem)
experiments = range(part, params.experiments, parts)
write_tsv(calibrate(snakemake.wildcards.method, params.walk, params.seed, experiments), snakemake.output.rows)
