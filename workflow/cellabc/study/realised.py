"""What a fit says that means the same under any model: how fast the cells grew, and what moved the front.

Wells are simulated at some of the posterior's draws, with and without net growth. A regression on those
carries the result to every draw, and leaves out the chance of any one simulation.
"""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cellabc.assays.barrier import BarrierAssay
from cellabc.assays.design import Assay, Cohort, Design
from cellabc.assays.on_sheet import SheetBarrier
from cellabc.assays.scratch import ScratchAssay
from cellabc.inference.arrays import Floats, spread
from cellabc.inference.experiment import Setup
from cellabc.inference.method import Fitted
from cellabc.inference.posterior import Posterior
from cellabc.inference.problem import Problem
from cellabc.inference.regression import stepwise_bic
from cellabc.inputs.profiles import Profile
from cellabc.models.density import Front, mean_profile, monolayer_density
from cellabc.models.lattice import LatticeModel
from cellabc.quantities import COUNTED, DIVISION_SHARE, GROWTH_RATE, LEAST_ADVANCE_UM
from cellabc.study.model_errors import apply_model_errors, draw_model_errors

# A tenth of the posterior's draws are simulated, within these limits.
MIN_DRAWS, MAX_DRAWS = 100, 200
MAX_STARTS, CURVE_POINTS = 12, 13
# A scratch on the lattice has few cells in a strip, so its front is traced in the mean of several.
SCRATCH_REPEATS = 4


class Outcome(NamedTuple):
    """Of one period: each is a number for a simulated well, or an array over the posterior's draws.

    static_advance_um: the front's advance if no cell divides and none is lost.
    division_fraction: of the attempts to divide, those that crowding lets through.
    """

    log_growth: Any
    advance_um: Any
    static_advance_um: Any
    division_fraction: Any
    max_density: Any


def with_realised(posterior: Posterior, fitted: Fitted, design: Design, problem: Problem) -> Posterior:
    """With columns for the realised quantities, and under `periods` what was seen in each."""
    if isinstance(design.model, LatticeModel):
        return replace(posterior, info=posterior.info | {"model": design.model.name})
    model: Any = design.model
    samples = apply_model_errors(posterior.samples, problem.experiment.unknowns)
    unknowns, periods = dict(posterior.info["unknowns"]), {}
    motility_sd = next(parameter.model_sd for parameter in model.parameters if parameter.name == "D")
    # Of cohorts that share their unknowns, the first is the one that is reported.
    for cohort in {each.suffix: each for each in reversed(design.cohorts)}.values():
        for stage, (start_h, end_h) in enumerate(zip([0, *design.ends_h], design.ends_h, strict=False)):
            names = {each.name: design.name_of(each, cohort, stage) for each in model.parameters}
            starts = _select_starts(problem, cohort, start_h)
            outcome = _predict_outcomes(
                partial(_simulate_period, design, cohort, stage), starts, fitted, problem, names["lambda"]
            )
            # Without growth a front advances as the root of D, whose error in the model it therefore shares.
            factors = draw_model_errors(names["D"], motility_sd / 2, len(samples))
            gained_um = outcome.advance_um - outcome.static_advance_um * factors
            derived = {GROWTH_RATE: outcome.log_growth / (end_h - start_h)}
            # A population that shrinks owes no part of its advance to growth.
            if np.median(outcome.log_growth) > 0:
                derived[DIVISION_SHARE] = gained_um / np.maximum(outcome.advance_um, LEAST_ADVANCE_UM)
            for parameter, draws in derived.items() if cohort.choices.get("lambda") != 0 else ():
                name = design.name_of(parameter, cohort, stage)
                samples[name], unknowns[name] = np.clip(draws, *parameter.limits), asdict(parameter)
            values = {name: samples.get(names[name], cohort.choices.get(name)) for name in names}
            state = next(iter(starts.values())).start({}, problem.rng())
            densities = np.linspace(0, outcome.max_density.mean(), CURVE_POINTS)
            curve = [np.quantile(model.diffusivity(values, at, state), [0.05, 0.5, 0.95]) for at in densities]
            periods[names["lambda"].removeprefix("lambda")] = {
                "is_counted": _is_counted(cohort, start_h),
                "room": float(outcome.division_fraction.mean()),
                "advance_um": float(outcome.advance_um.mean()),
                "site_um": getattr(state, "spacing_um", None),
                "motility": np.column_stack([densities, curve]).tolist(),
            }
    errors = posterior.info["mcse_sds"]
    errors = errors + [float(np.sqrt(np.mean(np.square(errors)) + 1 / _count_draws(len(samples))))] * (
        samples.shape[1] - len(errors)
    )
    info = {"model": model.name, "unknowns": unknowns, "periods": periods, "mcse_sds": errors}
    return replace(posterior, samples=samples, info=posterior.info | info)


