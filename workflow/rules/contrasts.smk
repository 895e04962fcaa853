# Gather the contrasts, and give each its role and verdict.
#
# Needs each branch's part, as `report.contrast_parts.save_part` writes it. Promises CONTRASTS_TABLE.

CONTRAST_BRANCHES = {
    "readouts": MEASURED,
    "colonies": STUDY,
    "tracks": TRACK_GROUPS,
}
CONTRAST_PARTS = [RESULTS / name / "contrasts.json" for name, is_used in CONTRAST_BRANCHES.items() if is_used]
CONTRASTS_TABLE = RESULTS / "tables/contrasts.tsv"


rule merge_contrasts:
    input:
        parts=[path for part in CONTRAST_PARTS for path in gathered([part], analysis=part.parent.name)],
    output:
        **table_files({"contrasts": ("Estimates", "Contrasts")}),
    log:
        log_file("merge_contrasts"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(300),
        runtime=minutes(2),
    params:
        analyses=lambda wildcards: CONFIG.analyses,
        failed=[],
    script:
        "../scripts/merge_contrasts.py"
