"""From a model, assays and a plan of what is seen in each well, to the experiment that the engine fits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cellabc.assays.bench import Bench
from cellabc.assays.records import Choices
from cellabc.files import digest
from cellabc.inference.arrays import Floats
from cellabc.inference.experiment import Experiment, Setup, Well
from cellabc.quantities import EARLIER, Parameter, Summary

Mask = NDArray[np.bool_]
# Frames close in time add little, and their errors are not independent.
MOST_TIMES = 6
NO_GROWTH = {"lambda": 0.0, "loss": 0.0}


class Model(Protocol):
    @property
    def parameters(self) -> Sequence[Parameter]: ...

    def advance(
        self, state: Any, from_h: float, to_h: float, values: Mapping[str, float], rng: Any
    ) -> None: ...


class Assay(Protocol):
    """Wells of one condition whose assays have the same `name` start alike, and share their simulations."""

    @property
    def name(self) -> str: ...

    @property
    def is_start_seen(self) -> bool: ...

    @property
    def views(self) -> tuple[int, int]:
        """How many ways of measuring a well are equally likely, and how many more are nearly so."""

    def summaries(self, time_h: float, bench: Bench) -> list[Summary]: ...

    def start(self, errors: Mapping[str, float], rng: np.random.Generator) -> Any: ...

    def measure(self, state: Any, is_wanted: Mask) -> Floats:
        """(views, summaries); those that are not wanted may be NaN."""


class WellPlan(NamedTuple):
    """`seen` says at each time which of the assay's summaries are measured."""

    name: str
    batch: str | None
    assay: Assay
    seen: Mapping[float, Mask]


class Cohort(NamedTuple):
    """The wells of one condition. Cohorts of one `suffix` share the unknowns that both leave free."""

    name: str
    wells: Sequence[WellPlan]
    choices: Choices
    bench: Bench
    suffix: str = ""


def trajectory(
    model: Model,
    state: Any,
    stages: Sequence[tuple[float, Mapping[str, Any]]],
    times_h: Sequence[float],
    rng: Any,
) -> Iterator[Any]:
    """The state at each of the rising times. A stage is its end and its values; the last one runs on."""
    now = 0.0
    for time in times_h:
        for number, (end, values) in enumerate(stages, 1):
            until = time if number == len(stages) else min(time, end)
            if now < until:
                model.advance(state, now, until, values, rng)
                now = until
        yield state


