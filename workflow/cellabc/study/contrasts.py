"""Does a treatment, a density or a period change a fitted quantity, and by how much?"""

from collections.abc import Iterator, Sequence

import numpy as np

from cellabc.inference.posterior import Posterior
from cellabc.inference.verdict import NO_RESULT, Doubt
from cellabc.inputs.config import PrimaryEndpoint
from cellabc.quantities import DIVISION_SHARE, GROWTH_RATE, REFERENCE
from cellabc.statistics.comparisons import Design, classify_design, compare_draws
from cellabc.statistics.contrasts import Comparison, Contrast, ContrastStatus, DiagnosticFlag, Side
from cellabc.study.checks import fit_doubts
from cellabc.study.contrast_plan import PlannedContrast
from cellabc.study.endpoints import select_fitted_endpoints
from cellabc.study.fitted import load_posterior, parameters_of, unknowns_of, verdicts_of
from cellabc.study.model_errors import CANCELLING_PARAMETERS, remove_model_errors
from cellabc.study.periods import Period

DRAW_COUNT = 20_000
# From the furthest that an interval generalises to the least.
REPLICATE_KINDS = ["batches", "wells", "one well"]


def compare_fits(plans: Sequence[PlannedContrast], primary: PrimaryEndpoint) -> list[Contrast]:
    """Contrast the parameters that each plan's sides share, the endpoints first."""
    names = {name for plan in plans for side in (plan.tested, plan.reference) for name in parameters_of(side)}
    endpoints = select_fitted_endpoints(names, primary)
    contrasts = [contrast for plan in plans for contrast in _compare_sides(plan, endpoints)]
    return sorted(contrasts, key=lambda contrast: [*endpoints, ""].index(contrast.endpoint))


def cancel_model_errors(posterior: Posterior) -> Posterior:
    """Return `posterior` without the model's errors that both sides of a contrast have."""
    unknowns = unknowns_of(posterior).items()
    cancelling = {name: parameter for name, parameter in unknowns if parameter.name in CANCELLING_PARAMETERS}
    return remove_model_errors(posterior, cancelling)


def _compare_sides(plan: PlannedContrast, endpoints: Sequence[str]) -> Iterator[Contrast]:
    sides = tested, reference = plan.tested, plan.reference
    directories = [plan.together or side.folder for side in sides]
    posteriors = list(map(load_posterior, directories))
    # The model's error in D changes with the cells' density.
    if plan.kind != "density":
        posteriors = list(map(cancel_model_errors, posteriors))
    # Two sides of one posterior keep their rows together, which the same seed does.
    draws = [
        posterior.resample(DRAW_COUNT, directories.index(directory))
        for posterior, directory in zip(posteriors, directories, strict=True)
    ]
    replicates = max((posterior.info["replicates"] for posterior in posteriors), key=REPLICATE_KINDS.index)
    shared_flags = [
        _convert_doubt(doubt, "") for doubt in (fit_doubts(posteriors[0]) if plan.together else ())
    ]
    if replicates == "one well":
        shared_flags.append(DiagnosticFlag("one_well", ContrastStatus.ONE_WELL))
    design = classify_design(*plan.batches) if plan.batches else None
    if design == Design.CONFOUNDED:
        shared_flags.append(DiagnosticFlag("confounded", ContrastStatus.CONFOUNDED))
    # A joint fit counts the batches of both sides, of which one may have a single plate.
    if design in (Design.CONFOUNDED, Design.ONE_SHARED_BLOCK) and replicates == "batches":
        replicates = "wells"
    parameters, reference_parameters = map(parameters_of, sides)
    for name, parameter in (parameters | reference_parameters).items():
        # Where cells may divide, only a lack of net growth leaves a side without a share.
        required = GROWTH_RATE.name if name == DIVISION_SHARE.name else name
        if required not in parameters or required not in reference_parameters:
            continue
        tested_count, reference_count = (side.about.wells for side in sides)
        contrast = Contrast(
            plan.kind,
            name,
            parameter.unit,
            Side(tested.about.condition, tested.label),
            Side(reference.about.condition, reference.label),
            Comparison(tested_count=tested_count, reference_count=reference_count),
            replicates,
            any(side.about.data == "synthetic" for side in sides),
            name if plan.is_endpoint and name in endpoints else "",
        )
        columns = name + tested.suffix, name + reference.suffix + REFERENCE * bool(plan.together)
        if absences := tuple(
            DiagnosticFlag("no_growth", ContrastStatus.NO_RESULT, side.about.condition)
            for side, side_draws, column in zip(sides, draws, columns, strict=True)
            if column not in side_draws or name not in parameters_of(side)
        ):
            yield contrast._replace(flags=(*absences, *_list_flags(sides, GROWTH_RATE.symbol)))
            continue
        tested_draws, reference_draws = (draws[n][columns[n]].to_numpy() for n in (0, 1))
        comparison, ratio = compare_draws(tested_draws, reference_draws, is_log=not parameter.vague_sd)
        is_independent = directories[0] != directories[1]
        reference_values = np.log(reference_draws) if comparison.is_log else reference_draws
        flags = shared_flags + _list_flags(sides, parameter.symbol)
        if has_result := all(flag.status != ContrastStatus.NO_RESULT for flag in flags):
            fraction = reference_values.var() / comparison.effect.se**2 if comparison.effect.se else 0
            comparison = comparison._replace(reference_fraction=min(fraction, 1) * is_independent)
        yield contrast._replace(
            comparison=(comparison if has_result else Comparison())._replace(
                tested_count=tested_count, reference_count=reference_count
            ),
            flags=tuple(dict.fromkeys(flags)),
            # Nothing is a multiple of what may be 0 or less.
            has_ratio=not (parameter.vague_sd and np.quantile(reference_draws, 0.025) <= 0),
            posterior_ratio=ratio if has_result else None,
        )


def _list_flags(sides: Sequence[Period], symbol: str) -> list[DiagnosticFlag]:
    return [
        _convert_doubt(doubt, side.about.condition) for side in sides for doubt in verdicts_of(side)[symbol]
    ]


def _convert_doubt(doubt: Doubt, condition: str) -> DiagnosticFlag:
    status = ContrastStatus.NO_RESULT if doubt.status in NO_RESULT else ContrastStatus.DOUBTFUL
    return DiagnosticFlag(doubt.status.value, status, condition)
