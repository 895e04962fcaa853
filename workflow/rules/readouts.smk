# Readouts: what the measurements say with no model.
#
# Needs MEASURED and SERIES. Promises READOUT_TARGETS, which wait for no fit, and the readouts' contrasts.

from cellabc.study.readout_plan import plan_readouts
from cellabc.study.series import plan_series

READOUT_WELLS = plan_readouts(MEASURED.values(), RESULTS)
READOUTS = RESULTS / "tables/readouts.tsv"
SHEET_SERIES = {
    str(RESULTS / f"measurements/{name}/{kind}.json"): series
    for (name, kind), series in plan_series(MEASURED.values()).items()
}
HAS_DOSES = any(well.labels.dose for well in READOUT_WELLS)
READOUT_TABLES = {
    "readout_means": ("Readouts", "Means by condition"),
    "flagged_images": ("Readouts", "Flagged images"),
    **({"dose_response": ("Readouts", "Dose–response")} if HAS_DOSES else {}),
}
CURVE_PAGES = {
    "curves" if page == "1" else f"curves_{page}": groups
    for page, groups in in_pages(dict.fromkeys(well.labels.group for well in READOUT_WELLS), 16).items()
}
READOUT_FIGURES = {
    **{page: ("curves", page.replace("_", ", page ").capitalize()) for page in CURVE_PAGES},
    "conditions": ("conditions", "Conditions"),
    "plate": ("plate", "Plate"),
    **({"dose_response": ("dose_response", "Dose–response")} if HAS_DOSES else {}),
}
CONTACT_PAGES = in_pages(SHEET_SERIES, 12)
READOUT_TARGETS = [
    *(
        [READOUTS, RESULTS / "readouts/contrasts.json", RESULTS / "figures/readouts/plate.png"]
        if MEASURED
        else []
    ),
    *(RESULTS / f"figures/readouts/contact_sheet_{page}.jpg" for page in CONTACT_PAGES),
]


rule gather_readouts:
    input:
        measurements=[
            path
            for name, series in SHEET_SERIES.items()
            for path in gathered([name], condition=series.label)
        ],
        tables=sorted({path for row in MEASURED.values() for path in (row.positions, row.profile) if path}),
    output:
        table=READOUTS,
        flagged=RESULTS / "readouts/flagged.tsv",
    log:
        log_file("gather_readouts"),
    priority: IMAGE_PRIORITY
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    params:
        wells=lambda wildcards: READOUT_WELLS,
        max_end_h=CONFIG.analyses.primary.max_window_end_h,
        barrier=lambda wildcards: CONFIG.barrier_geometry,
        field=lambda wildcards: CONFIG.field_geometry if CONFIG.scratch.is_complete else None,
    script:
        "../scripts/gather_readouts.py"


rule tabulate_readouts:
    input:
        readouts=gathered([READOUTS], analysis="readouts"),
        flagged=rules.gather_readouts.output.flagged,
    output:
        **table_files(READOUT_TABLES),
        contrasts=RESULTS / "readouts/contrasts.json",
    log:
        log_file("tabulate_readouts"),
    priority: IMAGE_PRIORITY
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    params:
        analyses=lambda wildcards: CONFIG.analyses,
        groups=lambda wildcards: list({well.labels.group: well.labels for well in READOUT_WELLS}.values()),
        failed=[],
    script:
        "../scripts/tabulate_readouts.py"


rule plot_readouts:
    input:
        readouts=gathered([READOUTS]),
    output:
        **{
            key: path
            for name, (caption, label) in READOUT_FIGURES.items()
            for key, path in readout_figure_files(name, caption, label).items()
        },
    log:
        log_file("plot_readouts"),
    priority: IMAGE_PRIORITY
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(600),
        runtime=minutes(5),
    params:
        analyses=lambda wildcards: CONFIG.analyses,
        pages=lambda wildcards: CURVE_PAGES,
    script:
        "../scripts/plot_readouts.py"


rule draw_contact_sheet:
    input:
        measurements=lambda wildcards: gathered(CONTACT_PAGES[wildcards.page]),
    output:
        sheet=report(
            RESULTS / "figures/readouts/contact_sheet_{page}.jpg",
            caption="../report/contact_sheet.rst",
            category="Readouts",
            subcategory="Contact sheets",
            labels={"page": "{page}"},
        ),
    log:
        log_file("draw_contact_sheet/{page}"),
    priority: IMAGE_PRIORITY
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(300),
        runtime=minutes(2),
    params:
        headings=lambda wildcards: {path: SHEET_SERIES[path].title for path in CONTACT_PAGES[wildcards.page]},
    script:
        "../scripts/draw_contact_sheet.py"


# The run ends by gathering tables/contrasts.tsv from the parts that are current, so this waits for no fit.
rule measure:
    input:
        READOUT_TARGETS,
