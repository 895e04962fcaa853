"""Fit and check the walk in every window of one cell type and condition."""

import logging
from pathlib import Path

import pandas as pd

from cellabc.files import seed_from, slug, write_json, write_tsv
from cellabc.inference.checkpoint import Checkpoint
from cellabc.jobs import provenance, start_job
from cellabc.tracks.analysis import analyse
from cellabc.tracks.pairs import Pairs

start_job(snakemake.log[0])
# Generations pass in milliseconds here, so progress is told by the window.
logging.getLogger("cellabc.inference.sampler").setLevel(logging.WARNING)
params, output = snakemake.params, snakemake.output
record = provenance(params, snakemake.input)
checkpoint = Checkpoint(Path(output.table).with_suffix(".checkpoint"), record)
pairs = Pairs.load(snakemake.input.pairs)
Path(output.samples).mkdir(exist_ok=True)

tables, windows = [], []
for window in params.windows:
    inside, fits = window.select(pairs), {}
    logging.getLogger("cellabc").info(
        "period %s, distance %s: %d pairs", *window.labels.values(), len(inside)
    )
    seed = seed_from(params.seed, window.labels)
    for method in params.methods:
        posterior, table, pictures = analyse(
            inside, method, params.walk, seed, threads=snakemake.threads, checkpoint=checkpoint
        )
        tables.append(table.assign(analysis=f"walk_{method}", **window.labels))
        if posterior:
            posterior.save(Path(output.samples) / f"{slug(method, *window.labels.values())}.tsv")
            fits[method] = pictures
    windows.append({**window.labels, "pairs": len(inside), "fits": fits})

write_json({"windows": windows, "provenance": record}, output.fits)
write_tsv(pd.concat(tables), output.table)
checkpoint.clear()
