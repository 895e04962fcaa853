"""Draw one group's posteriors, predictive checks and transition matrices."""

from cellabc.files import read_json
from cellabc.jobs import start_job
from cellabc.report.style import save_figure
from cellabc.report.walk_fits import FIGURES

start_job(snakemake.log[0])
windows = read_json(snakemake.input.fits)["windows"]
for name, draw in FIGURES.items():
    figure = draw(windows, snakemake.params.label, snakemake.params.synthetic)
    save_figure(figure, [snakemake.output[name], snakemake.output[f"{name}_pdf"]])
