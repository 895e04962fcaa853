# Measure cell tracks, compare their animals, and fit the walk of Jones et al.
#
# Needs PROJECT.tracks and config["walk"]. Promises TRACK_TARGETS, the `tracks` target, RESULTS/tables/tracks.tsv,
# and in RESULTS/tracks/: posteriors.tsv, contrasts.json, the TRACK_TABLES and samples/{group}/.


include: "track_common.smk"


TRACK_TABLES = ("animals", "cells", "curves", "min_steps", "directions")
SUMMARY_TABLES = ("animals", "cells", "curves", "min_steps")
TRACK_TARGETS = [
    *([RESULTS / "tracks/posteriors.tsv", RESULTS / "tracks/contrasts.json"] if TRACK_GROUPS else []),
    *(RESULTS / f"figures/tracks/track_quality_{page}.png" for page in QUALITY_PAGES),
    *(RESULTS / f"figures/tracks/track_animals_{page}.png" for page in ANIMAL_PAGES),
    *(RESULTS / f"figures/tracks/walk_trends_{page}.png" for page in TREND_PAGES),
    *(RESULTS / f"figures/tracks/{group}/track_overview.png" for group in TRACK_GROUPS),
    *(RESULTS / f"figures/tracks/{group}/walk_checks.png" for group in FITTED_GROUPS),
    *([RESULTS / "figures/tracks/walk_references.png"] if TRACK_GROUPS and WALK["example"] else []),
]


rule tracks:
    input:
        TRACK_TARGETS,
    localrule: True


rule render_tracks:
    input:
        truth=WALK["example"] or [],
    output:
        films=[track_source(one) for one in EXAMPLE_FILMS],
    log:
        log_file("render_tracks"),
    benchmark:
        benchmark_file("render_tracks")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(300),
        runtime=minutes(1),
    params:
        rows=lambda _: [
            one.model_dump(include={"file", "cell_type", "frame_interval_s", "start_h", "wound"})
            for one in EXAMPLE_FILMS
        ],
        seed=config["seed"],
    script:
        "../scripts/render_tracks.py"


rule summarise_tracks:
    input:
        tracks=lambda wildcards: list(dict.fromkeys(map(file_of_table, track_sources(wildcards)))),
    output:
        **{name: track_summary("{group}", f"{name}.tsv") for name in SUMMARY_TABLES},
        pairs=track_summary("{group}", "pairs.npz"),
        films=track_summary("{group}", "films.json"),
    log:
        log_file("summarise_tracks/{group}"),
    benchmark:
        benchmark_file("summarise_tracks/{group}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=track_memory,
        runtime=minutes(10),
    params:
        group=track_group,
        sets=lambda wildcards: TRACK_SETS[track_group(wildcards)],
        paths=track_sources,
        min_pairs=CONFIG.walk.min_pairs,
        remove_drift=CONFIG.walk.remove_drift,
    script:
        "../scripts/summarise_tracks.py"


rule compare_animals:
    input:
        summaries=[
            path
            for name, group in TRACK_GROUPS.items()
            for path in gathered([track_summary(name, "films.json")], condition=group.label)
        ],
        tables=gathered(
            track_summary(group, f"{name}.tsv") for group in TRACK_GROUPS for name in SUMMARY_TABLES
        ),
    output:
        **table_files({"tracks": ("Tracks", "Groups and films")}),
        **{name: RESULTS / f"tracks/{name}.tsv" for name in TRACK_TABLES},
        quality=report(
            RESULTS / "tracks/quality.tsv", caption="../report/track_quality.rst", category="Tracks"
        ),
        contrasts=RESULTS / "tracks/contrasts.json",
    log:
        log_file("compare_animals"),
    benchmark:
        benchmark_file("compare_animals")
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400 + 5 * len(TRACK_FILMS)),
        runtime=minutes(5),
    params:
        groups=lambda _: list(TRACK_SETS),
        control=lambda _: PROJECT.track_control,
        confidence_level=CONFIG.analyses.confidence_level,
        is_registered=CONFIG.walk.registered,
        min_pairs=CONFIG.walk.min_pairs,
        remove_drift=CONFIG.walk.remove_drift,
        failed=[],
    script:
        "../scripts/compare_animals.py"


