"""Simulate one of the first look's wells at its posterior mean, with several time steps."""

from cellabc.files import write_tsv
from cellabc.inference.posterior import Posterior
from cellabc.jobs import start_job
from cellabc.validation.time_steps import simulate_time_steps

start_job(snakemake.log[0])
params = snakemake.params
posterior = Posterior.load(snakemake.input.samples)
estimates = dict(zip(posterior.samples, posterior.moments()[0], strict=True))
table = simulate_time_steps(params.fit, estimates, params.colonies, snakemake.threads)
write_tsv(table.assign(data="synthetic"), snakemake.output.table)
