"""Semi-automatic ABC as Vo et al. (2015) run it, on whole simulated experiments.

A pilot finds a box. Within it each unknown is regressed on the summaries L and their squares (Fearnhead and
Prangle 2012), and ASMC on fresh simulations measures its distance between the regressions' values.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cellabc.inference.arrays import Floats, Normal, moments, spread
from cellabc.inference.distance import mahalanobis
from cellabc.inference.experiment import Experiment
from cellabc.inference.method import WELL_COLUMNS, Fitted, Method
from cellabc.inference.misfit import Misfit, outliers
from cellabc.inference.posterior import Posterior
from cellabc.inference.priors import Uniform
from cellabc.inference.problem import BATCH_SIZE, Rows, Stage, Table
from cellabc.inference.regression import stepwise_bic
from cellabc.inference.sampler import asmc

NAME = "experiments"
PILOT_ROUNDS, PILOT_KEPT, BOX_SDS = 10, 0.1, 2.7
# The pilot missed if this share of the posterior lies in this share of the box, at a side that it chose.
AT_EDGE = 0.05


class Box(NamedTuple):
    low: Floats
    high: Floats


class Regression(NamedTuple):
    """L is standardised by `centre` and `scale` before it is squared."""

    centre: Floats
    scale: Floats
    intercepts: Floats
    slopes: Floats

    def terms(self, summaries: Floats) -> Floats:
        standard = (summaries - self.centre) / self.scale
        return np.concatenate([standard, standard**2], axis=-1)

    def __call__(self, summaries: Floats) -> Floats:
        return self.intercepts + self.terms(summaries) @ self.slopes


class Covariance(NamedTuple):
    matrix: Floats


class BoxedPrior(Uniform):
    """Uniform in the box, but for the unknowns that take a normal fitted to earlier draws.

    It is fitted to their normal scores, so no bound cuts it off: an uninformed unknown stays uniform.
    """

    def __init__(self, experiment: Experiment, box: Box, earlier: Sequence[Posterior]) -> None:
        super().__init__(dict(zip(experiment.unknowns, zip(*box, strict=True), strict=True)))
        self.experiment, self.normals = experiment, []
        for posterior in earlier:
            columns = [self.names.index(name) for name in posterior.samples]
            scores = self._scores(posterior.samples.to_numpy(), columns)
            self.normals.append((columns, Normal(*moments(scores, posterior.weights))))
            self.bounds[columns] = experiment.bounds[columns]

    def _scores(self, values: Floats, columns: list[int]) -> Floats:
        low, high = self.experiment.bounds[columns].T
        return ndtri(np.clip((values - low) / (high - low), 1e-12, 1 - 1e-12))

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        theta = super().sample(count, rng)
        for columns, normal in self.normals:
            scores = np.zeros_like(theta)
            scores[:, columns] = normal.sample(count, rng)
            theta[:, columns] = self.experiment.values(scores)[:, columns]
        return theta

    def log_density(self, theta: Floats) -> Floats:
        density = super().log_density(theta)
        for columns, normal in self.normals:
            scores = self._scores(theta[:, columns], columns)
            density += ((scores**2).sum(axis=1) - normal.radius(scores) ** 2) / 2
        return density


@dataclass(frozen=True)
class Paper(Method):
    """`earlier` are posteriors that serve as priors, with their columns named as here."""

    earlier: Sequence[Posterior] = ()
    results = Box, Regression, Covariance

    @cached_property
    def observed(self) -> dict[str, Floats]:
        return {each.name: value for each, value in self.problem.experiment.pooled(self.problem.data).items()}

    def pilot(self, lent_regions: Any, lent: Table) -> tuple[dict[str, Box], Table]:
        """Rounds of rejection ABC on L, from near the typical values: most of the prior fills the well."""
        experiment, rounds = self.problem.experiment, []
        typical, is_log = np.transpose([(each.typical, each.is_log) for each in experiment.unknowns.values()])
        low, high = experiment.bounds.T
        box = Box(low, np.where(is_log, np.minimum(low + 4 * typical, high), high))
        for step in range(PILOT_ROUNDS):
            rounds.append(self._drawn(box, 2 * self.sizes.pilot_batch, Stage.PILOT, step))
            theta, summaries = np.hsplit(rounds[-1].values, [len(low)])
            distances = (((summaries - list(self.observed.values())) / spread(summaries)) ** 2).sum(axis=1)
            kept = theta[distances <= np.quantile(distances, PILOT_KEPT)]
            box = Box(*np.clip(kept.mean(axis=0) + np.outer([-1, 1], BOX_SDS * kept.std(axis=0)), low, high))
        return {NAME: box}, {"pilot": rounds[0]._replace(values=np.vstack([rows.values for rows in rounds]))}

    def training(self, regions: Mapping[str, Box], table: Table, share: tuple[int, int] = (0, 1)) -> Table:
        return {NAME: self._drawn(regions[NAME], self.sizes.training, Stage.TRAINING, share=share)}

    def regression(self, regions: Any, table: Table) -> dict[str, Regression]:
        theta, summaries = np.hsplit(table[NAME].values, [table[NAME].inputs])
        scaling = Regression(summaries.mean(axis=0), spread(summaries), np.empty(0), np.empty(0))
        slopes = stepwise_bic(terms := scaling.terms(summaries), theta)
        return {
            NAME: scaling._replace(intercepts=theta.mean(axis=0) - terms.mean(axis=0) @ slopes, slopes=slopes)
        }

    def explained(self, regions: Any, table: Table, regressions: Any) -> list[tuple[str, float, list[str]]]:
        theta, summaries = np.hsplit(table[NAME].values, [table[NAME].inputs])
        shares = 1 - (theta - regressions[NAME](summaries)).var(axis=0) / theta.var(axis=0)
        terms = np.array([*self.observed, *(f"({name})²" for name in self.observed)])
        kept = [terms[slopes != 0].tolist() for slopes in regressions[NAME].slopes.T]
        return list(zip(self.problem.experiment.unknowns, shares, kept, strict=True))

    def covariance(self, regions: Mapping[str, Box], table: Table, regressions: Any) -> dict[str, Covariance]:
        """W, from fresh experiments at the regressions' estimate."""
        estimate = np.clip(regressions[NAME](np.array(list(self.observed.values()))), *regions[NAME])
        rows = self.problem.run(
            self._simulate, np.tile(estimate, (self.sizes.covariance, 1)), Stage.COVARIANCE
        )
        return {NAME: Covariance(moments(regressions[NAME](rows[:, len(estimate) :]))[1])}

    def sample(self, regions: Any, regressions: Any, covariances: Any, sampler: str = "asmc") -> Posterior:
        problem, regression = self.problem, regressions[NAME]
        return asmc(
            lambda theta, rng: regression(self._simulate(theta, rng)),
            BoxedPrior(problem.experiment, regions[NAME], self.earlier),
            regression(np.array([*self.observed.values()])),
            self.sizes.budget,
            problem.rng(Stage.FINAL),
            distance=mahalanobis(covariances[NAME].matrix),
            particles=self.sizes.particles,
            method=sampler,
            tolerance=self.sizes.tolerance,
            adjust=False,
            split_peaks=False,
            threads=problem.threads,
            batch_size=BATCH_SIZE,
            checkpoint=problem.checkpoint,
        )

    def final(self, regions: Any, table: Table, regressions: Any, covariances: Any) -> Fitted:
        """ASMC, and then new experiments from its posterior, to see whether the data are like them."""
        problem, rng = self.problem, self.problem.rng(Stage.EXPERIMENTS)
        posterior, prior = (
            self.sample(regions, regressions, covariances),
            BoxedPrior(problem.experiment, regions[NAME], self.earlier),
        )
        theta = posterior.resample(self.sizes.covariance, rng).to_numpy()
        again = problem.run(self._simulate, theta, Stage.EXPERIMENTS)[:, theta.shape[1] :]
        scores = ([*self.observed.values()] - again.mean(axis=0)) / spread(again)
        near = np.abs(theta[..., None] - prior.bounds) < AT_EDGE * np.diff(prior.bounds)
        info = {
            "misfit": Misfit.among([outliers(dict(zip(self.observed, scores, strict=True)))])._asdict(),
            "missed_region": bool(
                (near.mean(axis=0)[prior.bounds != problem.experiment.bounds] > AT_EDGE).any()
            ),
        }
        simulations = posterior.simulations + 2 * self.sizes.covariance
        factors = rng.standard_normal((len(posterior.weights), len(problem.experiment.factors)))
        return Fitted(
            replace(posterior, simulations=simulations, info=posterior.info | info),
            factors,
            pd.DataFrame(columns=WELL_COLUMNS),
            {},
            regions,
            regressions,
        )

    def _simulate(self, theta: Floats, rng: np.random.Generator) -> Floats:
        experiment = self.problem.experiment
        scores = rng.standard_normal((len(theta), len(experiment.unknowns) + len(experiment.factors)))
        return np.column_stack(list(experiment.pooled(experiment.simulate(theta, scores, rng)).values()))

    def _drawn(
        self, box: Box, count: int, stage: Stage, step: int = 0, share: tuple[int, int] = (0, 1)
    ) -> Rows:
        prior = BoxedPrior(self.problem.experiment, box, self.earlier)
        values = self.problem.run(
            self._simulate, prior.sample(count, self.problem.rng(stage, step)), stage, step, share=share
        )
        return Rows([*prior.names, *self.observed], len(prior.names), values)
