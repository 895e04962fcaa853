"""Simulate this job's share of the training set, in the pilot's region."""

from cellabc.assays.fit import load_method
from cellabc.inference.checkpoint import Checkpoint
from cellabc.inference.method import Sizes
from cellabc.jobs import provenance, scatter_part, start_job
from cellabc.study.stages import earlier_results, write_table

start_job(snakemake.log[0])
inputs, params = snakemake.input, snakemake.params
checkpoint = Checkpoint(f"{snakemake.output.table}.checkpoint", provenance(params, inputs))

method = load_method(params.fit, Sizes(**params.sizes), snakemake.threads, checkpoint)
share = scatter_part(snakemake.wildcards.scatteritem)
write_table(
    method.training(*earlier_results(method, inputs.region, [inputs.pilot]), share), snakemake.output.table
)
checkpoint.clear()
