"""Write the readouts' means, contrasts and dose–response curves, in full and for reading."""

from cellabc.files import read_tsv
from cellabc.jobs import start_job
from cellabc.report import readout_tables as tables
from cellabc.report.contrast_parts import save_part
from cellabc.report.failures import with_failures
from cellabc.study.dose_series import dose_series
from cellabc.study.readout_contrasts import compare_readouts
from cellabc.study.readout_means import mean_table
from cellabc.study.readouts import read_readouts

start_job(snakemake.log[0])
params, output = snakemake.params, snakemake.output
analyses, level = params.analyses, params.analyses.confidence_level
readouts = read_readouts(snakemake.input.readouts[0])
flagged = read_tsv(snakemake.input.flagged, ("well", "condition", "group"))

with_failures(tables.tabulate_means(mean_table(readouts, level), level), params.failed).save(
    output.readout_means
)
tables.tabulate_flags(flagged).save(output.flagged_images)
save_part(compare_readouts(readouts, flagged, analyses, sheet_groups=params.groups), output.contrasts)
if output.get("dose_response"):
    tables.tabulate_doses(list(dose_series(readouts, analyses)), level).save(output.dose_response)
