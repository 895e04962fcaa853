"""Draw one group's tracks, directions and curves, and how its estimates move with the minimum step."""

from cellabc.files import read_json
from cellabc.jobs import start_job
from cellabc.report.style import save_figure
from cellabc.report.track_figures import overview_figure
from cellabc.tracks.summary import read_summary_table

start_job(snakemake.log[0])
inputs = snakemake.input
curves, min_steps = map(read_summary_table, (inputs.curves, inputs.min_steps))
figure = overview_figure(snakemake.params.group, read_json(inputs.films)["films"], curves, min_steps)
save_figure(figure, snakemake.output)
