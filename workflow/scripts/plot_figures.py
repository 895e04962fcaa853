"""Draw the figures of one subject: the first look, a group of wells, a treatment or a density."""

from cellabc.jobs import start_job
from cellabc.report.mechanism_figure import draw_mechanisms
from cellabc.report.normality import draw_normality
from cellabc.report.posteriors import draw_comparison, draw_posterior
from cellabc.report.snapshots import draw_snapshots
from cellabc.report.style import save_figure
from cellabc.report.summaries import draw_measurements, draw_predictions

DRAW = {
    "posterior": draw_posterior,
    **dict.fromkeys(("posteriors", "posteriors_sequential", "approaches", "priors"), draw_comparison),
    "mechanisms": draw_mechanisms,
    "normality": draw_normality,
    "predictions": draw_predictions,
    "measurements": draw_measurements,
    "snapshots": draw_snapshots,
}

start_job(snakemake.log[0])
for kind, content in snakemake.params.figures.items():
    save_figure(DRAW[kind](*content), [snakemake.output[kind], snakemake.output[f"{kind}_pdf"]])
