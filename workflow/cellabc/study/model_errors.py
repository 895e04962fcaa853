"""The part of a model's error that its parameters absorb, and that no residual can therefore show.

A model that matches other cells to within their noise still does so at a D and a λ that are a little off.
So each draw is multiplied by a lognormal error of sd `Parameter.model_sd`, which a condition's periods share.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cellabc.files import seed_from
from cellabc.inference.arrays import Floats
from cellabc.inference.posterior import Posterior
from cellabc.quantities import EARLIER, Parameter

# Like cells have nearly the same error in these, so it cancels in a contrast. That in λ changes with death.
CANCELLING_PARAMETERS = ("D",)


def draw_model_errors(name: str, log_sd: float, count: int) -> Floats:
    """Return the factors on the unknown `name`. They depend on nothing else, so they can be removed again."""
    levels = (np.random.default_rng(seed_from(name.replace(EARLIER, ""))).permutation(count) + 0.5) / count
    return np.exp(log_sd * ndtri(levels))


def apply_model_errors(
    samples: pd.DataFrame, unknowns: Mapping[str, Parameter], power: int = 1
) -> pd.DataFrame:
    """Return `samples` with the errors or, at a `power` of −1, again without: as the model fitted them."""
    changed = {
        name: np.clip(
            samples[name] * draw_model_errors(name, power * parameter.model_sd, len(samples)),
            *parameter.limits,
        )
        for name, parameter in unknowns.items()
        if parameter.model_sd
    }
    return samples.assign(**changed)


def remove_model_errors(posterior: Posterior, unknowns: Mapping[str, Parameter]) -> Posterior:
    """Return `posterior` with the draws of `unknowns` as the model fitted them."""
    return replace(posterior, samples=apply_model_errors(posterior.samples, unknowns, power=-1))
