"""Run the simulation studies of Jones et al. on the reference walks."""

import logging
from pathlib import Path

import yaml

from cellabc.files import write_json, write_tsv
from cellabc.jobs import provenance, start_job
from cellabc.validation.walk_studies import run_studies

start_job(snakemake.log[0])
logging.getLogger("cellabc.inference.sampler").setLevel(logging.WARNING)
params, output = snakemake.params, snakemake.output
study = yaml.safe_load(Path(snakemake.input.truth).read_bytes())["studies"]
tables, pictures = run_studies(study, params.abc, params.seed)
for name, table in tables.items():
    write_tsv(table, output[name])
write_json(pictures | {"provenance": provenance(params, snakemake.input)}, output.pictures)
