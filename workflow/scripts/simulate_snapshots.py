"""Simulate one of a group's wells at the posterior mean."""

import numpy as np

from cellabc.files import atomic
from cellabc.inference.posterior import Posterior
from cellabc.jobs import start_job
from cellabc.study.snapshots import snapshots

start_job(snakemake.log[0])
pictures = snapshots(snakemake.params.fit, Posterior.load(snakemake.input.samples))
with atomic(snakemake.output.lattices) as scratch:
    np.savez_compressed(scratch, **pictures)
