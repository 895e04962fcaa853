"""From one fit: the chance of seeing a change in its estimates, and what would narrow those left open."""

from cellabc.assays.fit import load_design
from cellabc.estimates import read_estimates
from cellabc.files import read_tsv, write_json
from cellabc.inference.posterior import Posterior
from cellabc.jobs import start_job
from cellabc.study.next_fit import plan_from_fit

start_job(snakemake.log[0])
inputs, params = snakemake.input, snakemake.params
fitted = Posterior.load(inputs.samples), read_tsv(inputs.factors), read_estimates([inputs.estimates])
rows = plan_from_fit(
    load_design(params.fit)[0], *fitted, params.plan, params.confidence_level, params.fit.seed
)
write_json(rows, snakemake.output.rows)