rule fit_walks:
    input:
        pairs=track_summary("{group}", "pairs.npz"),
    output:
        table=RESULTS / "tracks/fits/{group}.tsv",
        fits=RESULTS / "tracks/fits/{group}.json",
        samples=directory(RESULTS / "tracks/samples/{group}"),
    log:
        log_file("fit_walks/{group}"),
    benchmark:
        benchmark_file("fit_walks/{group}")
    conda:
        ENVIRONMENT
    # Threads pay only where a simulation is long.
    threads: lambda wildcards: 8 if track_megabytes(wildcards) > 2 or WALK["turns_per_frame"] > 1 else 1
    resources:
        mem_mb=track_memory,
        runtime=minutes(15 * WALK["turns_per_frame"] ** 2),
    params:
        walk=WALK_FIT,
        windows=lambda wildcards: track_group(wildcards).windows,
        methods=WALK_METHODS,
        seed=config["seed"],
    script:
        "../scripts/fit_walks.py"


rule tabulate_walks:
    input:
        # In one list, so that the estimates by moments stand if every fit fails.
        estimates=[
            *gathered([RESULTS / "tables/tracks.tsv"]),
            *(
                gathered([RESULTS / f"tracks/fits/{name}.tsv"], condition=TRACK_GROUPS[name].label)
                for name in FITTED_GROUPS
            ),
        ],
        pairs=gathered(track_summary(name, "pairs.npz") for name in TRACK_GROUPS),
        truth=WALK["example"] if EXAMPLE_FILMS else [],
    output:
        posteriors=report(
            RESULTS / "tracks/posteriors.tsv", caption="../report/walk_table.rst", category="Tracks"
        ),
    log:
        log_file("tabulate_walks"),
    benchmark:
        benchmark_file("tabulate_walks")
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(300),
        runtime=minutes(1),
    params:
        groups=lambda _: list(TRACK_SETS),
        examples=[group.name for group, sets in TRACK_SETS.items() if all(one.synthetic for one in sets)],
    script:
        "../scripts/tabulate_walks.py"


rule plot_track_quality:
    input:
        lambda wildcards: [
            track_summary(group.name, "films.json") for group in dict(QUALITY_PAGES[wildcards.page])
        ],
    output:
        **figure_files("tracks/track_quality_{page}", "track_quality.rst", "Tracks"),
    log:
        log_file("plot_track_quality/{page}"),
    benchmark:
        benchmark_file("plot_track_quality/{page}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400),
        runtime=minutes(1),
    params:
        films=lambda wildcards: QUALITY_PAGES[wildcards.page],
        remove_drift=CONFIG.walk.remove_drift,
    script:
        "../scripts/plot_track_quality.py"


rule plot_track_overview:
    input:
        films=track_summary("{group}", "films.json"),
        curves=track_summary("{group}", "curves.tsv"),
        min_steps=track_summary("{group}", "min_steps.tsv"),
    output:
        **figure_files("tracks/{group}/track_overview", "track_overview.rst", "Tracks"),
    log:
        log_file("plot_track_overview/{group}"),
    benchmark:
        benchmark_file("plot_track_overview/{group}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400),
        runtime=minutes(1),
    params:
        group=track_group,
    script:
        "../scripts/plot_track_overview.py"


rule plot_track_animals:
    input:
        groups=RESULTS / "tables/tracks.tsv",
        animals=RESULTS / "tracks/animals.tsv",
    output:
        **figure_files("tracks/track_animals_{page}", "track_animals.rst", "Tracks"),
    log:
        log_file("plot_track_animals/{page}"),
    benchmark:
        benchmark_file("plot_track_animals/{page}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400),
        runtime=minutes(1),
    params:
        groups=page_labels(ANIMAL_PAGES),
        confidence_level=CONFIG.analyses.confidence_level,
    script:
        "../scripts/plot_track_animals.py"


rule plot_walk_fits:
    input:
        fits=RESULTS / "tracks/fits/{group}.json",
    output:
        **track_figures("tracks/{{group}}/{}", "walk_checks", "walk_matrices"),
    log:
        log_file("plot_walk_fits/{group}"),
    benchmark:
        benchmark_file("plot_walk_fits/{group}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400),
        runtime=minutes(2),
    params:
        label=lambda wildcards: track_group(wildcards).label,
        synthetic=lambda wildcards: track_group(wildcards).synthetic,
    script:
        "../scripts/plot_walk_fits.py"


rule plot_walk_trends:
    input:
        posteriors=RESULTS / "tracks/posteriors.tsv",
    output:
        **figure_files("tracks/walk_trends_{page}", "walk_trends.rst", "Tracks"),
    log:
        log_file("plot_walk_trends/{page}"),
    benchmark:
        benchmark_file("plot_walk_trends/{page}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(400),
        runtime=minutes(1),
    params:
        groups=page_labels(TREND_PAGES),
    script:
        "../scripts/plot_walk_trends.py"
