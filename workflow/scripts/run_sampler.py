"""One run of one sampler, with the region, regression and covariance of the paper's method."""

from dataclasses import replace

from cellabc.assays.fit import load_method
from cellabc.files import read_json, seed_from
from cellabc.inference.checkpoint import Checkpoint
from cellabc.inference.method import Sizes
from cellabc.jobs import provenance, start_job
from cellabc.study.stages import earlier_results

start_job(snakemake.log[0])
inputs, params, wildcards = snakemake.input, snakemake.params, snakemake.wildcards
record = provenance(params, inputs)
checkpoint = Checkpoint(f"{snakemake.output.samples}.checkpoint", record)

sizes = Sizes(**params.settings)
if inputs.equal_cost:
    sizes = sizes._replace(budget=read_json(inputs.equal_cost)["simulations"], tolerance=0)
fit = params.fit._replace(seed=seed_from(params.fit.seed, wildcards.sampler, wildcards.run))
method = load_method(fit, sizes, snakemake.threads, checkpoint)
regions, _, *stages = earlier_results(method, inputs.region, [], inputs.regression, inputs.covariance)
posterior = method.sample(regions, *stages, wildcards.sampler)

replace(posterior, info=posterior.info | {"provenance": record}).save(snakemake.output.samples)
checkpoint.clear()
