# Plan the next experiment: how many replicates would show a change, and what to add.
#
# Needs READOUTS, TRACK_GROUPS and STUDY. Promises PLAN_TABLES, which are PLAN_TABLE and ADVICE_TABLE. Every
# project has both, even one with no sheet, but either may have no rows. A rule that takes them with `gathered`
# gets them from whatever is current: after `measure` or `tracks` alone, the plan has no fitted quantities and
# the advice is empty.

from cellabc.study.representatives import representatives

PLAN_TABLES = PLAN_TABLE, ADVICE_TABLE = [RESULTS / f"tables/{name}.tsv" for name in ("plan", "plan_advice")]
PLANNED_FITS = representatives(STUDY, CONFIG.analyses.control)
FIT_PLAN = CONFIG.plan.model_copy(
    update={
        "conditions": CONFIG.plan.conditions or max(len({sample.condition for sample in PROJECT.samples}), 2)
    }
)
PLANNED_TRACKS = {str(track_summary(name, "animals.tsv")): group for name, group in TRACK_GROUPS.items()}


rule plan:
    input:
        PLAN_TABLES,
    localrule: True


rule simulate_plan:
    input:
        measurements=fit_inputs,
        samples=FIT / "posterior.tsv",
        record=FIT / "posterior.json",
        factors=FIT / "factors.tsv",
        estimates=FIT / "estimates.tsv",
    output:
        rows=FIT / "plan.json",
    log:
        log_file("simulate_plan/{analysis}"),
    benchmark:
        benchmark_file("simulate_plan/{analysis}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(600),
        runtime=simulation_minutes(200),
    params:
        fit=of_fit,
        plan=of_analysis(lambda analysis: FIT_PLAN if PLANNED_FITS.get(analysis) else None),
        confidence_level=CONFIG.analyses.confidence_level,
    script:
        "../scripts/simulate_plan.py"


rule tabulate_plan:
    input:
        sources=gathered(
            [
                *[READOUTS] * bool(MEASURED),
                *PLANNED_TRACKS,
                *(fit.folder / "plan.json" for fit in PLANNED_FITS),
            ]
        ),
    output:
        **table_files({"plan": ("Plan", "Replicates needed"), "plan_advice": ("Plan", "What to add")}),
    log:
        log_file("tabulate_plan"),
    benchmark:
        benchmark_file("tabulate_plan")
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(500),
        runtime=minutes(2),
    params:
        plan=lambda wildcards: CONFIG.plan,
        seed=CONFIG.seed,
        readouts=lambda wildcards: str(READOUTS),
        tracks=lambda wildcards: PLANNED_TRACKS,
        analyses=lambda wildcards: CONFIG.analyses,
        track_control=lambda wildcards: PROJECT.track_control,
    script:
        "../scripts/tabulate_plan.py"
