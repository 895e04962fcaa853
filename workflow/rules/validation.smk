# Check the time step, and set ASMC against RSMC and APMC.
#
# Needs the first look's fit by both methods. Promises the `validation` target: tables in RESULTS/tables/, figures in
# RESULTS/figures/validation/, and each run's posterior in RESULTS/validation/.

from cellabc.report.figure_plan import with_truth

VALIDATION = config["validation"]
VALIDATION_FIGURES = {
    "sampler_posteriors": "Posteriors of the samplers",
    "sampler_costs": "Cost and precision of the samplers",
    "time_steps": "Time steps",
}
VALIDATION_TABLES = {"sampler_ratios": "Ratios", "sampler_runs": "Runs", "time_steps": "Time steps"}
SAMPLER_RUNS = {
    sampler: [RESULTS / f"validation/{sampler}_{run + 1}.tsv" for run in range(VALIDATION["runs"])]
    for sampler in ("asmc", "rsmc", "apmc", "apmc_all")
}

if FIRST_LOOK:
    TESTED = VALIDATED[0]
    # These studies are of the paper's model, and another model's values would mean nothing in it.
    LOOKED = FIRST_LOOK[0] if FIRST_LOOK[0].model == TESTED.model else TESTED
    TESTED_RUNS = {
        "records": [path.with_suffix(".json") for paths in SAMPLER_RUNS.values() for path in paths],
        **SAMPLER_RUNS,
    }

    rule simulate_time_steps:
        input:
            measurements=files_of_fit(TESTED.fit),
            samples=LOOKED.folder / "posterior.tsv",
            record=LOOKED.folder / "posterior.json",
        output:
            table=RESULTS / "validation/time_step_wells.tsv",
        log:
            log_file("simulate_time_steps"),
        benchmark:
            benchmark_file("simulate_time_steps")
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(500),
            runtime=minutes(2 + VALIDATION["step_simulations"] // 200),
        params:
            fit=lambda wildcards: TESTED.fit,
            colonies=VALIDATION["step_simulations"],
        script:
            "../scripts/simulate_time_steps.py"

    rule run_sampler:
        input:
            measurements=files_of_fit(TESTED.fit),
            region=TESTED.folder / "region.json",
            regression=TESTED.folder / "regression.json",
            covariance=TESTED.folder / "covariance.json",
            # APMC has no tolerance to reach, so it gets what the ASMC run of the same number spent.
            equal_cost=lambda wildcards: (
                RESULTS / f"validation/asmc_{wildcards.run}.json" if "apmc" in wildcards.sampler else []
            ),
        output:
            samples=RESULTS / "validation/{sampler}_{run}.tsv",
            record=RESULTS / "validation/{sampler}_{run}.json",
        log:
            log_file("run_sampler/{sampler}_{run}"),
        benchmark:
            benchmark_file("run_sampler/{sampler}_{run}")
        wildcard_constraints:
            sampler="|".join(SAMPLER_RUNS),
            run=r"\d+",
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(600),
            runtime=minutes(5 + VALIDATION["budget"] // 2000),
        params:
            fit=lambda wildcards: TESTED.fit,
            settings={name: VALIDATION[name] for name in ("particles", "tolerance", "budget")},
        script:
            "../scripts/run_sampler.py"

    rule tabulate_validation:
        input:
            **TESTED_RUNS,
            time_steps=rules.simulate_time_steps.output.table,
        output:
            **table_files({name: ("Validation", label) for name, label in VALIDATION_TABLES.items()}),
        log:
            log_file("tabulate_validation"),
        benchmark:
            benchmark_file("tabulate_validation")
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(400),
            runtime=minutes(2),
        params:
            samplers=list(SAMPLER_RUNS),
            data=TESTED.about.data,
        script:
            "../scripts/tabulate_validation.py"

    rule plot_validation:
        input:
            **TESTED_RUNS,
            default=posterior_files(LOOKED.folder),
            runs=rules.tabulate_validation.output.sampler_runs,
            time_steps=rules.simulate_time_steps.output.table,
        output:
            **plot_files(
                "validation", {name: ("Validation", label) for name, label in VALIDATION_FIGURES.items()}
            ),
        log:
            log_file("plot_validation"),
        benchmark:
            benchmark_file("plot_validation")
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(500),
            runtime=minutes(2),
        params:
            period=lambda wildcards: with_truth(LOOKED.period(), TRUTHS),
        script:
            "../scripts/plot_validation.py"


rule validation:
    input:
        validation_targets,
