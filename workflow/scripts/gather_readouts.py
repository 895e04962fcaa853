"""Write each well's readouts, and list the images that are in doubt."""

import logging

from cellabc.files import write_tsv
from cellabc.jobs import start_job
from cellabc.study.readouts import flagged_images, read_well_frames, readout_table

start_job(snakemake.log[0])
params = snakemake.params
frames = read_well_frames(params.wells, set(snakemake.input.measurements))
table = readout_table(params.wells, frames, params.barrier, params.field, params.max_end_h)
write_tsv(table, snakemake.output.table)
flagged = flagged_images(params.wells, frames)
write_tsv(flagged, snakemake.output.flagged)
if left_out := (flagged["used"] == "no").sum():
    logging.getLogger("cellabc").warning(f"Images left out: {left_out}. See tables/flagged_images.html.")
