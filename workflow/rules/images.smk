# Measure micrographs, a job for each series of them.
#
# Needs PROJECT and SAMPLES. Promises MEASURED, the sheet's rows whether or not they are fitted, and SERIES. For
# each, RESULTS/measurements/{series}/ has colony.json (radius_um), transect.json (counts, isolated), gap.json
# (gap_width_um) or field.json (positions_um), with overlays; see imaging/measured.py.

from cellabc.study.samples import name_samples
from cellabc.study.series import plan_series

MEASURED = name_samples(PROJECT.measured, RESULTS)
SERIES = plan_series((MEASURED | SAMPLES).values())
# With more, the report shows them only on the contact sheets, so that it stays small.
ARE_FEW = sum(len(series.shots) for series in SERIES.values()) <= 150

for kind, blocks in {
    "colony": ("lattice", "barrier"),
    "transect": ("lattice", "barrier"),
    "gap": ("lattice",),
    "field": (),
}.items():

    rule:
        name:
            f"segment_{kind}"
        input:
            images=of_series(kind, lambda series: series.files),
        output:
            **measurement_files(kind, is_reported=ARE_FEW),
        log:
            log_file(f"segment_{kind}/{{series}}"),
        benchmark:
            benchmark_file(f"segment_{kind}/{{series}}")
        priority: IMAGE_PRIORITY
        conda:
            ENVIRONMENT
        resources:
            mem_mb=image_memory(kind),
            runtime=image_minutes(kind),
        params:
            series=of_series(kind, lambda series: series),
            geometry={block: config[block] for block in blocks},
        script:
            "../scripts/segment.py"
