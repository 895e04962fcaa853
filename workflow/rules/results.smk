# Gather the estimates.
#
# Needs the fits. Promises RESULTS/tables/posteriors.tsv, with BRANCH_TABLES as its parts.

from cellabc.study.samples import condition_label

BRANCH_ANALYSES = {"first_look": FIRST_LOOK, "colonies": STUDY}
BRANCHES = {
    "first_look": FIRST_LOOK and FIRST_LOOK[0] not in STUDY,
    "colonies": STUDY,
    "tracks": PROJECT.tracks,
}
BRANCH_TABLES = [RESULTS / branch / "posteriors.tsv" for branch, is_used in BRANCHES.items() if is_used]
FITTED_LABELS = set(map(condition_label, PROJECT.samples))
POSTERIORS = RESULTS / "tables/posteriors.tsv"


rule compare_with_truth:
    input:
        estimates=lambda wildcards: estimates_files(BRANCH_ANALYSES[wildcards.branch]),
    output:
        table=RESULTS / "{branch}/posteriors.tsv",
    log:
        log_file("compare_with_truth/{branch}"),
    wildcard_constraints:
        branch="first_look|colonies",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(300),
        runtime=minutes(2),
    params:
        truths=lambda wildcards: TRUTHS,
    script:
        "../scripts/compare_with_truth.py"


rule merge_posteriors:
    input:
        branches=[path for table in BRANCH_TABLES for path in gathered([table], analysis=table.parent.name)],
    output:
        table=report(
            POSTERIORS,
            caption="../report/posteriors.rst",
            category="Estimates",
            subcategory="Tables",
            labels={"table": "Every estimate (TSV)"},
        ),
    log:
        log_file("merge_posteriors"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(300),
        runtime=minutes(2),
    params:
        failed=[],
        unfitted=[
            {"condition": label, "verdict": f"Not fitted. {obstacle.reason}"}
            for obstacle in PROJECT.obstacles
            for label in dict.fromkeys(map(condition_label, obstacle.rows))
            if label not in FITTED_LABELS
        ],
    script:
        "../scripts/merge_posteriors.py"
