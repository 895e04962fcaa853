"""Fit two conditions together, on their own fits' simulations, so that each batch is one draw for both."""

from cellabc.assays.fit import load_design, load_method
from cellabc.inference.method import Sizes
from cellabc.jobs import provenance, start_job
from cellabc.study.outcome import described
from cellabc.study.realised import with_realised
from cellabc.study.stages import lent_results

start_job(snakemake.log[0])
inputs, params = snakemake.input, snakemake.params
method = load_method(params.fit, Sizes(**params.sizes))
fitted = method.fit(*lent_results(method, inputs.lent_regions, inputs.lent_tables))
posterior = described(fitted, method.problem.experiment, {}, provenance=provenance(params, inputs))
with_realised(posterior, fitted, load_design(params.fit)[0], method.problem).save(snakemake.output.samples)
