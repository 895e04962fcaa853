"""The default method: emulate each well near the posterior, and sample the emulators' joint likelihood."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellabc.inference.arrays import Floats, Normal, spread
from cellabc.inference.emulator import Emulator, Noise, Surface
from cellabc.inference.experiment import Family, Setup
from cellabc.inference.levels import Levels
from cellabc.inference.likelihood import Likelihood
from cellabc.inference.method import Fitted, Method
from cellabc.inference.posterior import Posterior
from cellabc.inference.problem import Rows, Stage, Table, count_rows, joined
from cellabc.inference.regions import (
    compute_final_guess,
    compute_guess,
    draw_inputs,
    first_guess,
    first_region,
    following_region,
    has_settled,
    limit_step,
)
from cellabc.inference.smc import sample_smc

Regions = dict[str, Normal]
# Beside the families' regions lies a guess at the posterior's scores, from which the sampler starts.
GUESS = "posterior"
MOST_ROUNDS, MOST_CHECKS, ROUGH_PARTICLES, SPLITS = 15, 4, 256, 6
# A region's variance over the posterior's, and its lower value: once the emulator has fallen short, or where
# the posterior is a curved ridge, as mechanisms that can be off make it.
WIDENING, TIGHT_WIDENING = 4.0, 2.0
# In sds of a well's noise: the most bias that held-out wells may show, beyond their own sampling error.
MOST_BIAS = 0.1
MOST_MASS_OUTSIDE = 0.05
# The simulations that each further setup of a family needs, for each term of a linear regression.
MEMBER_ROWS_PER_TERM = 6
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Emulated(Method):
    results = Normal, Surface, Noise

    def pilot(self, lent_regions: Regions, lent: Table) -> tuple[Regions, Table]:
        """Each round simulates in the regions that still move, and puts the next around the posterior.

        That posterior has every mechanism on. Otherwise a rough round could switch one off for good, as no
        well would be simulated where other inputs make up for it.
        """
        experiment = self.problem.experiment
        regions = {
            family.name: lent_regions.get(family.name) or first_region(experiment, family.setups[0])
            for family in experiment.families
        }
        regions[GUESS] = first_guess(experiment, regions)
        table = {setup.name: lent[setup.name] for setup in experiment.setups if setup.name in lent}
        moving = [family for family in experiment.families if family.name not in lent_regions]
        for step in range(MOST_ROUNDS):
            counts = {
                setup: max(self.sizes.pilot_batch // len(family.setups), _count_min_rows(family) // 3)
                for family in moving
                for setup in family.setups
            }
            table = joined([table, self._simulated(regions, counts, Stage.PILOT, step)])
            emulators = self._emulators(regions, table)
            levels = self._levels(emulators, regions, ROUGH_PARTICLES, Stage.PILOT, step, is_pilot=True)
            log.info(
                "round %d: near %s", step + 1, np.median(experiment.values(levels.scores), axis=0).round(4)
            )
            moving = []
            for family, following in self._following(regions, levels).items():
                is_lent = regions[family.name] is lent_regions.get(family.name)
                # The first region is a rough guess, which one round can confirm by chance.
                if not has_settled(regions[family.name], following, is_lent) or not (step or is_lent):
                    moving.append(family)
                    region = regions[family.name]
                    regions[family.name] = limit_step(region, following) if self._has_switches else following
            if not moving:
                break
        regions[GUESS] = compute_final_guess(experiment, levels.scores, self.problem.rng(Stage.PILOT))
        return regions, table

    def training(self, regions: Regions, table: Table, share: tuple[int, int] = (0, 1)) -> Table:
        return self._simulated(regions, self._shortfall(regions, table, 1), Stage.TRAINING, share=share)

    def regression(self, regions: Regions, table: Table) -> dict[str, Surface]:
        return {
            setup.name: surface
            for family in self.problem.experiment.families
            for setup, surface in zip(
                family.setups, _fit_surfaces(*_select_rows(family, regions, table)), strict=True
            )
        }

    def covariance(self, regions: Regions, table: Table, surfaces: Mapping[str, Surface]) -> dict[str, Noise]:
        return {
            family.name: _fit_noise(
                family,
                [surfaces[setup.name] for setup in family.setups],
                *_select_rows(family, regions, table),
            )
            for family in self.problem.experiment.families
        }

    def explained(
        self, regions: Regions, table: Table, surfaces: Mapping[str, Surface]
    ) -> list[tuple[str, float, list[str]]]:
        rows = []
        for setup, points, summaries in (
            member
            for family in self.problem.experiment.families
            for member in zip(family.setups, *_select_rows(family, regions, table), strict=True)
        ):
            surface = surfaces[setup.name]
            rest = (summaries - surface(points).T[:, None]).var(axis=(0, 1))
            shares = 1 - rest / (summaries.var(axis=(0, 1)) + 1e-300)
            rows += [
                (s.name, shares[n], surface.kept(n, list(setup.inputs)))
                for n, s in enumerate(setup.summaries)
            ]
        return rows

    def final(
        self, regions: Regions, table: Table, surfaces: Mapping[str, Surface], noises: Mapping[str, Noise]
    ) -> Fitted:
        """Check the emulators where the posterior lies, and simulate more while they fall short."""
        experiment, regions, added, size = self.problem.experiment, dict(regions), Table(), 1.0
        emulators = self._assemble(regions, surfaces, noises)
        for step in range(MOST_CHECKS):
            levels = self._levels(emulators, regions, ROUGH_PARTICLES, Stage.FINAL, step)
            checked = joined([table, added])
            held_out = self._simulate_posterior(
                levels, dict.fromkeys(experiment.families, self.sizes.pilot_batch), Stage.COVARIANCE, step
            )
            added = joined([added, held_out])
            biased = [
                family
                for family in experiment.families
                if _compute_bias(family, emulators, held_out) > MOST_BIAS
            ]
            outside = [
                family
                for family, mass in self._mass_outside(regions, levels).items()
                if mass > MOST_MASS_OUTSIDE
            ]
            left = self.sizes.budget - count_rows(added)
            is_sound, is_last = not (biased or outside), left <= 0 or step == MOST_CHECKS - 1
            log.info(
                "%d families of wells are biased, and %d are outside their region", len(biased), len(outside)
            )
            if is_sound or is_last:
                errors = self._emulator_errors(regions, checked, levels, step)
                log.info("the emulator's error is %.2f sd", np.mean(errors**2) ** 0.5)
                if (lack := np.mean(errors**2) * self.sizes.enough_ess) <= 1 or is_last:
                    break
                size *= np.clip(1.2 * lack, 1.3, 3)
            if biased and not outside and self._has_switches:
                # Narrowing a region could cut off a mechanism, so the posterior's own wells get more weight.
                count = min(left // len(biased), round(size * self.sizes.training / 2))
                more = self._simulate_posterior(levels, dict.fromkeys(biased, count), Stage.FINAL, step)
            else:
                following = self._following(regions, levels, is_tight=bool(biased))
                regions |= {family.name: following[family] for family in (*biased, *outside)}
                counts = self._shortfall(regions, joined([table, added]), size)
                fraction = min(1, left / (sum(counts.values()) + 1))
                counts = {setup: round(count * fraction) for setup, count in counts.items()}
                more = self._simulated(regions, counts, Stage.FINAL, step)
            added = joined([added, more])
            emulators = self._emulators(regions, joined([table, added]))
        levels = self._levels(emulators, regions, self.sizes.particles, Stage.FINAL)
        samples = pd.DataFrame(experiment.values(levels.scores), columns=list(experiment.unknowns))
        info = {
            "method": "emulator",
            "misfit": levels.misfit()._asdict(),
            "misses": levels.misses(),
            "missed_region": max(self._mass_outside(regions, levels).values()) > MOST_MASS_OUTSIDE,
            "low_costs": levels.low_costs(),
            "is_rough": bool(biased),
            # Particles that share an ancestor are not quite independent.
            "mcse_sds": np.sqrt(errors**2 + 2 / len(samples)).tolist(),
        }
        posterior = Posterior(samples, np.full(len(samples), 1 / len(samples)), count_rows(added), info)
        return Fitted(
            posterior,
            levels.scores[:, len(experiment.unknowns) :],
            levels.wells(),
            added,
            regions,
            {name: each.surface for name, each in emulators.items()},
            levels.inputs,
            emulators,
        )

    @property
    def _has_switches(self) -> bool:
        """Whether the prior can switch a mechanism off."""
        return bool(self.problem.experiment.off_probabilities.any())

    def _shortfall(self, regions: Regions, table: Table, size: float) -> dict[Setup, int]:
        """Setups that end together share the training set, as their emulators' errors average out."""
        experiment, counts = self.problem.experiment, {}
        ends = [well.setup.summaries[-1].time_h for well in experiment.wells]
        for family in experiment.families:
            for setup, points in zip(family.setups, _select_rows(family, regions, table)[0], strict=True):
                wells = experiment.setups[setup]
                share = self.sizes.training * len(wells) / ends.count(ends[wells[0]])
                counts[setup] = max(0, round(size * max(share, _count_min_rows(family))) - len(points))
        return counts

    def _simulated(
        self, regions: Regions, counts: Mapping[Setup, int], *step: object, share: tuple[int, int] = (0, 1)
    ) -> Table:
        inputs = {
            setup: draw_inputs(
                setup, regions[family.name], counts[setup], self.problem.rng(*step, setup.name)
            )
            for family in self.problem.experiment.families
            for setup in family.setups
            if setup in counts
        }
        return self._run(inputs, *step, share=share)

    def _run(self, inputs: Mapping[Setup, Floats], *step: object, share: tuple[int, int] = (0, 1)) -> Table:
        return {
            setup.name: Rows(
                [*setup.inputs, *[each.name for each in setup.summaries] * sum(setup.views)],
                len(setup.inputs),
                self.problem.run(setup.simulate, rows, *step, setup.name, share=share),
            )
            for setup, rows in inputs.items()
        }

    def _emulators(self, regions: Regions, table: Table) -> dict[str, Emulator]:
        emulators = {}
        for family in self.problem.experiment.families:
            rows = _select_rows(family, regions, table)
            surfaces = _fit_surfaces(*rows)
            noise = _fit_noise(family, surfaces, *rows)
            for setup, surface in zip(family.setups, surfaces, strict=True):
                emulators[setup.name] = Emulator(regions[family.name], surface, noise)
        return emulators

    def _assemble(
        self, regions: Regions, surfaces: Mapping[str, Surface], noises: Mapping[str, Noise]
    ) -> dict[str, Emulator]:
        return {
            setup.name: Emulator(regions[family.name], surfaces[setup.name], noises[family.name])
            for family in self.problem.experiment.families
            for setup in family.setups
        }

    def _levels(
        self,
        emulators: Mapping[str, Emulator],
        regions: Regions,
        particles: int,
        *step: object,
        is_pilot: bool = False,
    ) -> Levels:
        """Sample the posterior, and leave the next guess at it among the regions."""
        likelihood, rng = Likelihood(self.problem, emulators), self.problem.rng(*step)
        transform = self.problem.experiment.switch_on if is_pilot else np.asarray
        scores = sample_smc(
            lambda scores: likelihood(transform(scores)),
            regions[GUESS],
            particles,
            rng,
            is_rough=len(step) > 1,
        )
        regions[GUESS] = compute_guess(scores)
        return Levels(likelihood, transform(scores), rng)

    def _inputs(self, levels: Levels) -> dict[Family, Floats]:
        families = self.problem.experiment.families
        return {family: np.vstack([levels.inputs[well] for well in family.wells]) for family in families}

    def _following(self, regions: Regions, levels: Levels, is_tight: bool = False) -> dict[Family, Normal]:
        """Wells without effects share one narrow posterior, across which one well would hardly change."""
        experiment = self.problem.experiment
        widening = TIGHT_WIDENING if is_tight or self._has_switches else WIDENING
        widening *= 1 if experiment.effects else max(1, len(experiment.wells) / 3)
        return {
            family: following_region(family.setups[0], regions[family.name], inputs, widening)
            for family, inputs in self._inputs(levels).items()
        }

    def _mass_outside(self, regions: Regions, levels: Levels) -> dict[Family, float]:
        return {
            family: float(np.mean(region.radius(family.setups[0].scale.transform(inputs)) > region.reach))
            for family, inputs in self._inputs(levels).items()
            for region in [regions[family.name]]
        }

    def _simulate_posterior(self, levels: Levels, counts: Mapping[Family, int], *step: object) -> Table:
        rng, experiment = self.problem.rng(*step), self.problem.experiment
        inputs = {
            setup: rng.choice(
                np.vstack([levels.inputs[well] for well in experiment.setups[setup]]),
                -(-count // len(family.setups)),
            )
            for family, count in counts.items()
            for setup in family.setups
        }
        return self._run(inputs, *step)

    def _emulator_errors(self, regions: Regions, table: Table, levels: Levels, step: int) -> Floats:
        """How far other simulations would move each mean, in sds: half the gap between halves of these.

        To first order a change in the log likelihood moves a mean by their covariance over the posterior.
        """
        rng, values, shifts = (
            self.problem.rng(Stage.TRAINING, step),
            self.problem.experiment.values(levels.scores),
            [],
        )
        for _ in range(SPLITS):
            shuffled = {
                name: rows._replace(values=rng.permutation(rows.values)) for name, rows in table.items()
            }
            halves = (
                {name: rows._replace(values=rows.values[half::2]) for name, rows in shuffled.items()}
                for half in (0, 1)
            )
            one, other = (
                Likelihood(self.problem, self._emulators(regions, half))(levels.scores) for half in halves
            )
            shifts.append((one - other) @ (values - values.mean(axis=0)) / len(values) / 2)
        return np.sqrt(np.mean(np.square(shifts), axis=0)) / spread(values)


def _count_min_rows(family: Family) -> int:
    """Return the rows that each setup needs: its part of the family's, and some for its own slopes."""
    input_count, setup_count = len(family.setups[0].inputs), len(family.setups)
    common = 10 * (len(family.setups[0].summaries) + input_count**2 // 2)
    return (common + (setup_count - 1) * MEMBER_ROWS_PER_TERM * (input_count + 1)) // setup_count


def _select_rows(family: Family, regions: Regions, table: Table) -> tuple[list[Floats], list[Floats]]:
    """Return each setup's simulations within the region: its points, and its (points, views, summaries)."""
    region, points, all_views = regions[family.name], [], []
    for setup in family.setups:
        inputs, summaries = np.hsplit(table[setup.name].values, [len(setup.inputs)])
        inside = region.radius(setup.scale.transform(inputs)) <= region.reach
        views = setup.counted(summaries[inside].reshape(-1, sum(setup.views), len(setup.summaries)))
        exact, rough = np.split(views, setup.views[:1], axis=1)
        if rough.size:
            rough += exact.mean(axis=(0, 1)) - rough.mean(axis=0)
        points.append(region.standard(setup.scale.transform(inputs[inside])))
        all_views.append(views)
    return points, all_views


def _fit_surfaces(points: Sequence[Floats], views: Sequence[Floats]) -> list[Surface]:
    return Surface.fit_family(points, [rows.mean(axis=1) for rows in views])


def _fit_noise(
    family: Family, surfaces: Sequence[Surface], points: Sequence[Floats], views: Sequence[Floats]
) -> Noise:
    # On a real bench other errors outweigh a trend, which would draw a misfit to where the noise is largest.
    has_trend = not any(summary.source for summary in family.setups[0].summaries)
    return Noise.fit(surfaces, points, views, family.setups[0].resolutions, has_trend)


def _compute_bias(family: Family, emulators: Mapping[str, Emulator], held_out: Table) -> float:
    """Return the largest mean residual of a summary beyond chance, in sds of a well's noise."""
    all_summaries, all_residuals = [], []
    for setup in family.setups:
        rows, (region, surface, _) = held_out[setup.name], emulators[setup.name]
        inputs, summaries, _ = np.hsplit(rows.values, [rows.inputs, rows.inputs + len(setup.summaries)])
        all_summaries.append(summaries)
        all_residuals.append(
            setup.counted(summaries) - surface(region.standard(setup.scale.transform(inputs))).T
        )
    residuals, first_setup = np.vstack(all_residuals), family.setups[0]
    variances = residuals.var(axis=0) + first_setup.resolutions**2 / 6
    errors = (first_setup.error_loadings(np.vstack(all_summaries).mean(axis=0)) ** 2).sum(axis=1)
    beyond_chance = np.abs(residuals.mean(axis=0)) - 3.5 * np.sqrt(variances / len(residuals))
    return float(np.max(beyond_chance / np.sqrt(variances + errors)))
