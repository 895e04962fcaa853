"""The factors on the typical sizes of effects and errors. They differ from lab to lab, and are learnt."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cellabc.inference.arrays import Floats
from cellabc.quantities import Parameter

# A factor is normal with this mean and sd, and 0 where that is negative: one lab in three has no such error.
FACTOR_MEAN, FACTOR_SD = 0.7, 1.6
TYPICAL_SCORE = (1 - FACTOR_MEAN) / FACTOR_SD
# No model is exact, so the factor on what it misses is lognormal, with this sd. It has a least value, as
# without one a count near 0 would be held to more than the model and its emulator can give.
DISCREPANCY_SD, MIN_DISCREPANCY_FACTOR = 0.7, 0.35
SHARED_DISCREPANCY = "what the model misses in all wells"
# The sd of one condition's or period's own effect in a batch is lognormal, with this median and sd. So wide a
# prior leaves it to the batches, as a paired t test does.
INTERACTION_SD, INTERACTION_LOG_SD = 0.2, 1.2


class Factors(NamedTuple):
    """`values` is (particles, names + 1). Its last column is 1, the factor of whatever is not learnt."""

    names: Sequence[str]
    effects: Sequence[Parameter]
    values: Floats

    @classmethod
    def from_scores(
        cls,
        names: Sequence[str],
        effects: Sequence[Parameter],
        scores: Floats,
        log_sds: Floats,
        minima: Floats,
    ) -> Factors:
        """Transform (particles, names) standard normal `scores`. A factor with a `log_sds` of 0 is normal."""
        values = np.maximum(
            np.where(log_sds, np.exp(log_sds * scores), FACTOR_MEAN + FACTOR_SD * scores), minima
        )
        if SHARED_DISCREPANCY in names:
            # A model that misses the wells' mean is no better on their differences. Otherwise a fit could
            # give up the mean, and take its rates from how the wells scatter.
            values = np.where(
                minima, np.maximum(values, values[:, [names.index(SHARED_DISCREPANCY)]]), values
            )
        return cls(names, effects, np.column_stack([values, np.ones(len(scores))]))

    def select(self, names: Sequence[str]) -> Floats:
        return self.values[:, [self.names.index(name) if name in self.names else -1 for name in names]]

    @property
    def well_sds(self) -> Floats:
        """(particles, effects), as are `batch_sds` and `interaction_sds`."""
        return self.select(list(map(name_well_factor, self.effects))) * [
            effect.well_sd for effect in self.effects
        ]

    @property
    def batch_sds(self) -> Floats:
        return self.select(list(map(name_batch_factor, self.effects))) * [
            effect.batch_sd for effect in self.effects
        ]

    @property
    def interaction_sds(self) -> Floats:
        return INTERACTION_SD * self.select(list(map(name_interaction_factor, self.effects)))

    @property
    def discrepancy(self) -> Floats:
        """(particles,), the factor on the shared discrepancy."""
        return self.select([SHARED_DISCREPANCY])[:, 0]


def name_well_factor(effect: Parameter) -> str:
    return effect.source or effect.name


def name_batch_factor(effect: Parameter) -> str:
    return f"{name_well_factor(effect)} by batch"


def name_interaction_factor(effect: Parameter) -> str:
    return f"the changes of {name_batch_factor(effect)}"
