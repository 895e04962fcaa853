"""How well a model predicts wells that it did not see, with all its unknowns free or some of them fixed."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from cellabc.inference.arrays import Normal
from cellabc.inference.emulator import Emulator
from cellabc.inference.experiment import Experiment
from cellabc.inference.likelihood import Likelihood
from cellabc.inference.problem import Problem
from cellabc.inference.smc import sample_smc

MOST_FOLDS, PARTICLES = 3, 256


def folds(problem: Problem) -> Iterator[Problem]:
    """Each lacks a share of the wells. A lone well is left without its last time, if it has another."""
    experiment, wells = problem.experiment, problem.experiment.wells
    grown = [number for number, well in enumerate(wells) if well.setup.summaries[-1].time_h > 0]
    if len(grown) > 1:
        hidden = [dict.fromkeys(grown[fold::MOST_FOLDS], 0.0) for fold in range(min(MOST_FOLDS, len(grown)))]
    else:
        times = sorted({each.time_h for each in wells[grown[0]].setup.summaries} - {0})
        hidden = [{grown[0]: time} for time in times[-2:-1]]
    for after_h in hidden:
        kept = [
            well._replace(
                is_seen=well.is_seen
                & [each.time_h <= after_h.get(n, np.inf) for each in well.setup.summaries]
            )
            for n, well in enumerate(wells)
        ]
        yield replace(problem, experiment=Experiment(experiment.unknowns, kept))


def log_scores(
    problem: Problem, emulators: Mapping[str, Emulator], guess: Normal, fixed: Mapping[str, float]
) -> list[float]:
    """For each fold, the log density of what it lacks, up to a constant that `fixed` does not change."""
    unknowns = {
        name: replace(each, prior=(fixed[name], fixed[name]), shape=None) if name in fixed else each
        for name, each in problem.experiment.unknowns.items()
    }
    problem = replace(problem, experiment=Experiment(unknowns, problem.experiment.wells))
    # The scores of what is fixed keep their prior.
    is_free = np.array([name not in fixed for name in unknowns] + [True] * len(problem.experiment.factors))
    start = Normal(guess.centre * is_free, guess.covariance * np.outer(is_free, is_free) + np.diag(~is_free))
    whole, scores = Likelihood(problem, emulators), []
    for number, fold in enumerate(folds(problem)):
        part = Likelihood(fold, emulators)
        draws = sample_smc(part, start, PARTICLES, problem.rng("held out", number), is_rough=True)
        scores.append(float(logsumexp(whole(draws) - part(draws)) - np.log(len(draws))))
    return scores
