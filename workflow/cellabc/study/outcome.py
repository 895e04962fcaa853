"""What a fit leaves beside its posterior, so that tables and figures need neither its model nor its data."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cellabc.inference.experiment import Experiment
from cellabc.inference.method import Fitted
from cellabc.inference.posterior import Posterior


def described(
    fitted: Fitted, experiment: Experiment, earlier_stages: Mapping[str, int], **more: Any
) -> Posterior:
    """`earlier_stages` counts the simulations before the last stage."""
    posterior, unknowns = fitted.posterior, experiment.unknowns.values()
    factors = experiment.compute_factors(np.hstack([np.zeros(posterior.samples.shape), fitted.factor_scores]))
    sds = {"well_cv": np.median(factors.well_sds, axis=0), "batch_cv": np.median(factors.batch_sds, axis=0)}
    stages = {**earlier_stages, "final": posterior.simulations}
    grown = sum(well.setup.summaries[-1].time_h > 0 for well in experiment.wells)
    info = {
        "unknowns": {name: asdict(each) for name, each in experiment.unknowns.items()},
        # What the interval generalises over.
        "replicates": "batches"
        if any(each.batch_sd for each in unknowns)
        else "wells"
        if grown > 1
        else "one well",
        "variation": {
            effect.name: {level: sizes[column] for level, sizes in sds.items()}
            for column, effect in enumerate(experiment.effects)
        },
        "simulations_by_stage": stages,
    }
    return replace(posterior, simulations=sum(stages.values()), info=posterior.info | info | more)
