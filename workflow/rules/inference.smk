# Fit each analysis: pilot, training set, regression, covariance, ASMC, checks.
#
# Needs ANALYSES and their measurements. Promises, in RESULTS/colonies/{analysis}/, posterior.tsv (weighted
# samples) with posterior.json (how they were made), wells.tsv, estimates.tsv and predictions.tsv.
# final.tsv and final.json hold all its simulations and their regions, which later fits may borrow.

FIT = RESULTS / "colonies/{analysis}"
INFERENCE = CONFIG.inference
FINAL_SIZES = ("pilot_batch", "training", "covariance", "particles", "budget", "enough_ess", "tolerance")
# Groups are independent, and side by side they use the cores better than one after another.
GROUPS = len({analysis.group for analysis in STUDY})


wildcard_constraints:
    analysis="[^/]+/[^/]+",


rule pilot_abc:
    input:
        unpack(of_analysis(lambda analysis: lent_inputs(lenders_of(analysis)))),
        measurements=fit_inputs,
    output:
        region=FIT / "region.json",
        table=FIT / "pilot.tsv",
    log:
        log_file("pilot_abc/{analysis}"),
    benchmark:
        benchmark_file("pilot_abc/{analysis}")
    priority: of_analysis(lambda analysis: PRIORITIES[analysis.name])
    conda:
        ENVIRONMENT
    threads: simulation_threads
    resources:
        mem_mb=memory(600),
        runtime=simulation_minutes(20 * INFERENCE.pilot_batch),
    params:
        fit=of_fit,
        sizes=sizes("pilot_batch"),
    script:
        "../scripts/pilot_abc.py"


rule simulate_training:
    input:
        measurements=fit_inputs,
        region=FIT / "region.json",
        pilot=FIT / "pilot.tsv",
    output:
        table=FIT / "training_{scatteritem}.tsv",
    log:
        log_file("simulate_training/{analysis}_{scatteritem}"),
    benchmark:
        benchmark_file("simulate_training/{analysis}_{scatteritem}")
    priority: of_analysis(lambda analysis: PRIORITIES[analysis.name])
    conda:
        ENVIRONMENT
    threads: simulation_threads
    resources:
        mem_mb=memory(600),
        runtime=simulation_minutes(INFERENCE.training),
    params:
        fit=of_fit,
        sizes=sizes("training"),
    script:
        "../scripts/simulate_training.py"


rule stepwise_regression:
    input:
        measurements=fit_inputs,
        region=FIT / "region.json",
        tables=of_analysis(simulation_tables),
    output:
        regression=FIT / "regression.json",
    log:
        log_file("stepwise_regression/{analysis}"),
    benchmark:
        benchmark_file("stepwise_regression/{analysis}")
    priority: of_analysis(lambda analysis: PRIORITIES[analysis.name])
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400),
        runtime=minutes(2),
    params:
        fit=of_fit,
    script:
        "../scripts/stepwise_regression.py"


rule estimate_covariance:
    input:
        measurements=fit_inputs,
        region=FIT / "region.json",
        tables=of_analysis(simulation_tables),
        regression=FIT / "regression.json",
    output:
        covariance=FIT / "covariance.json",
    log:
        log_file("estimate_covariance/{analysis}"),
    benchmark:
        benchmark_file("estimate_covariance/{analysis}")
    priority: of_analysis(lambda analysis: PRIORITIES[analysis.name])
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400),
        runtime=simulation_minutes(INFERENCE.covariance),
    params:
        fit=of_fit,
        sizes=sizes("covariance"),
    script:
        "../scripts/estimate_covariance.py"


rule final_asmc:
    input:
        unpack(of_analysis(before_final)),
        measurements=fit_inputs,
        predicted=of_analysis(lambda analysis: files_of_fit(analysis.predicted)),
    output:
        samples=FIT / "posterior.tsv",
        record=FIT / "posterior.json",
        factors=FIT / "factors.tsv",
        wells=FIT / "wells.tsv",
        regions=FIT / "final.json",
        table=FIT / "final.tsv",
        predictions=FIT / "predictions.tsv",
    log:
        log_file("final_asmc/{analysis}"),
    benchmark:
        benchmark_file("final_asmc/{analysis}")
    priority: of_analysis(lambda analysis: PRIORITIES[analysis.name])
    conda:
        ENVIRONMENT
    threads: simulation_threads
    resources:
        mem_mb=memory(700),
        runtime=simulation_minutes(INFERENCE.budget),
    params:
        fit=of_fit,
        sizes=sizes(*FINAL_SIZES),
        predicted=of_analysis(lambda analysis: analysis.predicted),
        data=of_analysis(lambda analysis: analysis.about.data),
    script:
        "../scripts/final_asmc.py"


rule check_fit:
    input:
        sources=of_analysis(
            lambda analysis: [path for each in analysis.sources for path in posterior_files(each.folder)]
        ),
        samples=FIT / "posterior.tsv",
        record=FIT / "posterior.json",
    output:
        estimates=FIT / "estimates.tsv",
    log:
        log_file("check_fit/{analysis}"),
    benchmark:
        benchmark_file("check_fit/{analysis}")
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400),
        runtime=minutes(2),
    params:
        periods=of_analysis(lambda analysis: analysis.periods),
        sources=of_analysis(lambda analysis: [source.period() for source in analysis.sources]),
        priors=of_analysis(
            lambda analysis: [(str(source.folder), names) for source, names in analysis.priors]
        ),
        assumed_radius_um=of_analysis(lambda analysis: analysis.assumed_radius_um),
        confidence_level=CONFIG.analyses.confidence_level,
    script:
        "../scripts/check_fit.py"
