"""Estimate the noise around the regression: a well's or, in the paper's method, W."""

from cellabc.assays.fit import load_method
from cellabc.inference.method import Sizes
from cellabc.jobs import provenance, start_job
from cellabc.study.stages import earlier_results, write_stage

start_job(snakemake.log[0])
inputs, params = snakemake.input, snakemake.params
method = load_method(params.fit, Sizes(**params.sizes))
covariances = method.covariance(*earlier_results(method, inputs.region, inputs.tables, inputs.regression))
write_stage(covariances, snakemake.output.covariance, provenance=provenance(params, inputs))
