"""Measure a series of images: a colony's edge, a transect's nuclei, or a scratch's gap or nuclei."""

from pathlib import Path

from cellabc.files import write_json
from cellabc.imaging import survey
from cellabc.imaging.contact_sheet import save_series
from cellabc.inputs.geometry import Barrier, Scale
from cellabc.jobs import provenance, start_job

start_job(snakemake.log[0])
params, output = snakemake.params, snakemake.output
_, synthetic, shots = params.series
kind = Path(output.measurement).stem
if kind == "field":
    frames = survey.survey_fields(shots, output.overlays, synthetic)
elif kind == "gap":
    frames = survey.survey_gaps(shots, Scale(**params.geometry["lattice"]), output.overlays, synthetic)
else:
    measure = survey.survey_colonies if kind == "colony" else survey.survey_transects
    frames = measure(shots, Barrier.from_config(params.geometry), output.overlays, synthetic)

save_series(frames, output.overlays, params.series.title, output.sheet)
write_json({"frames": frames, "provenance": provenance(params, snakemake.input)}, output.measurement)
