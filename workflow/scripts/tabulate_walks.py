"""Gather the estimates by moments and the fits of Jones et al., with the true values of synthetic tracks."""

from pathlib import Path

import pandas as pd
import yaml

from cellabc.estimates import TEXT_COLUMNS
from cellabc.files import read_tsv, write_tsv
from cellabc.jobs import start_job
from cellabc.report.walk_tables import labelled, with_truth, worded_estimates
from cellabc.tracks.pairs import Pairs

start_job(snakemake.log[0])
params, inputs = snakemake.params, snakemake.input
parts = [read_tsv(path, TEXT_COLUMNS).assign(source=Path(path).stem) for path in inputs.estimates]
estimates = pd.concat(map(worded_estimates, parts), ignore_index=True)
pair_paths = {Path(path).parent.name: path for path in inputs.pairs}

tables = []
for group in (group for group in params.groups if group.name in pair_paths):
    table = labelled(
        estimates[(estimates["group"] == group.label) | (estimates["source"] == group.name)], group
    )
    if group.name in params.examples:
        cells = yaml.safe_load(Path(inputs.truth).read_bytes())["cell_types"][group.cell_type]
        table = with_truth(table, Pairs.load(pair_paths[group.name]), group.windows, cells)
    tables.append(table)
write_tsv(pd.concat(tables), snakemake.output.posteriors)
