"""Set the overlays of several wells side by side, a row for each."""

from cellabc.imaging.contact_sheet import save_contact_sheet, tiles_of
from cellabc.imaging.measured import read_frames
from cellabc.jobs import start_job

TILES_ACROSS, WIDTH = 6, 1320

start_job(snakemake.log[0])
rows = [
    (heading, tiles_of(read_frames(path), path.removesuffix(".json"), TILES_ACROSS))
    for path, heading in snakemake.params.headings.items()
    if path in snakemake.input.measurements
]
side = WIDTH // max(3, *(len(tiles) for _, tiles in rows))
title = "What was measured. A red frame marks a doubtful image."
save_contact_sheet(title, rows, side, snakemake.output.sheet)
