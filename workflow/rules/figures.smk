# Draw the colony study.
#
# Needs the fits, and each group's measurements.tsv. Promises FIRST_LOOK_FIGURES in RESULTS/figures/first_look/,
# and STUDY_FIGURES in RESULTS/figures/colonies/{subject}/, for each group of wells, treatment and density.

from cellabc.report.figure_plan import fullest, plan_figures, plan_first_look

SUBJECTS = {f"colonies/{name}": subject for name, subject in plan_figures(STUDY, TRUTHS).items()}
STUDY_FIGURES = [
    RESULTS / f"figures/{name}/{kind}.png" for name, subject in SUBJECTS.items() for kind in subject.figures
]
FIRST_LOOK_FIGURES = [RESULTS / "figures/first_look/posterior.png"] if FIRST_LOOK else []
SUBJECTS |= {"first_look": plan_first_look(analysis, TRUTHS) for analysis in FIRST_LOOK}
FIGURE_LABELS = {
    "posterior": ("Estimates", "Posterior"),
    "posteriors": ("Estimates", "Uniform priors"),
    "posteriors_sequential": ("Estimates", "Sequential priors"),
    "priors": ("Estimates", "Uniform against sequential"),
    "mechanisms": ("Estimates", "Mechanisms"),
    "predictions": ("Checks", "Model against data"),
    "approaches": ("Checks", "Two approaches"),
    "normality": ("Checks", "Normal priors"),
    "measurements": ("Measurements", "Summaries"),
    "snapshots": ("Measurements", "Wells and simulations"),
}


rule simulate_snapshots:
    input:
        measurements=of_group(lambda fits: record_files(fullest(fits).predicted.groups)),
        samples=of_group(lambda fits: fullest(fits).folder / "posterior.tsv"),
        record=of_group(lambda fits: fullest(fits).folder / "posterior.json"),
    output:
        lattices=RESULTS / "colonies/{group}/snapshots.npz",
    log:
        log_file("simulate_snapshots/{group}"),
    benchmark:
        benchmark_file("simulate_snapshots/{group}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400),
        runtime=minutes(2),
    params:
        fit=of_group(lambda fits: fullest(fits).predicted),
    script:
        "../scripts/simulate_snapshots.py"


# A rule's outputs are fixed, so there is one for each set of figures that some subject has.
for kinds, subjects in rows_by(SUBJECTS, lambda name: tuple(SUBJECTS[name].figures)).items():

    rule:
        name:
            "plot_" + "_".join(kinds)
        input:
            results=of_subject(lambda subject: subject.files),
        output:
            **plot_files("{subject}", {kind: FIGURE_LABELS[kind] for kind in kinds}, subject_label),
        log:
            log_file("plot_figures/{subject}"),
        benchmark:
            benchmark_file("plot_figures/{subject}")
        wildcard_constraints:
            subject="|".join(subjects),
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(500),
            runtime=minutes(2),
        params:
            figures=of_subject(lambda subject: subject.figures),
        script:
            "../scripts/plot_figures.py"


rule first_look:
    input:
        FIRST_LOOK_FIGURES
        or [RESULTS / f"figures/tracks/{group}/walk_checks.png" for group in TRACK_GROUPS][:1],
        [RESULTS / "first_look/posteriors.tsv"] if FIRST_LOOK else [],


rule colonies:
    input:
        STUDY_FIGURES,
        STUDY_TABLES,
