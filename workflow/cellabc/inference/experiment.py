"""An experiment without its data: wells, what each is simulated from, and what is measured in it.

A well's inputs are the unknowns of its condition, moved by the effects of its batch and by its own.
Its summaries are the simulator's, plus its own errors and the model's discrepancy, which the wells of a
condition share. Each effect and error has its typical size times one of the factors in factors.py.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from cellabc.files import digest
from cellabc.inference.arrays import Floats
from cellabc.inference.batches import Simulate
from cellabc.inference.factors import (
    DISCREPANCY_SD,
    INTERACTION_LOG_SD,
    MIN_DISCREPANCY_FACTOR,
    SHARED_DISCREPANCY,
    Factors,
    name_batch_factor,
    name_interaction_factor,
    name_well_factor,
)
from cellabc.inference.input_scale import InputScale
from cellabc.quantities import Parameter, Summary

# Summaries at more times than this share the discrepancy of the nearest of these many.
MAX_DISCREPANCY_TIMES = 7


@dataclass(frozen=True, eq=False)
class Setup:
    """What wells that can share their simulations have in common.

    `inputs` has a parameter for each column that `simulate` takes, under the name of the unknown that
    gives its value. Any other stays at its typical value, but for the effects. A symmetric well can be
    measured in several ways: `simulate` returns these `views` side by side. The first are exactly alike, and
    the others are a little off in their means. Setups of one `cohort` differ in their start or times.
    """

    name: str
    inputs: Mapping[str, Parameter]
    summaries: Sequence[Summary]
    simulate: Simulate
    views: tuple[int, int] = (1, 0)
    # The numbers of the summaries that are shares, each with that of the count of which it is a share.
    wholes: Mapping[int, int] = field(default_factory=dict)
    cohort: str = ""

    @cached_property
    def varying(self) -> list[int]:
        """The indices of the inputs that have effects."""
        return [index for index, parameter in enumerate(self.inputs.values()) if parameter.varies]

    def counted(self, summaries: Floats) -> Floats:
        """With counts in place of shares. A count is nearly Poisson, and a ratio of counts like nothing."""
        counts = summaries.copy()
        counts[..., list(self.wholes)] *= summaries[..., list(self.wholes.values())]
        return counts

    @cached_property
    def resolutions(self) -> Floats:
        return np.array(
            [self.summaries[self.wholes.get(n, n)].resolution for n in range(len(self.summaries))]
        )

    @cached_property
    def scale(self) -> InputScale:
        """For arrays whose last axis is the inputs."""
        return InputScale.from_parameters(self.inputs.values())

    @cached_property
    def varying_scale(self) -> InputScale:
        """For arrays of (varying inputs, wells, particles)."""
        return InputScale._make(vector[self.varying, None, None] for vector in self.scale)

    def error_loadings(self, values: Floats) -> Floats:
        """(..., summaries, draws): standard normal draws times this are the errors of measurement."""
        absolute, own, shared = np.transpose(
            [(each.error, each.error_share, each.shared_error_share) for each in self.summaries]
        )
        times = [each.time_h for each in self.summaries]
        is_alike = np.eye(len(times))[[times.index(time) for time in times]]
        sds, lasting = (absolute + own * values)[..., None], np.array([[s.lasting] for s in self.summaries])
        parts = [sds * np.sqrt(1 - lasting) * np.eye(len(times)), (shared * values)[..., None] * is_alike]
        if lasting.any():
            places = [(each.kind, each.place) for each in self.summaries]
            parts.append(sds * np.sqrt(lasting) * np.eye(len(times))[list(map(places.index, places))])
        return np.concatenate(parts, axis=-1)

    def compute_discrepancy_sds(self, values: Floats) -> Floats:
        """Return the typical sds of the shared discrepancy, at these (..., summaries) `values`."""
        absolute, relative = np.transpose([(s.discrepancy, s.relative_discrepancy) for s in self.summaries])
        return absolute + relative * values


@dataclass(frozen=True, eq=False)
class Family:
    """Setups that differ only in their start, so that one region and one regression serve them all."""

    name: str
    setups: Sequence[Setup]
    wells: Sequence[int]


class Discrepancies(NamedTuple):
    """`indices` gives each summary of a setup its row of `correlation`, or −1 if it has no discrepancy."""

    indices: dict[Setup, NDArray[np.intp]]
    correlation: Floats


class Well(NamedTuple):
    name: str
    batch: str
    setup: Setup
    is_seen: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Experiment:
    """The samplers work on `scores`, standard normal under the prior: the unknowns' and then the factors'."""

    unknowns: Mapping[str, Parameter]
    wells: Sequence[Well]

    @cached_property
    def setups(self) -> dict[Setup, list[int]]:
        """The numbers of each setup's wells."""
        numbers: dict[Setup, list[int]] = {}
        for number, well in enumerate(self.wells):
            numbers.setdefault(well.setup, []).append(number)
        return numbers

    @cached_property
    def families(self) -> list[Family]:
        members: dict[tuple, list[Setup]] = {}
        for setup in self.setups:
            summaries = tuple((s.kind, s.place, s.time_h, s.source) for s in setup.summaries)
            key = setup.cohort, tuple(setup.inputs), summaries, setup.views, tuple(setup.wholes)
            members.setdefault(key, []).append(setup)
        return [
            Family(
                setups[0].name
                + f" and others, {digest([setup.name for setup in setups])[:6]}" * (len(setups) > 1),
                setups,
                [well for setup in setups for well in self.setups[setup]],
            )
            for setups in members.values()
        ]

    @cached_property
    def discrepancies(self) -> Discrepancies:
        """One for each cohort and measurement. Its correlation between times decays over the last time."""
        times = np.unique([summary.time_h for setup in self.setups for summary in setup.summaries])
        knots = times[np.linspace(0, len(times) - 1, MAX_DISCREPANCY_TIMES).round().astype(int)]
        rows: dict[tuple[tuple[str, str, int], float], int] = {}

        def get_index(setup: Setup, summary: Summary) -> int:
            if not (summary.discrepancy or summary.relative_discrepancy):
                return -1
            knot = knots[np.abs(knots - summary.time_h).argmin()]
            return rows.setdefault(((setup.cohort, summary.kind, summary.place), knot), len(rows))

        indices = {setup: np.array([get_index(setup, s) for s in setup.summaries]) for setup in self.setups}
        correlation = [
            [
                (name == other_name) * np.exp(-abs(time - other_time) / knots[-1])
                for other_name, other_time in rows
            ]
            for name, time in rows
        ]
        return Discrepancies(indices, np.reshape(correlation, (len(rows), len(rows))))

    @cached_property
    def interacting_unknowns(self) -> dict[str, str]:
        """The factor of each that shares a batch with its like in another condition or period."""
        by_batch: dict[tuple[str, str], dict[str, str]] = {}
        for well in self.wells:
            for name, parameter in well.setup.inputs.items():
                if name in self.unknowns and parameter.batch_sd:
                    by_batch.setdefault((well.batch, parameter.name), {})[name] = name_interaction_factor(
                        parameter
                    )
        return {
            name: factor for names in by_batch.values() if len(names) > 1 for name, factor in names.items()
        }

    @cached_property
    def effects(self) -> list[Parameter]:
        inputs = [each for setup in self.setups for each in setup.inputs.values()]
        return list({each.name: each for each in inputs if each.varies}.values())

    @cached_property
    def batches(self) -> tuple[list[str], NDArray[np.intp]]:
        """Their names, and each well's number among them."""
        names, numbers = np.unique([well.batch for well in self.wells], return_inverse=True)
        return names.tolist(), numbers

    @cached_property
    def factors(self) -> list[str]:
        """One batch cannot show how batches differ, so its effects keep their typical size."""
        names = [name_well_factor(effect) for effect in self.effects if effect.well_sd]
        names += [each.source for setup in self.setups for each in setup.summaries if each.source]
        if len(self.batches[0]) > 1:
            names += [name_batch_factor(effect) for effect in self.effects if effect.batch_sd]
        names += [
            *self.interacting_unknowns.values(),
            *[SHARED_DISCREPANCY] * bool(self.discrepancies.correlation.size),
        ]
        return list(dict.fromkeys(names))

    @cached_property
    def _lognormal_priors(self) -> Floats:
        """Each factor's sd of its log and its least value, or zeros if it is not lognormal."""
        lasting = {each.source for setup in self.setups for each in setup.summaries if each.lasting}
        # A source that also moves a start is the bench's.
        discrepancies = {SHARED_DISCREPANCY, *lasting} - {each.source for each in self.effects}
        priors = dict.fromkeys(discrepancies, (DISCREPANCY_SD, MIN_DISCREPANCY_FACTOR))
        priors |= dict.fromkeys(self.interacting_unknowns.values(), (INTERACTION_LOG_SD, 0))
        return np.reshape([priors.get(name, (0, 0)) for name in self.factors], (-1, 2)).T

    @cached_property
    def bounds(self) -> Floats:
        return np.reshape([each.bounds for each in self.unknowns.values()], (-1, 2))

    def values(self, scores: Floats) -> Floats:
        values = self.bounds[:, 0] + np.ptp(self.bounds, axis=1) * ndtr(scores[:, : len(self.unknowns)])
        for column, each in enumerate(self.unknowns.values()):
            if each.shape:
                values[:, column] = each.at(scores[:, column])
        return values

    @cached_property
    def off_probabilities(self) -> Floats:
        """For each score, the prior's probability that it switches a mechanism off."""
        return np.append(
            [parameter.off_probability for parameter in self.unknowns.values()], np.zeros(len(self.factors))
        )

    def switch_on(self, scores: Floats) -> Floats:
        """Map standard normal `scores` to the part of the prior in which every mechanism is on."""
        columns, switched = np.flatnonzero(self.off_probabilities), scores.copy()
        switched[:, columns] = -ndtri((1 - self.off_probabilities[columns]) * ndtr(-scores[:, columns]))
        return switched

    def compute_factors(self, scores: Floats) -> Factors:
        factor_scores = scores[:, len(self.unknowns) :]
        return Factors.from_scores(self.factors, self.effects, factor_scores, *self._lognormal_priors)

    def base_inputs(self, setup: Setup, values: Floats) -> Floats:
        inputs = np.tile([each.typical for each in setup.inputs.values()], (len(values), 1)).astype(float)
        for column, name in enumerate(setup.inputs):
            if name in self.unknowns:
                inputs[:, column] = values[:, list(self.unknowns).index(name)]
        return inputs

    def loadings(self, setup: Setup) -> Floats:
        """(effects, inputs): 1 where the effect acts on the input."""
        inputs = setup.inputs.values()
        acts = [[each.varies and each.name == effect.name for each in inputs] for effect in self.effects]
        return np.reshape(acts, (len(self.effects), len(setup.inputs))).astype(float)

    def simulate(self, values: Floats, scores: Floats, rng: np.random.Generator) -> list[Floats]:
        """A new experiment for each row: every well's summaries. Only the factors' scores are used."""
        factors = self.compute_factors(scores)
        well_sd, batch_sd = factors.well_sds, factors.batch_sds
        shared = batch_sd * rng.standard_normal((len(self.batches[0]), *batch_sd.shape))
        interactions = {
            name: rng.standard_normal((len(shared), len(values))) for name in self.interacting_unknowns
        }
        indices, correlation = self.discrepancies
        discrepancies = np.linalg.cholesky(correlation) @ rng.standard_normal((len(correlation), len(values)))
        discrepancies *= factors.discrepancy
        data = []
        for well, batch in zip(self.wells, self.batches[1], strict=True):
            setup, effects = well.setup, shared[batch] + well_sd * rng.standard_normal(well_sd.shape)
            effects, sds = effects @ self.loadings(setup), factors.interaction_sds @ self.loadings(setup)
            for column, name in enumerate(setup.inputs):
                if name in interactions:
                    effects[:, column] += sds[:, column] * interactions[name][batch]
            inputs, _ = setup.scale.shift(self.base_inputs(setup, values), effects)
            exact = setup.simulate(inputs, rng)[:, : len(setup.summaries)]
            loadings = setup.error_loadings(exact)
            errors = (loadings @ rng.standard_normal((len(exact), loadings.shape[2], 1)))[:, :, 0]
            measured = exact + errors * factors.select([summary.source for summary in setup.summaries])
            if len(correlation):
                measured += setup.compute_discrepancy_sds(exact) * discrepancies[indices[setup]].T
            data.append(np.where(exact >= 0, np.maximum(measured, 0), measured))
        return data

    def pooled(self, data: Sequence[Floats]) -> dict[Summary, Floats]:
        """The summaries L of Vo et al. (2015): like measurements averaged over the wells, or ranked."""
        alike: dict[Summary, list[Floats]] = {}
        # Like measurements may have errors of different sizes.
        first: dict[tuple[object, ...], Summary] = {}
        for well, values in zip(self.wells, data, strict=True):
            for column in np.flatnonzero(well.is_seen).tolist():
                each = well.setup.summaries[column]
                alike.setdefault(first.setdefault((each.kind, each.place, each.time_h), each), []).append(
                    values[..., column]
                )
        pooled = {}
        for summary, wells in alike.items():
            if summary.is_ranked and len(wells) > 1:
                for rank, values in enumerate(np.sort(wells, axis=0), 1):
                    pooled[summary._replace(place=rank, name=f"{summary.name} (rank {rank})")] = values
            else:
                pooled[summary] = np.mean(wells, axis=0)
        return pooled
