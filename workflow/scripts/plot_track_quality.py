"""Draw one page of films, with what was left out of each."""

from cellabc.files import read_json
from cellabc.jobs import start_job
from cellabc.report.style import save_figure
from cellabc.report.track_quality import quality_figure

start_job(snakemake.log[0])
params = snakemake.params
records = dict(
    zip(dict.fromkeys(group for group, _ in params.films), map(read_json, snakemake.input), strict=True)
)
films = [(group, records[group]["films"][number]) for group, number in params.films]
save_figure(quality_figure(films, params.remove_drift), snakemake.output)
