"""The scale on which a simulator's inputs are emulated, and on which random effects act."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cellabc.inference.arrays import Floats
from cellabc.quantities import Parameter

# In log odds. Effects are clipped to this, so that their exponentials cannot overflow.
MAX_EFFECT = 20


class InputScale(NamedTuple):
    """Each input's lower limit, the width up to its upper limit, and its `Parameter.scale_offset`."""

    low: Floats
    width: Floats
    offset: Floats

    @classmethod
    def from_parameters(cls, parameters: Iterable[Parameter]) -> InputScale:
        rows = [(*parameter.limits, parameter.scale_offset) for parameter in parameters]
        low, high, offset = np.reshape(rows, (-1, 3)).T
        return cls(low, high - low, offset)

    def transform(self, values: Floats) -> Floats:
        return np.sign(self.offset) * np.log1p((values - self.low) / self.offset)

    def invert(self, scaled: Floats) -> Floats:
        return self.low + self.offset * np.expm1(np.sign(self.offset) * scaled)

    def shift(self, values: Floats, effects: NDArray[np.floating]) -> tuple[Floats, Floats]:
        """Return the values after the `effects`, and the slopes of their transforms against the effects."""
        distances = values - self.low
        odds = distances * np.exp(np.clip(effects, -MAX_EFFECT, MAX_EFFECT))
        fractions = odds / (odds + (self.width - distances))
        distances = self.width * fractions
        return self.low + distances, distances * (1 - fractions) / np.abs(distances + self.offset)
