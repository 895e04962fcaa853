"""Decide the contrasts of every branch together, as they share their error rates."""

from cellabc.jobs import start_job
from cellabc.report.contrast_parts import load_parts
from cellabc.report.contrasts import tabulate_contrasts
from cellabc.report.failures import with_failures
from cellabc.study.endpoints import decide_experiment

start_job(snakemake.log[0])
analyses = snakemake.params.analyses
decisions = decide_experiment(load_parts(snakemake.input.parts), analyses)
table = tabulate_contrasts(decisions, analyses.confidence_level)
with_failures(table, snakemake.params.failed).save(snakemake.output.contrasts)
