# The page that a biologist reads.
#
# Needs the tables. Promises SUMMARY, with its figures and its workbook. Every run ends by gathering it from
# whatever is current, so `measure` and `tracks` get it without waiting for a fit.

from cellabc.report.figure_plan import fullest
from cellabc.report.summary.setup import TEMPLATES, file_of, plan_page

SUMMARY = RESULTS / "summary.html"
SUMMARY_SETUP = plan_page(
    PROJECT,
    READOUT_WELLS,
    SHEET_SERIES,
    {fits[0].about.condition: str(fullest(fits).folder / "predictions.tsv") for fits in GROUP_FITS.values()},
)
SUMMARISED = [
    *(["readouts", *READOUT_TABLES] if MEASURED else []),
    *(["wells", "models"] if STUDY else []),
    *(["tracks", "animals", "quality", "directions"] if TRACK_GROUPS else []),
    *(["walk_posteriors"] if FITTED_GROUPS and CONFIG.walk.quoted != "moments" else []),
    *(["contrasts"] if CONTRAST_PARTS else []),
    *(["posteriors"] if BRANCH_TABLES else []),
]


rule write_summary:
    input:
        # In one list with the templates, so that there is a page even if every other job failed.
        files=[
            *sorted(TEMPLATES.iterdir()),
            *gathered(RESULTS / file_of(name) for name in SUMMARISED),
            *gathered(film.path for film in SUMMARY_SETUP.films),
            *gathered([*SUMMARY_SETUP.predictions.values(), *PLAN_TABLES]),
        ],
    output:
        page=SUMMARY,
        workbook=RESULTS / "tables/summary.xlsx",
    log:
        log_file("write_summary"),
    benchmark:
        benchmark_file("write_summary")
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(600),
        runtime=minutes(5),
    params:
        setup=lambda wildcards: SUMMARY_SETUP,
        # Not an output, as the results decide which there are, and Snakemake would empty a directory.
        figures=lambda wildcards: str(RESULTS / "figures/summary"),
        failed=[],
    script:
        "../scripts/write_summary.py"
