"""Which periods are set against which. The Snakefile imports this: keep it light.

Sequential fits assume that treatments share D and q, so they contrast only periods.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cellabc.assays.records import Fit
from cellabc.files import seed_from, slug
from cellabc.inputs.batches import rows_by
from cellabc.quantities import EARLIER, REFERENCE
from cellabc.study.analyses import Analysis, by_group, periods_of, with_uniform_priors
from cellabc.study.controls import select_controls
from cellabc.study.periods import Period, main_periods
from cellabc.study.readout_plan import build_labels


class PlannedContrast(NamedTuple):
    """`together` is the directory of a fit of both sides, if their batches call for one.

    Two conditions are an endpoint over the longest period that they share, and exploratory over the others.
    `batches` are those of each side's wells after 0 h, if the sides are two conditions.
    """

    kind: str
    tested: Period
    reference: Period
    together: str | None = None
    is_endpoint: bool = True
    batches: tuple[tuple[str, ...], ...] = ()


class JointFit(NamedTuple):
    fit: Fit
    lenders: Sequence[Analysis]


def plan_contrasts(
    study: Sequence[Analysis], control: str | None
) -> tuple[list[PlannedContrast], dict[str, JointFit]]:
    """The contrasts, and the fits of two conditions that they need, by folder."""
    groups = by_group(with_uniform_priors(study)).values()
    periods = [period for analyses in groups for period in main_periods(periods_of(analyses))]
    by_folder, contrasts, fits = {str(analysis.folder): analysis for analysis in study}, [], {}
    controls = select_controls((build_labels(analysis.samples[0]) for analysis in study), control)
    for kind, pairs in {
        "treatment": _pair_treatments(periods, controls),
        "density": _densities(periods),
    }.items():
        distinct = [pair for pair in pairs if pair[0] is not pair[1]]
        longest = {
            (tested.about.condition, reference.about.condition): tested
            for tested, reference in sorted(distinct, key=lambda pair: (pair[0].end_h, -pair[0].start_h))
        }
        for tested, reference in distinct:
            one, other, folder = by_folder[tested.folder], by_folder[reference.folder], None
            if _has_batch_effects(one, other):
                folder = str(Path(one.config.results) / "contrasts" / slug(one.name, other.name))
                both = [*one.groups([other]), *other.groups([one], REFERENCE)]
                fits[folder] = JointFit(
                    one.fit._replace(seed=seed_from(one.fit.seed, other.name), groups=both), [one, other]
                )
            is_endpoint = tested is longest[tested.about.condition, reference.about.condition]
            batches = tuple(map(_list_batches, (one, other)))
            contrasts.append(PlannedContrast(kind, tested, reference, folder, is_endpoint, batches))
    stages = {"period": [fit for analyses in groups for fit in _two_stages(analyses)]}
    # The paper's normal priors take the two stages as independent, which would overstate their contrast.
    stages["pooled period"] = [
        fit
        for fit in study
        if fit.kind == "sequential" and len(fit.ends_h) == 2 and fit.fit.method == "emulator"
    ]
    return contrasts + [
        PlannedContrast(kind, fit.period(), fit.period(EARLIER), is_endpoint=kind == "period")
        for kind in stages
        for fit in stages[kind]
    ], fits


def _list_batches(analysis: Analysis) -> tuple[str, ...]:
    return tuple(sorted({sample.batch or "" for sample in analysis.samples if sample.time_h > 0}))


def _has_batch_effects(one: Analysis, other: Analysis) -> bool:
    """Only in one fit of both sides does a batch that they share cancel, and one that they do not count."""
    is_named = any(sample.batch for side in (one, other) for sample in side.samples)
    return is_named and one.fit.method == "emulator" and not (one.bench.perfect or other.bench.perfect)


def _pair_treatments(
    periods: Sequence[Period], controls: Mapping[str, str]
) -> Iterator[tuple[Period, Period]]:
    by_side = {(period.about.condition, period.label): period for period in periods}
    for period in periods:
        if reference := by_side.get((controls.get(period.about.condition, ""), period.label)):
            yield period, reference


def _densities(periods: Sequence[Period]) -> Iterator[tuple[Period, Period]]:
    seeded = (period for period in periods if period.about.cells_seeded)
    for alike in rows_by(
        seeded, lambda period: (period.about.assay, period.about.treatment, period.label)
    ).values():
        lowest, *others = sorted(alike, key=lambda period: period.about.cells_seeded or 0)
        yield from ((period, lowest) for period in others)


def _two_stages(analyses: Sequence[Analysis]) -> list[Analysis]:
    """Periods share wells or a prior, so both come from one posterior: the joint one, if there is one."""
    two_stages = sorted(
        (fit for fit in analyses if len(fit.ends_h) == 2), key=lambda fit: fit.kind == "joint"
    )
    return list({fit.ends_h: fit for fit in two_stages}.values())
