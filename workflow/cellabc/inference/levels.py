"""What a posterior on the emulator says of the wells and batches, and of the model's fit to them."""

from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc, ndtr

from cellabc.inference.arrays import Floats
from cellabc.inference.likelihood import Likelihood
from cellabc.inference.method import WELL_COLUMNS
from cellabc.inference.misfit import MISFIT_LEVEL, MOST_CULPRITS, Misfit, outliers


class Levels:
    """`inputs` holds, for each well, a draw of its own inputs for each particle."""

    def __init__(self, likelihood: Likelihood, scores: Floats, rng: np.random.Generator) -> None:
        self.experiment, self.batch_effects = likelihood.experiment, likelihood.latents.batch_effects
        self.scores, self.solution = scores, likelihood.solve(scores, rng)
        self.inputs = self.solution.inputs

    def wells(self) -> pd.DataFrame:
        """A row for each well and each unknown that varies between wells."""
        rows = [
            (well.name, name, draws.mean(), draws.std(), *np.quantile(draws, [0.05, 0.95]))
            for well, inputs in zip(self.experiment.wells, self.inputs, strict=True)
            for (name, parameter), draws in zip(well.setup.inputs.items(), inputs.T, strict=True)
            if name in self.experiment.unknowns and parameter.varies
        ]
        return pd.DataFrame(rows, columns=WELL_COLUMNS)

    def low_costs(self) -> dict[str, float]:
        """For each unknown, how much less likely the data are at its lowest tenth of values, in logs.

        Near 0 the data have nothing against them, and only the other unknowns' priors make them rare.
        """
        likelihood, lowest = (
            self.solution.log_likelihood,
            self.scores.argsort(axis=0)[: len(self.scores) // 10],
        )
        return dict(
            zip(self.experiment.unknowns, likelihood.mean() - likelihood[lowest].mean(axis=0), strict=False)
        )

    def _pool_residuals(self, allows_discrepancy: bool) -> dict[str, float]:
        """Return each summary's standard score over all wells, whose sd may include their shared error."""
        rows: dict[str, list[tuple[float, float]]] = {}
        solution = self.solution
        for well, residuals, sds in zip(
            self.experiment.wells, solution.residuals, solution.discrepancy_sds, strict=True
        ):
            summaries = compress(well.setup.summaries, well.is_seen)
            for summary, *means in zip(summaries, residuals.mean(axis=0), sds.mean(axis=0), strict=True):
                rows.setdefault(summary.name, []).append(tuple(means))
        return {
            name: residual / np.sqrt(len(wells) + allows_discrepancy * shared_sd**2)
            for name, wells in rows.items()
            for residual, shared_sd in [np.sum(wells, axis=0)]
        }

    def misses(self) -> list[str]:
        """What the wells agree in showing and the model does not, even if its errors allow for it."""
        pooled = outliers(self._pool_residuals(allows_discrepancy=False))
        missed = (name for name in pooled if pooled[name] < MISFIT_LEVEL)
        return sorted(missed, key=pooled.__getitem__)[:MOST_CULPRITS]

    def misfit(self) -> Misfit:
        """A fault that the levels absorb shows in them: as a vast effect, or one that goes with the time."""
        experiment = self.experiment
        freedom = max(1, sum(well.is_seen.sum() for well in experiment.wells) - len(experiment.unknowns))
        whole = {"": chdtrc(freedom, self.solution.squares.mean() - len(experiment.unknowns))}
        factors = self.scores[:, len(experiment.unknowns) :].mean(axis=0)
        extremes = {
            f"so much scatter in {name}": ndtr(-z)
            for name, z in zip(experiment.factors, factors, strict=True)
        }
        worst: dict[str, float] = {}
        for (_, effect, unknown), z in zip(
            self.batch_effects, self.solution.latent_scores.mean(axis=0), strict=False
        ):
            if z and not unknown:
                meaning = experiment.effects[effect].meaning
                worst[meaning] = max(worst.get(meaning, 0), z, key=abs)
        extremes |= {name: p * len(experiment.batches[0]) for name, p in outliers(worst).items()}
        pooled = outliers(self._pool_residuals(allows_discrepancy=True))
        return Misfit.among([whole, pooled, extremes, self._effects_by_time()])

    def _effects_by_time(self) -> dict[str, float]:
        """An analysis of variance of the wells' own effects, between wells that end at different times."""
        tests = {}
        for column, effect in enumerate(self.experiment.effects):
            acts = np.array(
                [self.experiment.loadings(well.setup)[column].any() for well in self.experiment.wells]
            )
            ends = np.array([well.setup.summaries[-1].time_h for well in self.experiment.wells])[acts]
            scores, groups = np.array(self.solution.well_scores)[acts, :, column], np.unique(ends)
            if 1 < len(groups) < len(ends):
                within = sum(scores[ends == end].var(axis=0) * np.sum(ends == end) for end in groups)
                between, freedom = (
                    scores.var(axis=0) * len(ends) - within,
                    (len(groups) - 1, len(ends) - len(groups)),
                )
                p_values = fdtrc(*freedom, between / within * freedom[1] / freedom[0])
                tests[f"so large a change in {effect.meaning} between times"] = np.median(p_values)
        return tests