@dataclass(frozen=True)
class Design:
    """Each stage has values of its own, and lasts until its entry in `ends_h`. The last one runs on."""

    model: Model
    cohorts: Sequence[Cohort]
    ends_h: Sequence[float]

    def experiment(self, most_times: int = MOST_TIMES) -> Experiment:
        unknowns: dict[str, Parameter] = {}
        wells: dict[str, Well] = {}
        for cohort in self.cohorts:
            alike: dict[tuple[str, float], list[WellPlan]] = {}
            for plan in cohort.wells:
                alike.setdefault((plan.assay.name, max(plan.seen)), []).append(plan)
            for (_, last_h), plans in alike.items():
                rates = {name: each for stage in self._stages(cohort, last_h) for name, each in stage.items()}
                unknowns |= rates
                for well in self._wells(cohort, plans, rates, most_times):
                    wells.setdefault(well.name, well)
        order = sorted(unknowns, key=lambda name: EARLIER not in name)
        return Experiment({name: unknowns[name] for name in order}, list(wells.values()))

    def states(
        self,
        cohort: Cohort,
        assay: Assay,
        inputs: Mapping[str, float],
        times_h: Sequence[float],
        rng: Any,
        static_from_h: float = np.inf,
    ) -> Iterator[Any]:
        """One well at each of the rising times, from its inputs by name.

        In the stages that end after `static_from_h`, no cell divides and none is lost.
        """
        stages: list[tuple[float, dict[str, Any]]] = [
            (
                end,
                {
                    p.name: inputs.get(self.name_of(p, cohort, stage), cohort.choices.get(p.name))
                    for p in self.model.parameters
                }
                | (NO_GROWTH if end > static_from_h else {}),
            )
            for stage, end in enumerate(self.ends_h)
        ]
        return trajectory(self.model, assay.start({**inputs, **stages[0][1]}, rng), stages, times_h, rng)

    def name_of(self, parameter: Parameter, cohort: Cohort, stage: int) -> str:
        is_earlier = stage < len(self.ends_h) - 1 and not parameter.is_added
        return parameter.name + EARLIER * is_earlier + cohort.suffix

    def _stages(self, cohort: Cohort, last_h: float) -> Iterator[dict[str, Parameter]]:
        """A level takes two to show: with one well, or one named batch, the estimate is that one's own."""
        grown = [well for each in self.cohorts for well in each.wells if max(well.seen) > 0]
        has_wells, has_batches = len(grown) > 1, len({well.batch for well in grown} - {None}) > 1
        free = [
            replace(
                each,
                prior=(choice[0], choice[1]) if choice else each.prior,
                shape=None if choice else each.shape,
                well_sd=each.well_sd * (has_wells and not cohort.bench.perfect),
                batch_sd=each.batch_sd * (has_batches and not cohort.bench.perfect),
            )
            for each in self.model.parameters
            if not isinstance(choice := cohort.choices.get(each.name), float | int)
        ]
        for stage, start_h in enumerate([0, *self.ends_h[:-1]]):
            yield {
                self.name_of(parameter, cohort, stage): parameter
                for parameter in free
                if start_h < last_h or parameter.affects_start
            }

    def _wells(
        self, cohort: Cohort, plans: list[WellPlan], rates: dict[str, Parameter], most_times: int
    ) -> Iterator[Well]:
        assay, times = plans[0].assay, sorted({time for plan in plans for time in plan.seen})
        inputs = rates | ({} if assay.is_start_seen else cohort.bench.start_errors())
        # Without errors in the start, 0 h tells of nothing.
        is_start_known = inputs == rates and not any(parameter.affects_start for parameter in rates.values())
        times = times[times[0] == 0 and is_start_known :]
        if not times:
            return
        evenly = np.linspace(0, len(times) - 1, min(most_times, len(times))).round().astype(int)
        times = [time for number, time in enumerate(times) if number in evenly or time in self.ends_h]
        counted = np.array([not each.is_implied for each in assay.summaries(0, cohort.bench)])
        seen = np.array([[counted & plan.seen.get(time, False) for time in times] for plan in plans])
        wanted = np.asarray(seen.any(axis=0))
        every = [summary for time in times for summary in assay.summaries(time, cohort.bench)]
        summaries = [summary for summary, is_wanted in zip(every, wanted.flat, strict=True) if is_wanted]
        particulars = (
            assay.name,
            [each.name for each in summaries],
            [end for end in self.ends_h[:-1] if end < times[-1]],
        )
        name = f"{cohort.name} until {times[-1]:g} h, {digest(particulars)[:6]}"
        setup = Setup(
            name,
            inputs,
            summaries,
            partial(self._simulate, cohort, assay, list(inputs), times, wanted),
            assay.views,
            _wholes(summaries, seen[:, wanted]),
            cohort.name,
        )
        for plan, is_seen in zip(plans, seen, strict=True):
            # Unless a batch is named, nothing says that two conditions were seeded from one suspension.
            yield Well(plan.name, plan.batch or f"the batch of {cohort.name}", setup, is_seen[wanted])

    def _simulate(
        self,
        cohort: Cohort,
        assay: Assay,
        names: list[str],
        times: list[float],
        wanted: Mask,
        inputs: Floats,
        rng: Any,
    ) -> Floats:
        measured = np.empty((len(inputs), sum(assay.views), *wanted.shape))
        for row, values in zip(measured, inputs.tolist(), strict=True):
            states = self.states(cohort, assay, dict(zip(names, values, strict=True)), times, rng)
            for number, state in enumerate(states):
                row[:, number] = assay.measure(state, wanted[number])
        return measured[:, :, wanted].reshape(len(inputs), -1)


def _wholes(summaries: Sequence[Summary], seen: Mask) -> dict[int, int]:
    """Only where both are measured without error, and no well shows the share without its count."""
    exact = {(each.kind, each.place, each.time_h): n for n, each in enumerate(summaries) if not each.source}
    pairs = {n: exact.get((summaries[n].share_of, *key[1:])) for key, n in exact.items()}
    return {
        n: whole for n, whole in pairs.items() if whole is not None and (seen[:, whole] >= seen[:, n]).all()
    }
