"""A fit of colonies or scratches, with its measurements read, as a problem for the inference engine."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cellabc.assays.design import MOST_TIMES, Cohort, Design, WellPlan
from cellabc.assays.measurements import read_wells
from cellabc.assays.records import AnyModel, Fit
from cellabc.inference.checkpoint import Checkpoint
from cellabc.inference.emulated import Emulated
from cellabc.inference.method import Method, Sizes
from cellabc.inference.paper import Paper
from cellabc.inference.posterior import Posterior
from cellabc.inference.problem import Problem
from cellabc.inputs.geometry import Barrier
from cellabc.models.flexible import FlexibleLattice
from cellabc.models.lattice import LatticeModel
from cellabc.quantities import COUNTED, Summary

# Multiples of the sizes. The models of real cells give many numbers, none of which should move with the seed.
QUOTING_SIZE_FACTORS = {"enough_ess": 2}
# A small pilot cannot follow the ridge along which a mechanism and the other inputs make up for each other.
COLONY_SIZE_FACTORS = {"pilot_batch": 4, "training": 2, "budget": 2, "enough_ess": 2}
# A scratch on the flexible lattice is noisy, but costs a small part of a colony.
SCRATCH_SIZE_FACTORS = {"pilot_batch": 10, "training": 10, "budget": 10, "enough_ess": 2}
# Counts fix a sheet closely, and it costs less still.
COUNTED_SHEET_SIZE_FACTORS = {"pilot_batch": 15, "training": 8, "budget": 8, "particles": 2, "enough_ess": 4}


def load_design(fit: Fit) -> tuple[Design, dict[tuple[str, Summary], float]]:
    """The design, and the value of each well's summaries."""
    cohorts, values = [], dict[tuple[str, Summary], float]()
    for group in fit.groups:
        plans = []
        for name, batch, assay, measured in read_wells(group, fit.ends_h[-1]):
            # A scratch's first row is its start, and no evidence.
            seen = {
                time: ~np.isnan(row)
                for time, row in measured.items()
                if time or isinstance(group.geometry, Barrier)
            }
            if seen := {time: row for time, row in seen.items() if row.any()}:
                plans.append(WellPlan(name, batch, assay, seen))
            for time in seen:
                summaries = assay.summaries(time, group.bench)
                values |= {(name, each): value for each, value in zip(summaries, measured[time], strict=True)}
        cohorts.append(Cohort(group.name, plans, group.choices, group.bench, group.suffix))
    return Design(fit.model, cohorts, fit.ends_h), values


def load_problem(
    fit: Fit, threads: int = 1, checkpoint: Checkpoint | None = None, most_times: int = MOST_TIMES
) -> Problem:
    problem = problem_of(*load_design(fit), fit.seed, most_times)
    return replace(problem, threads=threads, checkpoint=checkpoint)


def problem_of(
    design: Design, values: Mapping[tuple[str, Summary], float], seed: int, most_times: int = MOST_TIMES
) -> Problem:
    experiment = design.experiment(most_times)
    data = [
        np.array([values.get((well.name, each), np.nan) for each in well.setup.summaries])
        for well in experiment.wells
    ]
    return Problem(experiment, data, seed)


def sizes_for(model: AnyModel, problem: Problem, sizes: Sizes) -> Sizes:
    if isinstance(model, LatticeModel):
        return sizes
    factors, kinds = (
        QUOTING_SIZE_FACTORS,
        {summary.kind for setup in problem.experiment.setups for summary in setup.summaries},
    )
    if isinstance(model, FlexibleLattice):
        factors = SCRATCH_SIZE_FACTORS if kinds & {"gap", "band"} else COLONY_SIZE_FACTORS
    elif kinds.intersection(COUNTED):
        factors = COUNTED_SHEET_SIZE_FACTORS
    return sizes._replace(**{name: times * getattr(sizes, name) for name, times in factors.items()})


def load_method(fit: Fit, sizes: Sizes, threads: int = 1, checkpoint: Checkpoint | None = None) -> Method:
    problem = load_problem(fit, threads, checkpoint)
    if fit.method == "emulator":
        return Emulated(problem, sizes_for(fit.model, problem, sizes))
    earlier = [
        replace(source, samples=source.samples[list(names.values())].set_axis(list(names), axis=1))
        for path, names in fit.priors
        for source in [Posterior.load(path)]
    ]
    return Paper(problem, sizes, earlier)
