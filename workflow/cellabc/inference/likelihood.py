"""The emulator's likelihood of all wells, with every random effect and shared error integrated out.

Each well's summaries are made linear in its effects, near their most likely values; the integral is then
normal (Laplace's method, as in Lindstrom and Bates 1990). Without effects nothing is approximated.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cellabc.inference.arrays import Floats
from cellabc.inference.emulator import Emulator
from cellabc.inference.experiment import Family, Setup
from cellabc.inference.latent_variables import LatentVariables
from cellabc.inference.problem import Problem
from cellabc.inference.well_kernel import (
    FamilyConstants,
    Linearisation,
    Reduction,
    Scales,
    reduce_family,
    solve_system,
)
from cellabc.simd import LANES, Singles

# The Gauss–Newton steps that find where to linearise.
SEARCH_STEPS = 2
# Particles are taken in blocks, so that the arrays stay in the processor's cache.
BLOCK_SIZE = 512


class Solution(NamedTuple):
    """Every array has the particles first, and every list an array for each well.

    squares: the quadratic form of all residuals.
    latent_scores: the means of the latent variables, in sds of their priors.
    inputs, well_scores: a draw of the well's inputs, and of the scores of its own effects.
    residuals, discrepancy_sds: of the seen summaries at those inputs, in sds of the well's own noise.
    """

    log_likelihood: Floats
    squares: Floats
    latent_scores: Floats
    inputs: list[Floats]
    well_scores: list[Floats]
    residuals: list[Floats]
    discrepancy_sds: list[Floats]


class Likelihood:
    def __init__(self, problem: Problem, emulators: Mapping[str, Emulator]) -> None:
        self.experiment, self.emulators = problem.experiment, emulators
        self.latents = LatentVariables(self.experiment)
        self.constants = {
            family: self._build_constants(family, problem.data) for family in self.experiment.families
        }

    def __call__(self, scores: Floats) -> Floats:
        return np.concatenate([block.integrate() for block in self._split(scores)])[: len(scores)]

    def solve(self, scores: Floats, rng: np.random.Generator) -> Solution:
        def join(parts: tuple) -> Floats | list:
            if isinstance(parts[0], list):
                return list(map(join, zip(*parts, strict=True)))
            return np.concatenate(parts, dtype=float)[: len(scores)]

        blocks = (block.solve(rng) for block in self._split(scores))
        return Solution._make(map(join, zip(*blocks, strict=True)))

    def _split(self, scores: Floats) -> Iterator[_Block]:
        padded = np.resize(scores, (-(-len(scores) // LANES) * LANES, scores.shape[1]))
        return (
            _Block(self, padded[start : start + BLOCK_SIZE]) for start in range(0, len(padded), BLOCK_SIZE)
        )

    def _build_constants(self, family: Family, data: Sequence[Floats]) -> FamilyConstants:
        first, wells = family.setups[0], [self.experiment.wells[index] for index in family.wells]
        _, surface, noise = self.emulators[first.name]
        by_setup = {setup: self._build_setup_constants(setup) for setup in family.setups}
        coefficients, slopes, errors, discrepancy_sds = zip(
            *(by_setup[well.setup] for well in wells), strict=True
        )
        is_seen = [well.is_seen for well in wells]
        observed = np.where(is_seen, first.counted(np.array([data[index] for index in family.wells])), 0)
        arrays = (
            *(coefficients, slopes, observed, is_seen, errors, discrepancy_sds),
            self.experiment.loadings(first)[:, first.varying],
            *(noise.origin, noise.least, noise.growth, noise.correlation),
            # A count of 0 is no more than certain, however small its variance (Stirling's correction).
            first.resolutions**2 / 6,
        )
        return FamilyConstants(surface.terms, *map(_as_singles, arrays))

    def _build_setup_constants(self, setup: Setup) -> tuple[Floats, Floats, Floats, Floats]:
        surface = self.emulators[setup.name].surface
        # Sized by the observed values, errors would pull the fit towards low ones (D'Agostini 1994).
        typical = np.maximum(surface.coefficients[:, 0], 0)
        errors, slopes = setup.error_loadings(typical), surface.differentiate(setup.varying)
        return (
            surface.coefficients.T,
            slopes.reshape(-1, slopes.shape[2]).T,
            errors @ errors.T,
            setup.compute_discrepancy_sds(typical),
        )


class _Block:
    """The likelihood at a multiple of LANES particles. `effects` are (varying inputs, wells, particles)."""

    def __init__(self, likelihood: Likelihood, scores: Floats) -> None:
        self.likelihood, self.experiment, self.latents = likelihood, likelihood.experiment, likelihood.latents
        experiment, self.particle_count = self.experiment, len(scores)
        values, factors = experiment.values(scores), experiment.compute_factors(scores)
        self.well_sds, self.discrepancy_factors = (
            _as_singles(factors.well_sds.T),
            _as_singles(factors.discrepancy),
        )
        self.latent_sds = _as_singles(self.latents.compute_sds(factors))
        self.bases, self.effects, self.scales = {}, {}, {}
        for family in experiment.families:
            setup = family.setups[0]
            self.bases[family] = np.ascontiguousarray(experiment.base_inputs(setup, values).T)
            self.effects[family] = np.zeros((len(setup.varying), len(family.wells), len(scores)), np.float32)
            error_factors = _as_singles(factors.select([summary.source for summary in setup.summaries]).T)
            self.scales[family] = Scales(self.well_sds, error_factors, self.discrepancy_factors)
        for _ in range(SEARCH_STEPS if experiment.effects else 0):
            reductions, system, _ = self._reduce(is_exact=False)
            self._update_effects(reductions, self._solve_latents(system)[1], is_exact=False)

    def integrate(self) -> Floats:
        """Return the log likelihood of each particle, up to a constant."""
        reductions, system, deviance = self._reduce(is_exact=True, keeps_conditional=False)
        return _compute_log_likelihood(reductions, self._solve_latents(system)[0], deviance)

    def solve(self, rng: np.random.Generator) -> Solution:
        reductions, system, deviance = self._reduce(is_exact=True)
        pivots, latent_scores = self._solve_latents(system)
        well_scores = self._update_effects(reductions, self._solve_latents(system, rng)[1], True, rng)
        by_well = {}
        for family, at_draws in self._reduce(is_exact=True)[0].items():
            setup = family.setups[0]
            inputs = np.repeat(self.bases[family][:, None], len(family.wells), axis=1)
            inputs[setup.varying] = self._shift_inputs(family)[0]
            sds = self.likelihood.constants[family].discrepancy_sds[..., None] * self.discrepancy_factors
            for index, well in enumerate(family.wells):
                is_seen = self.experiment.wells[well].is_seen
                by_well[well] = (
                    inputs[:, index].T,
                    well_scores[family][index].T,
                    at_draws.residuals[index, is_seen].T,
                    (at_draws.precisions[index] * sds[index])[is_seen].T,
                )
        return Solution(
            _compute_log_likelihood(reductions, pivots, deviance),
            pivots[-1].astype(float),
            latent_scores.T.astype(float),
            *map(list, zip(*(by_well[well] for well in sorted(by_well)), strict=True)),
        )

    def _reduce(
        self, is_exact: bool, keeps_conditional: bool = True
    ) -> tuple[dict[Family, Reduction], Singles, Floats]:
        """Return each family's reduction, the summed form in the latent variables, and the other deviance."""
        reductions, deviance, count = {}, np.zeros(self.particle_count), self.particle_count
        size = self.latents.count_variables(is_exact) + 1
        system = np.zeros((count // LANES, size, size * LANES), np.float32)
        for family, constants in self.likelihood.constants.items():
            linearisation, distances = self._linearise(family)
            # Beyond its region the surface counts for less and less.
            deviance += (distances**2).sum(axis=0)
            (well_count, summary_count), (effect_count, varying_count) = (
                constants.observed.shape,
                constants.loadings.shape,
            )
            local_count = summary_count + varying_count + 1 + effect_count
            shapes = (
                (effect_count * keeps_conditional, local_count),
                (summary_count + effect_count,),
                *[(summary_count,)] * 2,
            )
            reductions[family] = Reduction(
                *(np.empty((well_count, *shape, count), np.float32) for shape in shapes)
            )
            sources, targets, _ = self.latents.get_mapping(family, is_exact)
            reduce_family(
                constants,
                linearisation,
                self.scales[family],
                is_exact,
                sources,
                targets,
                reductions[family],
                system,
            )
        return reductions, system, deviance

    def _shift_inputs(self, family: Family) -> tuple[Floats, Floats]:
        setup = family.setups[0]
        return setup.varying_scale.shift(self.bases[family][setup.varying, None], self.effects[family])

    def _linearise(self, family: Family) -> tuple[Linearisation, Floats]:
        """Return too how far each well lies beyond the region, as (wells, particles)."""
        setup, shape = family.setups[0], (len(family.wells), self.particle_count)
        region, _, noise = self.likelihood.emulators[setup.name]
        inputs, gains = self._shift_inputs(family)
        scaled = np.repeat(setup.scale.transform(self.bases[family].T).T[:, None], shape[0], axis=1)
        scaled[setup.varying] = setup.varying_scale.transform(inputs)
        points, excess = region.project(scaled.reshape(len(scaled), -1).T)
        arrays = (
            points.T.reshape(-1, *shape),
            excess.reshape(shape),
            self.effects[family],
            gains / region.sds[setup.varying, None, None],
            noise.factors(points).reshape(-1, *shape) if noise.trend.any() else np.empty((0, *shape)),
        )
        return Linearisation(*map(_as_singles, arrays)), region.reach * arrays[1]

    def _solve_latents(
        self, system: Singles, rng: np.random.Generator | None = None
    ) -> tuple[Singles, Singles]:
        """Return what `solve_system` does, with the scores' conditional means or, with `rng`, draws."""
        sds = self.latent_sds[: system.shape[1] - 1]
        noise = np.zeros_like(sds) if rng is None else rng.standard_normal(sds.shape, np.float32)
        return solve_system(system, sds, self.latents.prior_precision, noise)

    def _update_effects(
        self,
        reductions: Mapping[Family, Reduction],
        latent_scores: Singles,
        is_exact: bool,
        rng: np.random.Generator | None = None,
    ) -> dict[Family, Singles]:
        """Set each well's effects to their mean given `latent_scores` or, with `rng`, to a draw.

        Return the scores of the wells' own effects, as (wells, effects, particles).
        """
        latent_values, well_scores = latent_scores * self.latent_sds[: len(latent_scores)], {}
        for family, reduction in reductions.items():
            loadings, rows = self.likelihood.constants[family].loadings, reduction.conditional
            constant = rows.shape[2] - len(loadings) - 1
            # The local variables before the constant, from the first that has a latent one.
            shared = self.latents.get_mapping(family, is_exact).matrix @ latent_values
            first = constant - shared.shape[1]
            scores = rows[:, :, constant] - np.einsum("wkjp,wjp->wkp", rows[:, :, first:constant], shared)
            if rng is not None:
                covariances = -rows[:, :, constant + 1 :].transpose(0, 3, 1, 2) + 1e-9 * np.eye(len(loadings))
                noise = rng.standard_normal((*covariances.shape[:-1], 1))
                scores += (np.linalg.cholesky(covariances) @ noise)[..., 0].mT
            well_scores[family] = scores
            effects = shared[:, shared.shape[1] - loadings.shape[1] :] + loadings.T @ (scores * self.well_sds)
            self.effects[family][:] = effects.swapaxes(0, 1)
        return well_scores


def _as_singles(values: object) -> Singles:
    return np.ascontiguousarray(values, np.float32)


def _compute_log_likelihood(
    reductions: Mapping[Family, Reduction], pivots: Singles, deviance: Floats
) -> Floats:
    """Far from the posterior, a pivot may be all rounding error. The result is then NaN or very low."""
    with np.errstate(invalid="ignore", divide="ignore"):
        log_determinant = np.log(pivots[:-1]).sum(axis=0, dtype=float)
        for reduction in reductions.values():
            log_determinant += np.log(reduction.pivots).sum(axis=(0, 1), dtype=float)
    return -(deviance + np.abs(pivots[-1]) + log_determinant) / 2
