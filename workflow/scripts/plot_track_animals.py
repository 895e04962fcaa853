"""Draw one page of groups on one axis, with a dot for each animal."""

from cellabc.estimates import TEXT_COLUMNS
from cellabc.files import read_tsv
from cellabc.jobs import start_job
from cellabc.report.style import save_figure
from cellabc.report.track_figures import animals_figure

start_job(snakemake.log[0])
tables = (read_tsv(path, TEXT_COLUMNS) for path in (snakemake.input.groups, snakemake.input.animals))
groups, animals = (table[table["group"].isin(snakemake.params.groups)] for table in tables)
figure = animals_figure(groups, animals, snakemake.params.confidence_level)
save_figure(figure, snakemake.output)
