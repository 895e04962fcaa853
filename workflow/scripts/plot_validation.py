"""Draw the samplers' comparison and the time-step study."""

from cellabc.files import read_tsv
from cellabc.inference.posterior import Posterior
from cellabc.jobs import start_job
from cellabc.report import validation
from cellabc.report.style import save_figure
from cellabc.study.fitted import parameters_of

start_job(snakemake.log[0])
inputs, period, output = snakemake.input, snakemake.params.period, snakemake.output
posteriors = {name: [*map(Posterior.load, inputs[name])] for name in validation.SAMPLERS}
about = period.about.condition, period.about.data == "synthetic"

figures = {
    "sampler_posteriors": validation.draw_sampler_posteriors(
        posteriors, parameters_of(period), period.truth, *about
    ),
    "sampler_costs": validation.draw_sampler_costs(read_tsv(inputs.runs), *about),
    "time_steps": validation.draw_time_steps(read_tsv(inputs.time_steps)),
}
for name, figure in figures.items():
    save_figure(figure, [output[name], output[f"{name}_pdf"]])
