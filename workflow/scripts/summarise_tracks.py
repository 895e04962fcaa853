"""Read one group's films: each animal's estimates, the pairs of steps to fit, and what was left out."""

import logging

from cellabc.files import write_json, write_tsv
from cellabc.jobs import provenance, start_job
from cellabc.tracks.pairs import Pairs
from cellabc.tracks.summary import Summary

start_job(snakemake.log[0])
params, output = snakemake.params, snakemake.output
summary = Summary(params.group, params.min_pairs)
summary.add_files(zip(params.paths, params.sets, strict=True), params.remove_drift)
for film in summary.records:
    logging.getLogger("cellabc").info("%s: %d pairs of steps", film["animal"], film["counts"]["pairs used"])

write_tsv(summary.animals(), output.animals)
write_tsv(summary.cells(), output.cells)
write_tsv(summary.curves(), output.curves)
write_tsv(summary.min_steps(), output.min_steps)
Pairs.join(summary.pairs_as_seen).save(output.pairs)
write_json({"films": summary.records, "provenance": provenance(params, snakemake.input)}, output.films)
