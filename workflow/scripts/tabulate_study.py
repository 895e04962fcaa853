"""Write the colony study's tables, in full and for reading."""

from pathlib import Path

import pandas as pd
import yaml

from cellabc.estimates import read_estimates
from cellabc.files import read_tsv
from cellabc.jobs import start_job
from cellabc.report import tables
from cellabc.report.contrast_parts import save_part
from cellabc.report.failures import with_failures
from cellabc.report.mechanisms import tabulate_models
from cellabc.study.contrasts import compare_fits

start_job(snakemake.log[0])
inputs, params, output = snakemake.input, snakemake.params, snakemake.output

finished = {Path(path).parent for path in inputs.estimates}
periods = [period for period in params.periods if Path(period.folder) in finished]
contrasts = [
    contrast
    for contrast in params.contrasts
    if all(Path(side.folder) in finished for side in (contrast.tested, contrast.reference))
    and (not contrast.together or f"{contrast.together}/posterior.tsv" in inputs.fits)
]
measured = pd.concat([read_tsv(path, ("well", "condition", "treatment")) for path in inputs.measurements])
made = {
    "estimates": tables.tabulate_estimates(periods),
    "wells": tables.tabulate_wells([period for period in params.main_periods if period in periods]),
    "models": tabulate_models([period for period in params.main_periods if period in periods]),
    "regressions": tables.tabulate_regressions([period for period in periods if not period.suffix]),
    "measurements": tables.tabulate_measurements(measured.astype({"cells_seeded": "Int64"})),
}
if inputs.published:
    published = yaml.safe_load(Path(inputs.published).read_text(encoding="utf-8"))
    made["truth"] = tables.tabulate_comparison(read_estimates([inputs.posteriors]), published)

save_part(compare_fits(contrasts, params.primary), output.contrasts)
for name, tabulated in made.items():
    with_failures(tabulated, params.failed).save(output[name])
