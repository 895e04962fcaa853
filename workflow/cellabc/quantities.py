"""A model's named parameters, and an assay's named summaries."""

from dataclasses import dataclass
from math import erfc, log1p
from typing import Any, NamedTuple

import numpy as np

# In a fit of two stages the first stage's unknowns end in this; in a contrast, the reference's do.
EARLIER, REFERENCE = "_earlier", "_reference"
# A brake's log would be infinite at its limit, so it is taken from this multiple of its range.
BRAKE_REACH = 1.1


class Shape(NamedTuple):
    """A normal prior, on the parameter's log scale if it has one. What falls beyond a limit lies on it.

    Scores within `flat` of 0 give the centre itself. Both leave a simpler model a share of the prior.
    """

    centre: float
    sd: float
    flat: float = 0


@dataclass(frozen=True)
class Parameter:
    """`limits` are all that the model can hold, and `prior` bounds a uniform prior within them.

    Where there is a `shape`, that is the prior.
    The search starts near `typical`, on a log scale if `is_log`. `well_sd` and `batch_sd` are the typical
    sds of the effects of a well and of a batch, which add to the log odds of the value's place between
    its limits: far below the upper limit, they are coefficients of variation. Effects of one `source`
    grow and shrink together from lab to lab. A value above `plausible` points to a mistake in the input.
    """

    name: str
    symbol: str
    unit: str
    meaning: str
    limits: tuple[float, float]
    typical: float
    is_log: bool = False
    prior: tuple[float, float] | None = None
    well_sd: float = 0
    batch_sd: float = 0
    source: str = ""
    plausible: float | None = None
    # It is 0 in cells that cannot divide.
    is_division: bool = False
    # The setting that raises the upper limit, and how.
    limit_remedy: str = ""
    shape: Shape | None = None
    # The value that switches its mechanism off.
    off: float | None = None
    # The classical model lacks it. It is the same in every period.
    is_added: bool = False
    # It changes what is measured at 0 h too.
    affects_start: bool = False
    # For a value that may well be 0: the sd above which it is vague.
    vague_sd: float | None = None
    # What is left up to its upper limit multiplies a rate, so the log of that is its natural scale.
    is_brake: bool = False
    # The offset of its log scale, if not a quarter of its typical value.
    offset: float = 0
    # The sd of the log of its error where the model fits the data but is not the truth; see model_errors.py.
    model_sd: float = 0

    @property
    def bounds(self) -> tuple[float, float]:
        return self.prior or self.limits

    @property
    def log_offset(self) -> float:
        """A log with this offset reaches the lower limit."""
        return self.offset or (self.typical - self.limits[0]) / 4

    @property
    def scale_offset(self) -> float:
        """The offset of the log on which it is emulated: vast if it is linear, and negative for a brake."""
        factor = -BRAKE_REACH if self.is_brake else 100
        return self.log_offset if self.is_log else factor * (self.limits[1] - self.limits[0])

    @property
    def off_probability(self) -> float:
        """The prior's mass at its lower limit, if that switches its mechanism off."""
        if not (self.shape and self.off == self.limits[0]):
            return 0
        centre, sd, _ = self.shape
        distance = log1p((centre - self.off) / self.log_offset) if self.is_log else centre - self.off
        return erfc(distance / sd / 2**0.5) / 2

    def at(self, scores: Any) -> Any:
        """The values of a prior with a `shape` at standard normal scores."""
        assert self.shape
        centre, sd, flat = self.shape
        steps, origin = sd * (scores - np.clip(scores, -flat, flat)), self.limits[0] - self.log_offset
        values = origin + (centre - origin) * np.exp(steps) if self.is_log else centre + steps
        return np.clip(values, *self.limits)

    @property
    def varies(self) -> bool:
        return bool(self.well_sd or self.batch_sd)

    @property
    def label(self) -> str:
        return f"{self.symbol} ({self.unit})" if self.unit else self.symbol


class Summary(NamedTuple):
    """Its error has the sd `error + error_share × value`; `shared_error_share` is common to its time."""

    kind: str
    place: int  # the rank, region or band, from 1; 0 where there is only one
    time_h: float
    name: str
    resolution: float
    source: str = ""
    error: float = 0
    error_share: float = 0
    shared_error_share: float = 0
    # Over wells, the values are sorted and not averaged.
    is_ranked: bool = False
    # It follows from the others, so it is shown and not fitted.
    is_implied: bool = False
    # The share of its error's variance that is the same at all of a well's times.
    lasting: float = 0
    # The kind of count, at its place and time, of which it is a share.
    share_of: str = ""
    # The typical sd of the model's error that a condition's wells share: this, plus a fraction of the value.
    discrepancy: float = 0
    relative_discrepancy: float = 0
    # Of a ring: its least and greatest distance from the colony's centre.
    inner_um: float | None = None
    outer_um: float | None = None


# The kinds of summary that count cells.
COUNTED = ("count", "band", "ring")
# These mean the same under any model.
GROWTH_RATE = Parameter(
    "growth_rate", "growth rate", "1/h", "net divisions per cell in view", (-1, 1), 0.03, vague_sd=0.007
)
DIVISION_SHARE = Parameter(
    "division_share",
    "division share",
    "",
    "share of the advance due to net growth",
    (-1, 1),
    0.3,
    vague_sd=0.15,
)
# A front that moves less than this has no share to speak of.
LEAST_ADVANCE_UM = 10
# The upper end of a 90% interval.
UPPER = 0.95
