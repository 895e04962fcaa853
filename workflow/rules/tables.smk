# Tabulate the colony study.
#
# Needs the fits. Promises STUDY_TABLES in RESULTS/tables/, each as TSV, Markdown and a web page, and each
# group's measurements in RESULTS/colonies/{group}/measurements.tsv.

from cellabc.inputs.bundle import ROOT
from cellabc.study.contrast_plan import plan_contrasts
from cellabc.study.analyses import by_group, periods_of, with_uniform_priors
from cellabc.study.periods import main_periods

GROUP_FITS = by_group(STUDY)
GROUP_SAMPLES = rows_by(SAMPLES.values(), lambda sample: sample.group)
STUDY_PERIODS = periods_of(STUDY)
MAIN_PERIODS = [
    period for fits in GROUP_FITS.values() for period in main_periods(periods_of(with_uniform_priors(fits)))
]
CONTRASTS, JOINT_FITS = plan_contrasts(STUDY, CONFIG.analyses.control)
TABLES = {
    "estimates": ("Estimates", "Colony estimates"),
    "wells": ("Estimates", "Each well"),
    "models": ("Estimates", "Models"),
    "regressions": ("Checks", "Regressions"),
    "measurements": ("Measurements", "Measurements"),
    **({"truth": ("Checks", "Estimate, truth and published range")} if HAS_EXAMPLE else {}),
}
STUDY_TABLES = [RESULTS / f"tables/{name}.tsv" for name in TABLES if STUDY]


rule gather_measurements:
    input:
        measurements=of_group(lambda fits: record_files([group_records(fits)])),
    output:
        table=RESULTS / "colonies/{group}/measurements.tsv",
    log:
        log_file("gather_measurements/{group}"),
    benchmark:
        benchmark_file("gather_measurements/{group}")
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400),
        runtime=minutes(2),
    params:
        group=of_group(group_records),
        about=of_group(lambda fits: fits[0].about._replace(analysis="", wells=0)),
    script:
        "../scripts/gather_measurements.py"


rule fit_contrast:
    input:
        unpack(lambda wildcards: lent_inputs(joint_fit(wildcards).lenders)),
        measurements=lambda wildcards: files_of_fit(joint_fit(wildcards).fit),
    output:
        samples=RESULTS / "contrasts/{contrast}/posterior.tsv",
        record=RESULTS / "contrasts/{contrast}/posterior.json",
    log:
        log_file("fit_contrast/{contrast}"),
    benchmark:
        benchmark_file("fit_contrast/{contrast}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(700),
        runtime=minutes(20),
    params:
        fit=lambda wildcards: joint_fit(wildcards).fit,
        sizes=sizes("pilot_batch", "training", "particles", "budget", "enough_ess"),
    script:
        "../scripts/fit_contrast.py"


rule tabulate_study:
    input:
        estimates=estimates_files(STUDY),
        fits=[
            *gathered(sorted({path for period in STUDY_PERIODS for path in period.files})),
            *(
                path
                for each in CONTRASTS
                if each.together
                for path in gathered(
                    posterior_files(each.together),
                    condition=each.tested.about.condition,
                    analysis="contrast",
                )
            ),
        ],
        stages=gathered(fit.folder / name for fit in STUDY for name in ("final.json", "wells.tsv")),
        measurements=gathered(RESULTS / f"colonies/{group}/measurements.tsv" for group in GROUP_FITS),
        posteriors=RESULTS / "colonies/posteriors.tsv",
        published=ROOT / "resources/published.yaml" if HAS_EXAMPLE else [],
    output:
        **table_files(TABLES),
        contrasts=RESULTS / "colonies/contrasts.json",
    log:
        log_file("tabulate_study"),
    benchmark:
        benchmark_file("tabulate_study")
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400 + len(STUDY)),
        runtime=minutes(2 + len(STUDY) // 200),
    params:
        periods=lambda wildcards: STUDY_PERIODS,
        main_periods=lambda wildcards: MAIN_PERIODS,
        contrasts=lambda wildcards: CONTRASTS,
        primary=lambda wildcards: CONFIG.analyses.primary,
        failed=[],
    script:
        "../scripts/tabulate_study.py"
