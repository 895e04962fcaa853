"""Grow one group's synthetic colonies from their true values, and render their micrographs."""

from cellabc.inputs.geometry import Barrier
from cellabc.jobs import start_job
from cellabc.validation import render
from cellabc.validation.generator import grow_colony, well_rng

start_job(snakemake.log[0])
params = snakemake.params
barrier = Barrier.from_config(params.geometry)

for well, samples in params.wells.items():
    growth, camera = well_rng(params.seed, well).spawn(2)
    times = [sample["time_h"] for sample in samples]
    colonies = grow_colony(barrier, params.cells_seeded, params.periods, times, growth)
    for sample, occupied in zip(samples, colonies, strict=True):
        if path := sample["rendered"].get("image"):
            image = render.render_colony(occupied, barrier.scale, render.COLONY_PIXEL_UM, camera)
            render.write_image(image, render.COLONY_PIXEL_UM, path)
        if path := sample["rendered"].get("nuclei_image"):
            image = render.render_transect(
                occupied, barrier, render.TRANSECT_PIXEL_UM, sample["offset_um"], camera
            )
            render.write_image(image, render.TRANSECT_PIXEL_UM, path)
