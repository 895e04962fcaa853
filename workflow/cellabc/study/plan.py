"""The analyses that a sample sheet calls for. The Snakefile imports this: keep it light.

A period's own wells are those seen during it. For each group of wells and each period's end T:

uniform     0–T with constant parameters. For a later period also two stages, where the earlier wells
            inform the first (the second approach of Vo et al.).
joint       Both stages at once, from both periods' wells (their first approach). It is the only way
            where a well is seen in both periods, since the other would count that well twice.
sequential  As above, for dividing cells that share all but their division with the arrested cells named.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from math import inf
from typing import Any

from cellabc.assays.bench import PERFECT, Bench
from cellabc.inputs.config import Config
from cellabc.inputs.samples import rows_by
from cellabc.quantities import EARLIER
from cellabc.study.analyses import Analysis, grown_wells
from cellabc.study.choices import model_of
from cellabc.study.samples import NamedSample

Rows = Sequence[NamedSample]


def plan_analyses(samples: Rows, config: Config, example_bench: Mapping[str, Any]) -> list[Analysis]:
    """`example_bench` describes the bench of the synthetic wells only, so that real ones never inherit it."""
    planned = {}
    models = {
        (assay, synthetic): model_of(config, rows, synthetic)
        for (assay, synthetic), rows in rows_by(samples, lambda row: (row.assay, row.synthetic)).items()
    }
    starts = rows_by(
        (row for row in samples if row.time_h == 0 and row.assay == "barrier" and row.batch),
        lambda row: (row.batch, row.cells_seeded, row.synthetic),
    )
    for name, group in rows_by(samples, lambda sample: sample.group).items():
        bench = Bench(**dict(config.bench) | (dict(example_bench) if group[0].synthetic else {}))
        batches = dict.fromkeys(
            (row.batch, row.cells_seeded, row.synthetic) for row in group if row.assay == "barrier"
        )
        shared = [
            row
            for key in batches
            if all(row.group != name for row in starts.get(key, ()))
            for row in starts.get(key, ())
        ]
        model = models[group[0].assay, group[0].synthetic]
        whole = Analysis("uniform", (), group, config, PERFECT if bench.perfect else bench, model)
        whole = replace(whole, shared_starts=() if bench.perfect else shared)
        planned[name] = list(_own_analyses(whole))
    pairs = config.analyses.sequential_priors or {}
    sequential = [
        analysis
        for dividing in planned.values()
        for arrested in planned.values()
        for one, other in [(dividing[0].about, arrested[0].about)]
        if pairs.get(one.treatment) == other.treatment and one.proliferation and not other.proliferation
        if (one.assay, one.cells_seeded) == (other.assay, other.cells_seeded)
        if dividing[0].model == arrested[0].model
        for analysis in _sequential_analyses(dividing, arrested)
    ]
    return [analysis for analyses in planned.values() for analysis in analyses] + sequential


def _own_analyses(whole: Analysis) -> Iterator[Analysis]:
    group, until = whole.samples, whole.config.analyses.fit_until_h or inf
    fitted = [sample for sample in group if 0 < sample.time_h <= until]
    ends, previous = _period_ends(fitted, whole.config.analyses.period_ends_h), None
    for start, end in pairwise([0, *ends]):
        own = grown_wells(sample for sample in fitted if start < sample.time_h <= end)
        analysis = replace(whole, ends_h=(end,), samples=_samples_of(group, own, end))
        if end == ends[-1]:
            later = _samples_of(group, grown_wells(sample for sample in group if sample.time_h > until), inf)
            unseen = [row for row in later if row not in analysis.samples and not 0 < row.time_h <= until]
            analysis = replace(analysis, later_samples=unseen)
        yield analysis
        if previous:
            yield from _two_stage_analyses(group, previous, replace(analysis, later_samples=()))
        previous = analysis


def _period_ends(fitted: Rows, chosen: Sequence[float] | None) -> list[float]:
    """The chosen times at which this group is seen and its last or, failing those, when wells were ended.

    A well that ends while the others seen with it go on has only lost an image.
    """
    last_times = {row.well: row.time_h for row in sorted(fitted, key=lambda row: row.time_h)}
    passed = {row.time_h for row in fitted if row.time_h < last_times[row.well]}
    if seen := {row.time_h for row in fitted} & set(chosen or ()):
        return sorted(seen | {max(last_times.values())})
    return sorted(set(last_times.values()) - passed)


def _samples_of(group: Rows, wells: set[str], end_h: float) -> list[NamedSample]:
    """Every colony seen at 0 h tells of the bench, but a scratch's 0 h row is only that well's start."""
    return [
        row
        for row in group
        if (row.well in wells and row.time_h <= end_h) or (row.time_h == 0 and row.assay == "barrier")
    ]


def _two_stage_analyses(group: Rows, earlier: Analysis, later: Analysis) -> Iterator[Analysis]:
    ends = (*earlier.ends_h, *later.ends_h)
    first_wells, second_wells = grown_wells(earlier.samples), grown_wells(later.samples)
    lender = earlier
    if first_wells & second_wells or not group[0].proliferation:
        samples = _samples_of(group, first_wells | second_wells, ends[-1])
        lender = replace(later, kind="joint", ends_h=ends, samples=samples, lenders=[earlier])
        yield lender
    if not first_wells & second_wells:
        priors = [(earlier, {name + EARLIER: name for name in earlier.free})]
        yield replace(later, ends_h=ends, priors=priors, lenders=[lender])


def _sequential_analyses(dividing: list[Analysis], arrested: list[Analysis]) -> Iterator[Analysis]:
    counterparts = {(analysis.kind, analysis.ends_h): analysis for analysis in arrested}
    made: dict[tuple[float, ...], Analysis] = {}
    for analysis in dividing:
        source = counterparts.get((analysis.kind, analysis.ends_h))
        if source is None or (analysis.priors and analysis.ends_h[:1] not in made):
            continue
        suffixes = (EARLIER, "") if analysis.kind == "joint" else ("",)
        priors = [(made[analysis.ends_h[:1]], names) for _, names in analysis.priors]
        priors.append((source, {name + suffix: name + suffix for suffix in suffixes for name in source.free}))
        made[analysis.ends_h] = replace(
            analysis, kind="sequential", priors=priors, lenders=[analysis, source]
        )
        yield made[analysis.ends_h]
