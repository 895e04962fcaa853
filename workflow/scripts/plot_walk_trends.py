"""Draw bias and persistence against distance and time, for one page of groups."""

from cellabc.files import read_tsv
from cellabc.jobs import start_job
from cellabc.report.style import save_figure
from cellabc.report.walk_trends import trends_figure

start_job(snakemake.log[0])
table = read_tsv(snakemake.input.posteriors, text=("group",))
save_figure(trends_figure(table[table["group"].isin(snakemake.params.groups)]), snakemake.output)
