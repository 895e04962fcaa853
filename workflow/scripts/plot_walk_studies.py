"""Draw the simulation studies of Jones et al."""

from cellabc.files import read_json
from cellabc.jobs import start_job
from cellabc.report.style import save_figure
from cellabc.report.walk_studies import FIGURES

start_job(snakemake.log[0])
pictures = read_json(snakemake.input.pictures)
for name, draw in FIGURES.items():
    save_figure(draw(pictures), [snakemake.output[name], snakemake.output[f"{name}_pdf"]])
