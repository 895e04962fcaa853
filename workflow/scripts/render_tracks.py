"""Write the synthetic films of the embedded example, as a tracker would."""

from pathlib import Path

import numpy as np
import yaml

from cellabc.files import write_text
from cellabc.jobs import start_job
from cellabc.validation.synthetic_tracks import example_tracks

start_job(snakemake.log[0])
truth = yaml.safe_load(Path(snakemake.input.truth).read_bytes())["cell_types"]
for row, path in zip(snakemake.params.rows, snakemake.output.films, strict=True):
    rng = np.random.default_rng([snakemake.params.seed, *row["file"].encode()])
    tracks = example_tracks(truth[row["cell_type"]], row, rng).rename(columns={"x": "x_um", "y": "y_um"})
    write_text("# Synthetic data\n" + tracks.to_csv(index=False), path)