def _count_draws(particle_count: int) -> int:
    return int(np.clip(particle_count // 10, MIN_DRAWS, MAX_DRAWS))


def _is_counted(cohort: Cohort, start_h: float) -> bool:
    return any(
        summary.kind in COUNTED and is_seen
        for well in cohort.wells
        for time, seen in well.seen.items()
        if time > start_h
        for summary, is_seen in zip(well.assay.summaries(time, cohort.bench), seen, strict=True)
    )


def _select_starts(problem: Problem, cohort: Cohort, start_h: float) -> dict[Setup, Assay]:
    """Return some of the cohort's setups that were seen after `start_h`, spread evenly over them."""
    experiment = problem.experiment
    assays = {well.name: well.assay for well in cohort.wells if max(well.seen) > start_h}
    starts = list({well.setup: assays[well.name] for well in experiment.wells if well.name in assays}.items())
    indices = np.linspace(0, len(starts) - 1, min(len(starts), MAX_STARTS)).round().astype(int)
    return dict(starts[index] for index in indices)


def _predict_outcomes(
    simulate: Any, starts: Mapping[Setup, Assay], fitted: Fitted, problem: Problem, key: str
) -> Outcome:
    """Return the mean over `starts` at each draw, from simulations at some of the draws.

    `key` tells the period's seeds and checkpoints from those of the fit's others.
    """
    samples, experiment = fitted.posterior.samples, problem.experiment
    # The condition's own rates, with the mean of the errors that the fit found in the wells' starts.
    input_draws: dict[str, list[Floats]] = {}
    for setup in starts:
        for well in experiment.setups[setup]:
            for name, draws in zip(setup.inputs, fitted.inputs[well].T, strict=True):
                input_draws.setdefault(name, []).append(draws)
    inputs = {
        name: samples[name].to_numpy() if name in samples else np.mean(input_draws[name], axis=0)
        for name in input_draws
    }
    terms, linear_count = _build_terms(inputs, list(starts), fitted)
    values, linear = np.column_stack(list(inputs.values())), terms[:, :linear_count]
    # The farthest draws are among those simulated, so that the regression need not reach beyond them.
    extremes = np.union1d(linear.argmin(axis=0), linear.argmax(axis=0))
    order = problem.rng("realised", key).permutation(len(values))
    rows = np.array(
        list(dict.fromkeys([*extremes, *order]))[: max(_count_draws(len(values)), 3 * linear_count)]
    )

    def simulate_batch(assay: Assay, batch: Floats, rng: np.random.Generator) -> Floats:
        return np.array([simulate(assay, dict(zip(inputs, row, strict=True)), rng) for row in batch.tolist()])

    parts = [rows[index :: len(starts)] for index in range(len(starts))]
    outcomes = [
        problem.run(partial(simulate_batch, assay), values[part], "realised", key, setup.name)[
            :, len(inputs) :
        ]
        for (setup, assay), part in zip(starts.items(), parts, strict=True)
    ]
    centred_terms, centred_outcomes = (
        np.vstack([array - array.mean(axis=0) for array in arrays])
        for arrays in ([terms[part] for part in parts], outcomes)
    )
    slopes = stepwise_bic(centred_terms, centred_outcomes, linear_count)
    intercepts = [
        (simulated - terms[part] @ slopes).mean(axis=0)
        for part, simulated in zip(parts, outcomes, strict=True)
    ]
    return Outcome(*(np.mean(intercepts, axis=0) + terms @ slopes).T)


def _build_terms(inputs: Mapping[str, Floats], setups: list[Setup], fitted: Fitted) -> tuple[Floats, int]:
    """Return the regression's terms at each draw, and how many come before the products of inputs.

    The posterior is a thin, curved ridge, across which no polynomial of low degree in the inputs follows the
    growth. The emulator's summaries do, so they are terms too.
    """
    setup = max(setups, key=lambda setup: (len(setup.inputs), setup.summaries[-1].time_h))
    region, surface, _ = fitted.emulators[setup.name]
    scaled = setup.scale.transform(np.column_stack([inputs[name] for name in setup.inputs]))
    points = region.project(scaled)[0]
    standard = (scaled - scaled.mean(axis=0)) / spread(scaled)
    one, other = np.triu_indices(standard.shape[1])
    linear = np.hstack([standard, surface(points).T])
    return np.hstack([linear, standard[:, one] * standard[:, other]]), linear.shape[1]


def _simulate_period(
    design: Design,
    cohort: Cohort,
    stage: int,
    assay: Assay,
    inputs: Mapping[str, float],
    rng: np.random.Generator,
) -> Outcome:
    times = [0, *[0, *design.ends_h][stage : stage + 2]]
    repeats = SCRATCH_REPEATS if isinstance(assay, ScratchAssay) else 1

    def simulate_mean(static_from_h: float) -> tuple[list[Profile], Floats]:
        profiles, tallies = [], []
        for _ in range(repeats):
            for state in design.states(cohort, assay, inputs, times, rng, static_from_h):
                profiles.append(state.profile())
                tallies.append(tuple(vars(state.tally).values()))
        means = [mean_profile(profiles[index :: len(times)]) for index in range(len(times))]
        return means, np.subtract(tallies[2 :: len(times)], tallies[1 :: len(times)]).mean(axis=0)

    (full, (growth, attempts, divisions)), (static, _) = map(simulate_mean, (np.inf, times[1]))
    front = Front.of(full[0], isinstance(assay, BarrierAssay | SheetBarrier))
    advance_um, static_um = (
        front.covered_um(after) - front.covered_um(before) for _, before, after in (full, static)
    )
    max_density = max(front.monolayer_per_mm2, monolayer_density(full[-1]))
    return Outcome(growth, advance_um, static_um, divisions / attempts if attempts else 1, max_density)
