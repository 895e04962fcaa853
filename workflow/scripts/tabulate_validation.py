"""Tabulate the samplers' runs and ratios, and the time-step study."""

from cellabc.files import read_tsv
from cellabc.inference.posterior import Posterior
from cellabc.jobs import start_job
from cellabc.report import validation_tables as validation

start_job(snakemake.log[0])
inputs, params, output = snakemake.input, snakemake.params, snakemake.output
runs = validation.sampler_runs({name: [*map(Posterior.load, inputs[name])] for name in params.samplers})

validation.tabulate_runs(runs, params.data).save(output.sampler_runs)
validation.tabulate_ratios(runs, params.data).save(output.sampler_ratios)
validation.tabulate_time_steps(read_tsv(inputs.time_steps)).save(output.time_steps)
