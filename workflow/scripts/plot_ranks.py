"""Draw the rank plots of the calibration."""

from cellabc.files import read_tsv
from cellabc.jobs import start_job
from cellabc.report.calibration import rank_figure
from cellabc.report.style import save_figure

start_job(snakemake.log[0])
save_figure(rank_figure(read_tsv(snakemake.input.experiments)), snakemake.output)
