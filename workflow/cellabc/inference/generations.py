"""One generation of each sampler: a population goes in, and one with a smaller tolerance comes out.

asmc  Vo et al. (2015): drop the furthest, and simulate until as many newcomers meet the new tolerance.
smc   Toni et al. (2009): as asmc, but a whole population of newcomers must meet it.
apmc  Lenormand et al. (2013): make a fixed number of proposals, and keep the nearest.
apmc_all  APMC as Vo et al. describe it: propose once for each dropped particle, and keep every proposal.
rsmc  Drovandi and Pettitt (2011): replace the dropped by copies, and move these by repeated MCMC.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from cellabc.inference.arrays import Floats, effective_size, moments
from cellabc.inference.kernel import Kernel
from cellabc.inference.population import Population
from cellabc.inference.priors import Prior

# RSMC repeats its moves until a copy stays unmoved with at most this probability.
STAY_CHANCE = 0.01


@dataclass
class Run:
    """What the generations of one run share."""

    prior: Prior
    evaluate: Callable[[Floats, int], Population]  # parameters, and the number of simulations so far
    rng: np.random.Generator
    budget: int
    particles: int
    drop: float
    round_sizes: tuple[int, int]
    enough_ess: float
    split_peaks: bool
    spent: int = 0

    @property
    def survivors(self) -> int:
        return max(2, round(self.particles * (1 - self.drop)))

    def simulate(self, theta: Floats) -> Population:
        """The population of as many of these rows as the budget allows."""
        theta = theta[: self.budget - self.spent]
        self.spent += len(theta)
        return self.evaluate(theta, self.spent)

    def rounds(self, draw: Callable[[int], Floats], tolerance: float, wanted: int) -> Iterator[Population]:
        """Simulate until `wanted` proposals meet the tolerance or the budget ends."""
        tried = met = 0
        while met < wanted and self.spent < self.budget:
            size = np.clip(0.8 * (wanted - met) * (tried + 1) / (met + 1), *self.round_sizes)
            proposals = self.simulate(draw(int(size)))
            tried, met = tried + len(proposals), met + proposals.count_within(tolerance)
            yield proposals

    def has_enough(self, population: Population) -> bool:
        return effective_size(population.weights) >= self.enough_ess


def first_generation(run: Run, tolerance: float) -> Population:
    rounds = run.rounds(lambda count: run.prior.sample(count, run.rng), min(tolerance, 1e300), run.particles)
    population = next(rounds).nearest(run.particles)
    for proposals in rounds:
        population = (population + proposals).nearest(run.particles)
    population = population[np.isfinite(population.distances)]
    if len(population) < 2:
        raise ValueError(f"fewer than two of {run.spent} simulations gave a finite distance")
    return population


def asmc_generation(run: Run, population: Population, floor: float) -> Population:
    survivors = population.nearest(max(run.survivors, population.count_within(floor)))
    tolerance = max(survivors.tolerance, floor)
    return _refill(run, population, survivors, tolerance, max(1, run.particles - len(survivors)))


def smc_generation(run: Run, population: Population, floor: float) -> Population:
    return _refill(
        run, population, population, max(population.nearest(run.survivors).tolerance, floor), run.particles
    )


def apmc_generation(run: Run, population: Population, floor: float) -> Population:
    return _refill(run, population, population, np.inf, round(run.particles * run.drop / (1 - run.drop)))


def apmc_all_generation(run: Run, population: Population, floor: float) -> Population:
    """No newcomer has to meet a tolerance, so the largest distance fluctuates."""
    survivors = population.nearest(run.survivors)
    kernel = Kernel(survivors.theta, survivors.weights, run.split_peaks)
    proposals = run.simulate(kernel.sample(max(1, run.particles - len(survivors)), run.prior, run.rng))
    newcomers = _weight_proposals(run, kernel, proposals[np.isfinite(proposals.distances)])
    # The budget may end within a generation, and the particles that were not replaced then stay.
    return population.nearest(run.particles - len(newcomers)).merged(newcomers, run.particles)


def _weight_proposals(run: Run, kernel: Kernel, proposals: Population) -> Population:
    log_weights = run.prior.log_density(proposals.theta) - kernel.log_density(proposals.theta)
    return replace(proposals, log_weights=log_weights)


def _refill(
    run: Run, population: Population, parents: Population, tolerance: float, wanted: int
) -> Population:
    """The nearest of the old and the new. If the budget ends first, that is still a full population."""
    kernel, newcomers = Kernel(parents.theta, parents.weights, run.split_peaks), population[:0]
    merged = population
    for proposals in run.rounds(lambda count: kernel.sample(count, run.prior, run.rng), tolerance, wanted):
        newcomers += _weight_proposals(run, kernel, proposals[proposals.distances <= merged.tolerance])
        merged = population.merged(newcomers, run.particles)
        if run.has_enough(merged):
            break
    return merged


def rsmc_generation(run: Run, population: Population, floor: float) -> Population:
    survivors = population.nearest(max(run.survivors, population.count_within(floor)))
    tolerance, rng = max(survivors.tolerance, floor), run.rng
    copies = survivors[
        rng.choice(len(survivors), max(1, run.particles - len(survivors)), p=survivors.weights)
    ]
    mean, covariance = moments(survivors.theta, survivors.weights)
    moves = accepted = 0
    while moves == 0 or (1 - accepted / moves / len(copies)) ** moves > STAY_CHANCE:
        if run.spent >= run.budget:
            return population
        theta = copies.theta + rng.multivariate_normal(0 * mean, covariance, len(copies))
        log_ratio = run.prior.log_density(theta) - run.prior.log_density(copies.theta)
        rows = np.flatnonzero(-rng.exponential(size=len(copies)) < log_ratio)
        moves += 1
        if len(rows):
            proposals = run.simulate(theta[rows])
            met = np.flatnonzero(proposals.distances <= tolerance)
            choice = np.arange(len(copies))
            choice[rows[met]] = len(copies) + met
            copies, accepted = (copies + proposals)[choice], accepted + len(met)
    return survivors.merged(replace(copies, log_weights=np.zeros(len(copies))), run.particles)


GENERATIONS = {
    "asmc": asmc_generation,
    "smc": smc_generation,
    "apmc": apmc_generation,
    "apmc_all": apmc_all_generation,
    "rsmc": rsmc_generation,
}
