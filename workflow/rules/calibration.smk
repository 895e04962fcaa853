# Simulation-based calibration, and the power of the misfit test, on synthetic experiments.
#
# Needs TRACK_CALIBRATION. Promises the target `calibration`: in RESULTS/tables/, calibration.tsv,
# misfit_test.tsv, calibration_contrasts.tsv, calibration_seeds.tsv, calibration_foreign.tsv and the rank plots.

from cellabc.inputs.settings import setting_problem
from cellabc.validation.foreign_scenarios import FOREIGN_SCENARIOS, WELL_COUNTS, count_pairs
from cellabc.validation.scenarios import SCENARIOS, experiment_count

CALIBRATION = RESULTS / "calibration"
CHOSEN_SCENARIOS = CONFIG.calibration.scenarios or (*SCENARIOS, *FOREIGN_SCENARIOS)
if unknown := sorted({*CHOSEN_SCENARIOS} - {*SCENARIOS, *FOREIGN_SCENARIOS}):
    known = ", ".join([*SCENARIOS, *FOREIGN_SCENARIOS])
    fault = f"there is no scenario '{unknown[0]}'. Choose from {known}."
    raise WorkflowError(setting_problem("calibration.scenarios", fault))
CALIBRATED, FOREIGN = (
    [name for name in names if CONFIG.samples and name in CHOSEN_SCENARIOS]
    for names in (SCENARIOS, FOREIGN_SCENARIOS)
)
CALIBRATION_TABLES = {
    "coverage": "calibration",
    "misfit": "misfit_test",
    "contrasts": "calibration_contrasts",
    "seeds": "calibration_seeds",
}


rule fit_experiments:
    output:
        rows=CALIBRATION / "scenarios/{scenario}_{scatteritem}.tsv",
    log:
        log_file("fit_experiments/{scenario}_{scatteritem}"),
    benchmark:
        benchmark_file("fit_experiments/{scenario}_{scatteritem}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(600),
        runtime=minutes(10 + CONFIG.calibration.experiments // 5),
    params:
        bench=dict(CONFIG.bench) | {"perfect": False},
        sizes=sizes(*FINAL_SIZES),
        seed=CONFIG.seed,
        experiments=lambda wildcards: experiment_count(wildcards.scenario, CONFIG.calibration.experiments),
        repeated=CONFIG.calibration.complete_runs,
    script:
        "../scripts/fit_experiments.py"


rule tabulate_calibration:
    input:
        wells=[
            gather.simulations(f"{CALIBRATION}/scenarios/{name}_{{scatteritem}}.tsv") for name in CALIBRATED
        ],
        tracks=TRACK_CALIBRATION,
    output:
        **{
            key: report(
                RESULTS / f"tables/{name}.tsv", caption=f"../report/{name}.rst", category="Calibration"
            )
            for key, name in CALIBRATION_TABLES.items()
        },
        experiments=CALIBRATION / "experiments.tsv",
    log:
        log_file("tabulate_calibration"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400),
        runtime=minutes(2),
    script:
        "../scripts/tabulate_calibration.py"


rule fit_foreign_experiments:
    output:
        rows=CALIBRATION / "foreign/{scenario}/{wells}_wells_{scatteritem}.tsv",
    log:
        log_file("fit_foreign_experiments/{scenario}/{wells}_wells_{scatteritem}"),
    benchmark:
        benchmark_file("fit_foreign_experiments/{scenario}/{wells}_wells_{scatteritem}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(600),
        runtime=minutes(10 + 2 * CONFIG.calibration.foreign_experiments),
    params:
        bench=dict(CONFIG.bench) | {"perfect": False},
        sizes=sizes(*FINAL_SIZES),
        seed=CONFIG.seed,
        pairs=lambda wildcards: count_pairs(wildcards.scenario, CONFIG.calibration.foreign_experiments),
    script:
        "../scripts/fit_foreign_experiments.py"


rule tabulate_foreign:
    input:
        rows=[
            gather.simulations(f"{CALIBRATION}/foreign/{name}/{wells}_wells_{{scatteritem}}.tsv")
            for name in FOREIGN
            for wells in WELL_COUNTS
        ],
    output:
        table=report(
            RESULTS / "tables/calibration_foreign.tsv",
            caption="../report/calibration_foreign.rst",
            category="Calibration",
        ),
    log:
        log_file("tabulate_foreign"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400),
        runtime=minutes(2),
    script:
        "../scripts/tabulate_foreign.py"


rule plot_ranks:
    input:
        experiments=CALIBRATION / "experiments.tsv",
    output:
        **figure_files("calibration_ranks", "calibration_ranks.rst", "Calibration"),
    log:
        log_file("plot_ranks"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(500),
        runtime=minutes(2),
    script:
        "../scripts/plot_ranks.py"


rule calibration:
    input:
        [*rules.tabulate_calibration.output, *rules.plot_ranks.output]
        if CALIBRATED or TRACK_CALIBRATION
        else [],
        rules.tabulate_foreign.output if FOREIGN else [],
