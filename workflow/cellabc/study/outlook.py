"""How closely experiments like a fitted one would determine its estimates, without fitting any.

Every well is taken to be like the fit's best-measured one, and the model to be linear at the posterior's
middle. That is rough, so its results serve only to move the real posterior's width.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellabc.assays.barrier import BarrierAssay
from cellabc.assays.design import MOST_TIMES, Design
from cellabc.inference.arrays import Floats, spread
from cellabc.inference.experiment import Experiment, Setup
from cellabc.inference.factors import Factors
from cellabc.inference.posterior import Posterior
from cellabc.quantities import DIVISION_SHARE
from cellabc.study.information import Key, Response, despite, diagonal, key_of
from cellabc.study.model_errors import remove_model_errors

DRAWS, PRIOR_DRAWS = 100, 2000
# A colony on the lattice is costly, but each gives several views.
PAIRS, COLONY_PAIRS = 200, 60
# In sds of the prior: far enough to show above the noise, and near enough to be straight.
STEP = 0.3
LATER = 1.5


class Wells(NamedTuple):
    """So many wells, in each of which these summaries are seen."""

    number: float
    seen: frozenset[Key]
    is_arrested: bool = False


class Outlook:
    """`design` has one cohort and one stage. Looking at other times than the fit's costs more."""

    def __init__(
        self,
        design: Design,
        posterior: Posterior,
        factors: pd.DataFrame,
        rng: np.random.Generator,
        tries_other_times: bool,
    ) -> None:
        self.design, self.posterior, self.factors, self.rng = design, posterior, factors, rng
        (self.cohort,), wells = design.cohorts, design.experiment().wells
        seen = {
            well.name: frozenset(map(key_of, compress(well.setup.summaries, well.is_seen))) for well in wells
        }
        grown = {name: keys for name, keys in seen.items() if any(time for *_, time in keys)}
        typical = max(grown, key=lambda name: len(grown[name]))
        starts = [keys for name, keys in seen.items() if name not in grown]
        self.grown = Wells(len(grown), grown[typical])
        self.starts = Wells(len(starts), max(starts, key=len, default=frozenset()))
        self.assay = next(well.assay for well in self.cohort.wells if well.name == typical)
        self.times_h = sorted({time for *_, time in self.grown.seen})
        self.more_times_h = _other_times_h(self.times_h) if tries_other_times else []
        named = {well.batch for well in self.cohort.wells if well.name in grown} - {None}
        self.batches, self.names_batches = max(len(named), 1), bool(named)
        self.rows = rng.choice(len(posterior.weights), DRAWS, p=posterior.weights)
        self._responses: dict[bool, Response] = {}

    @cached_property
    def experiment(self) -> Experiment:
        return self._seeing_all(is_arrested=False)

    @cached_property
    def setup(self) -> Setup:
        return self.experiment.wells[0].setup

    @cached_property
    def prior_sds(self) -> Floats:
        """Of the scaled inputs. An error in the start has none: it is an effect of wells and batches."""
        scores = self.rng.standard_normal((PRIOR_DRAWS, len(self.experiment.unknowns)))
        sds = self._scaled(self.experiment.values(scores)).std(axis=0)
        return sds * [name in self.experiment.unknowns for name in self.setup.inputs]

    @cached_property
    def effect_sds(self) -> Floats:
        """(wells and batches, draws, scaled inputs)."""
        gains = self.setup.scale.shift(self.setup.scale.invert(self._centre), np.zeros(len(self._centre)))[1]
        return (
            np.array([self._factors.well_sds, self._factors.batch_sds])
            @ self.experiment.loadings(self.setup)
            * gains
        )

    def batch_information(self, wells: Collection[Wells], is_start_seen: bool = False) -> Floats:
        """From these wells in one batch, before that batch's own effects are allowed for."""
        names, covariance = list(self.setup.inputs), diagonal(self.level_sds(is_start_seen)[0])
        total = np.zeros_like(covariance)
        for each in (each for each in wells if each.number):
            response = self._response(each.is_arrested)
            sizes = self._factors.select([summary.source for summary in response.setup.summaries])
            total += each.number * despite(response.information(each.seen, sizes, names), covariance)
        return total

    def level_sds(self, is_start_seen: bool) -> Floats:
        return self.effect_sds * ((self.prior_sds > 0) | (not is_start_seen))

    def variance(self, name: str, information: Floats) -> Floats:
        """For each draw, the posterior's variance of an estimate."""
        slopes = self.slopes(name)
        return slopes @ remaining(information, self.prior_sds) @ slopes + self.compute_model_variance(name)

    def compute_model_variance(self, name: str) -> float:
        """Return the variance that the model's own errors add, which no number of wells takes away."""
        log_sds = {parameter.name: parameter.model_sd for parameter in self.design.model.parameters}
        if name == DIVISION_SHARE.name:
            return float((log_sds["D"] / 2 * (1 - self.draws[name].median())) ** 2)
        return float((log_sds.get(name, 0) * self.draws[name].median()) ** 2)

    def limit_information(self, information: Floats, wells: Collection[Wells]) -> Floats:
        """Return what is left of the `wells`' `information` beside the discrepancy that they share.

        Their precisions combine as if the two errors were of one shape.
        """
        correlation, indices = (
            self.experiment.discrepancies.correlation,
            self.experiment.discrepancies.indices,
        )
        if not correlation.size:
            return information
        seen = frozenset().union(*(group.seen for group in wells if group.number))
        rows = np.flatnonzero([key_of(summary) in seen for summary in self.setup.summaries])
        response, columns = self._response(False), indices[self.setup][rows]
        slopes = response.slopes[rows] / self.setup.compute_discrepancy_sds(response.means)[rows, None]
        shared = slopes.T @ np.linalg.pinv(correlation[np.ix_(columns, columns)]) @ slopes
        shared = shared / self._factors.discrepancy[:, None, None] ** 2
        # The inputs' scales differ by many orders of magnitude.
        scale = np.sqrt(np.diagonal(information + shared, axis1=1, axis2=2) + 1e-300)
        scale = scale[:, None] * scale[..., None]
        return (
            information
            @ (np.linalg.pinv((information + shared) / scale, hermitian=True, rtol=1e-9) / scale)
            @ shared
        )

    def slopes(self, name: str) -> Floats:
        """Of an estimate against the scaled inputs, at the posterior's middle."""
        is_unknown, sds = self.prior_sds > 0, spread(self._points)
        points = ((self._points - self._centre) / sds)[:, is_unknown]
        one, other = np.triu_indices(points.shape[1])
        terms = np.column_stack([points, points[:, one] * points[:, other], np.ones(len(points))])
        slopes = np.zeros(len(sds))
        slopes[is_unknown] = np.linalg.lstsq(terms, self._fitted_draws[name])[0][: points.shape[1]]
        return slopes / sds

    def width(self, name: str) -> float:
        """Of the real posterior's 90% interval."""
        return float(np.ptp(np.quantile(self.draws[name], [0.05, 0.95])))

    @cached_property
    def draws(self) -> pd.DataFrame:
        return self.posterior.resample(len(self.posterior.weights), self.rng)

    @cached_property
    def _fitted_draws(self) -> pd.DataFrame:
        """The draws as the model fitted them, in which the estimates are functions of the inputs."""
        as_fitted = remove_model_errors(self.posterior, self.experiment.unknowns)
        return as_fitted.resample(len(as_fitted.weights), self.rng)

    @cached_property
    def _points(self) -> Floats:
        return self._scaled(self._fitted_draws[list(self.experiment.unknowns)].to_numpy())

    @cached_property
    def _centre(self) -> Floats:
        return self._points.mean(axis=0)

    @cached_property
    def _factors(self) -> Factors:
        """An error that the fit did not meet has its prior."""
        factors = [
            self.factors[name].to_numpy()[self.rows]
            if name in self.factors
            else self.rng.standard_normal(DRAWS)
            for name in self.experiment.factors
        ]
        return self.experiment.compute_factors(
            np.column_stack([np.zeros((DRAWS, len(self.experiment.unknowns))), *factors])
        )

    def _scaled(self, values: Floats) -> Floats:
        return self.setup.scale.transform(self.experiment.base_inputs(self.setup, values))

    def _seeing_all(self, is_arrested: bool) -> Experiment:
        """The fit's wells and batches, as copies of its typical well with everything measured."""
        times = sorted({0.0, *self.times_h, *(() if is_arrested else self.more_times_h)})
        seen = dict.fromkeys(times, np.ones(len(self.assay.summaries(0, self.cohort.bench)), bool))
        wells = [well._replace(assay=self.assay, seen=seen) for well in self.cohort.wells if max(well.seen)]
        stopped = {
            each.name: 0.0 for each in self.design.model.parameters if each.is_division and is_arrested
        }
        cohort = self.cohort._replace(wells=wells, choices={**self.cohort.choices, **stopped})
        return replace(self.design, cohorts=[cohort]).experiment(len(times))

    def _response(self, is_arrested: bool) -> Response:
        if is_arrested not in self._responses:
            setup = self._seeing_all(True).wells[0].setup if is_arrested else self.setup
            columns = [list(self.setup.inputs).index(name) for name in setup.inputs]
            typical = np.array(
                [[np.hypot(each.well_sd, each.batch_sd) for each in self.setup.inputs.values()]]
            )
            moved = self.setup.scale.shift(self.setup.scale.invert(self._centre), typical[0])[0]
            steps = np.where(
                self.prior_sds > 0, STEP * self.prior_sds, self.setup.scale.transform(moved) - self._centre
            )
            low, high = self.setup.scale.transform(
                np.transpose([parameter.limits for parameter in self.setup.inputs.values()])
            )
            centre = np.clip(self._centre, low + steps, high - steps)
            pairs = COLONY_PAIRS if isinstance(self.assay, BarrierAssay) else PAIRS
            self._responses[is_arrested] = Response.simulated(
                setup, centre[columns], steps[columns], pairs, self.rng
            )
        return self._responses[is_arrested]


def _other_times_h(times_h: list[float]) -> list[float]:
    """The middle of the longest wait, and a later time. A fit takes no more than MOST_TIMES."""
    if len(times_h) >= MOST_TIMES:
        return []
    times = np.union1d([0], times_h)
    longest = np.diff(times).argmax()
    others = (float(f"{time:.2g}") for time in (times[longest : longest + 2].mean(), LATER * times[-1]))
    return [time for time in others if time not in times]


def remaining(information: Floats, prior_sds: Floats) -> Floats:
    """The posterior's covariance."""
    return despite(np.broadcast_to(diagonal(prior_sds), information.shape), information)
