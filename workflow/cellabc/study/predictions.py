"""New experiments from a posterior, set against the data."""

import numpy as np
import pandas as pd

from cellabc.assays.fit import load_problem
from cellabc.assays.records import Fit
from cellabc.inference.arrays import Floats
from cellabc.inference.posterior import Posterior
from cellabc.inference.problem import Stage

PREDICTIVE_DRAWS, EVERY_TIME = 50, 10**6


def predictions(
    fit: Fit, posterior: Posterior, factor_scores: pd.DataFrame, threads: int = 1
) -> pd.DataFrame:
    """Each summary over the wells as observed, with its median and 90% range in new wells and batches."""
    problem = load_problem(fit, threads, most_times=EVERY_TIME)
    experiment, rng = problem.experiment, problem.rng(Stage.PREDICTION)
    rows = rng.choice(len(posterior.weights), PREDICTIVE_DRAWS, p=posterior.weights)
    # A level that the fit did not meet has its prior.
    factors = [
        factor_scores[name].to_numpy()[rows] if name in factor_scores else rng.standard_normal(len(rows))
        for name in experiment.factors
    ]
    draws = np.column_stack([posterior.samples[list(experiment.unknowns)].to_numpy()[rows], *factors])

    def simulate(draws: Floats, rng: np.random.Generator) -> Floats:
        data = experiment.simulate(draws[:, : len(experiment.unknowns)], draws, rng)
        return np.column_stack(list(experiment.pooled(data).values()))

    simulated = problem.run(simulate, draws, Stage.PREDICTION)[:, draws.shape[1] :]
    low, median, high = np.quantile(simulated.clip(0), [0.05, 0.5, 0.95], axis=0, method="weibull")
    observed = experiment.pooled(problem.data)
    table = pd.DataFrame(list(observed))[["kind", "place", "time_h", "name", "inner_um", "outer_um"]]
    table = table.assign(observed=np.array(list(observed.values())), q05=low, median=median, q95=high)
    return table.assign(fitted=table["time_h"] <= fit.ends_h[-1]).sort_values("time_h", kind="stable")
