"""Draw the wells' curves, the conditions side by side, the plate, and the dose–response curves."""

from functools import partial

from cellabc.jobs import start_job
from cellabc.report import readout_figures as figures
from cellabc.report.style import save_figure
from cellabc.study.dose_series import dose_series
from cellabc.study.readout_means import mean_table, references
from cellabc.study.readouts import read_readouts

start_job(snakemake.log[0])
params, output = snakemake.params, dict(snakemake.output.items())
readouts = read_readouts(snakemake.input.readouts[0])
analyses, level = params.analyses, params.analyses.confidence_level
means, controls = mean_table(readouts, level), references(readouts, analyses.control)

drawings = {
    **{
        page: partial(figures.draw_curves, readouts, means, groups, controls, level)
        for page, groups in params.pages.items()
    },
    "conditions": lambda: figures.draw_conditions(readouts, means, level),
    "plate": lambda: figures.draw_plate(readouts),
    "dose_response": lambda: figures.draw_dose_response(list(dose_series(readouts, analyses)), level),
}
for name, draw in drawings.items():
    if name in output:
        save_figure(draw(), [output[name], output[f"{name}_pdf"]])
