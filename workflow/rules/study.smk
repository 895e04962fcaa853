# Plan the colony study, and render the images of its synthetic wells.
#
# Needs PROJECT. Promises SAMPLES and ANALYSES by name, with STUDY and FIRST_LOOK as lists of analyses.

from dataclasses import replace

from cellabc.imaging.sources import offset_um
from cellabc.inputs.samples import rows_by
from cellabc.models.lattice import LatticeModel
from cellabc.study.analyses import chain_costs
from cellabc.study.plan import plan_analyses
from cellabc.study.samples import condition_label, name_samples
from cellabc.validation.example import Example

EXAMPLE = Example(CONFIG.example) if CONFIG.example else None
EXAMPLE_BENCH = EXAMPLE.values["bench"] if EXAMPLE else {}
SAMPLES = name_samples(PROJECT.samples, RESULTS)
STUDY = plan_analyses(list(SAMPLES.values()), CONFIG, EXAMPLE_BENCH)
HAS_EXAMPLE = any(sample.synthetic for sample in SAMPLES.values())

# The first look is the paper's test point or, at a lab's own wells, their first analysis.
FIRST_LOOK = STUDY[:1]
if EXAMPLE and (HAS_EXAMPLE or not PROJECT.measured):
    test_point = name_samples(EXAMPLE.first_look_rows(), RESULTS)
    whole_day = CONFIG.model_copy(update={"analyses": type(CONFIG.analyses)()})
    FIRST_LOOK = [
        replace(analysis, kind="first_look")
        for analysis in plan_analyses(list(test_point.values()), whole_day, EXAMPLE_BENCH)
    ]
    SAMPLES |= test_point
# The `validation` target fits the first look again, by the paper's method.
AS_IN_PAPER = CONFIG.model_copy(update={"inference": CONFIG.inference.model_copy(update={"method": "paper"})})
VALIDATED = [
    replace(analysis, kind="validation", config=AS_IN_PAPER, model=LatticeModel(CONFIG.scale))
    for analysis in FIRST_LOOK
]
ANALYSES = {analysis.name: analysis for analysis in FIRST_LOOK + STUDY + VALIDATED}
# Long fits and those that others wait for go first, so that no core idles at the end.
PRIORITIES = {name: rank for rank, name in enumerate(sorted(ANALYSES, key=chain_costs(STUDY).__getitem__))}

SYNTHETIC_GROUPS = rows_by((row for row in SAMPLES.values() if row.synthetic), condition_label)
try:
    TRUTHS = {
        label: EXAMPLE.periods(first.condition, first.cells_seeded, first.proliferation)
        for label, (first, *_) in SYNTHETIC_GROUPS.items()
    }
except InputError as error:
    raise WorkflowError(str(error)) from None

for label, samples in SYNTHETIC_GROUPS.items():
    group = samples[0].group

    rule:
        name:
            f"render_example_{group}".replace("-", "_")
        output:
            images=sorted(path for sample in samples for path in sample.rendered.values()),
        log:
            log_file(f"render_example/{group}"),
        benchmark:
            benchmark_file(f"render_example/{group}")
        priority: IMAGE_PRIORITY
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(600),
            runtime=minutes(2),
        params:
            wells=lambda wildcards, samples=samples: {
                well: [
                    {"time_h": row.time_h, "rendered": row.rendered, "offset_um": offset_um(dict(row))}
                    for row in sorted(rows, key=lambda row: row.time_h)
                ]
                for well, rows in sorted(rows_by(samples, lambda row: row.well).items())
            },
            cells_seeded=samples[0].cells_seeded,
            periods=TRUTHS[label],
            seed=EXAMPLE.values["seed"],
            geometry={block: config[block] for block in ("lattice", "barrier")},
        script:
            "../scripts/render_example.py"
