# Test the track methods on walks with known parameters.
#
# Needs tracks.smk. Promises the studies of Jones et al. in RESULTS/tracks/studies/, and TRACK_CALIBRATION.

TRACK_CALIBRATION = [
    RESULTS / f"calibration/tracks_{method}.tsv" for method in WALK_METHODS if WOUNDED_GROUPS
]


rule study_walks:
    input:
        truth=WALK["example"] or [],
    output:
        **{
            name: report(
                RESULTS / f"tracks/studies/{name}.tsv", caption=f"../report/{caption}.rst", category="Tracks"
            )
            for name, caption in {
                "reference_walks": "walk_references",
                "distance_shares": "walk_distances",
                "reference_posteriors": "walk_posteriors",
            }.items()
        },
        pictures=RESULTS / "tracks/studies/pictures.json",
    log:
        log_file("study_walks"),
    benchmark:
        benchmark_file("study_walks")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(500),
        runtime=minutes(10),
    params:
        abc=WALK["abc"],
        seed=config["seed"],
    script:
        "../scripts/study_walks.py"


rule plot_walk_studies:
    input:
        pictures=RESULTS / "tracks/studies/pictures.json",
    output:
        **track_figures(
            "tracks/{}", "walk_references", "walk_atlas", "walk_distances", "walk_posteriors", "walk_ridge"
        ),
    log:
        log_file("plot_walk_studies"),
    benchmark:
        benchmark_file("plot_walk_studies")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(500),
        runtime=minutes(1),
    script:
        "../scripts/plot_walk_studies.py"


rule calibrate_walk:
    output:
        rows=temp(RESULTS / "tracks/calibration/{method}/{scatteritem}.tsv"),
    log:
        log_file("calibrate_walk/{method}_{scatteritem}"),
    benchmark:
        benchmark_file("calibrate_walk/{method}_{scatteritem}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400),
        runtime=minutes(10 * WALK["turns_per_frame"] ** 3),
    params:
        walk=WALK_FIT,
        experiments=WALK["calibration_experiments"],
        seed=config["seed"],
    script:
        "../scripts/calibrate_walk.py"


rule gather_walk_calibration:
    input:
        parts=gather.simulations(str(RESULTS / "tracks/calibration/{{method}}/{scatteritem}.tsv")),
    output:
        rows=RESULTS / "calibration/tracks_{method}.tsv",
    log:
        log_file("gather_walk_calibration/{method}"),
    benchmark:
        benchmark_file("gather_walk_calibration/{method}")
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(200),
        runtime=minutes(1),
    script:
        "../scripts/gather_walk_calibration.py"
