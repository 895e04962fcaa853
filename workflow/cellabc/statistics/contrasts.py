"""The contrast record, which readouts, fits and tracks share."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from cellabc.statistics.estimates import Estimate, Interval, compute_critical_t

NO_INTERVAL: Interval = (np.nan, np.nan)
UNBOUNDED: Interval = (-np.inf, np.inf)
REMARK: Interval = (0.0, 0.0)


class ContrastStatus(StrEnum):
    """From the most severe. Only HIGHER and LOWER are findings."""

    NO_RESULT = "no_result"
    UNLIKE_STEPS = "unlike_steps"
    UNLIKE_TIMES = "unlike_times"
    ONE_TRACK = "one_track"
    DOUBTFUL = "doubtful"
    ONE_WELL = "one_well"
    NO_SPREAD = "no_spread"
    CONFOUNDED = "confounded"
    UNDECIDED = "undecided"
    ONE_ANIMAL = "one_animal"
    EXPLORATORY = "exploratory"
    NO_CLEAR_DIFFERENCE = "no_clear_difference"
    HIGHER = "higher"
    LOWER = "lower"


FINDINGS = ContrastStatus.HIGHER, ContrastStatus.LOWER


class DiagnosticFlag(NamedTuple):
    """A reason to doubt a contrast. The report words it from `code`, `subject` and `counts`.

    subject: the condition that it concerns, or "" for both sides.
    shift: the range of what it may add to the contrast's effect. A verdict that such a shift could overturn
        gives way to `status`. So UNBOUNDED withholds any verdict, and REMARK none.
    """

    code: str
    status: ContrastStatus
    subject: str = ""
    shift: Interval = UNBOUNDED
    counts: tuple[int, ...] = ()

    def negate_shift(self) -> DiagnosticFlag:
        """Turn a shift of the reference's mean into one of the effect."""
        return self._replace(shift=(-self.shift[1], -self.shift[0]))


def select_most_severe(flags: Iterable[DiagnosticFlag]) -> ContrastStatus:
    return min((flag.status for flag in flags), key=list(ContrastStatus).index)


class BlockEffects(NamedTuple):
    """What the variation between blocks adds to a paired contrast. It is 0 where there is no effect.

    additive_variance: the variance of the mean that blocks add to both sides; it is felt by the ratio.
    relative_variance: that of the mean factor by which they multiply both; it is felt by the difference.
    """

    additive_variance: float = 0
    relative_variance: float = 0
    df: float = np.inf

    def compute_critical_t(self, family_level: float) -> float:
        """All contrasts share this error beside their own, so it gets half of the error rate."""
        return compute_critical_t(self.df, (1 + family_level) / 2)


class Comparison(NamedTuple):
    """The numbers of a contrast.

    effect: the tested mean minus the reference's or, if `is_log`, the logarithm of their ratio.
    reference_variance, covariance: of the reference's mean, and of it with `effect`; NaN for no ratio.
    reference_fraction: the part of the effect's variance that other contrasts with that reference share.
    design: how the replicates were compared; see `comparisons.Design`.
    has_own_variances: the sides are independent, and no other group informs their variances.
    """

    effect: Estimate = Estimate(np.nan, np.nan, np.nan)
    tested_mean: float = np.nan
    reference_mean: float = np.nan
    tested_count: int = 0
    reference_count: int = 0
    is_log: bool = False
    reference_variance: float = np.nan
    covariance: float = np.nan
    reference_fraction: float = 0
    design: str = ""
    block: str = ""
    block_effects: BlockEffects = BlockEffects()
    has_own_variances: bool = False

    @property
    def difference(self) -> float:
        return np.nan if self.is_log else self.effect.mean

    @property
    def ratio(self) -> float:
        if self.is_log:
            return np.exp(self.effect.mean)
        return 1 + self.effect.mean / self.reference_mean if self.reference_mean > 0 else np.nan

    def compute_difference_interval(self, level: float, family_level: float) -> Interval:
        """Return the interval at the pointwise `level`, in a family that holds at `family_level`."""
        if self.is_log:
            return NO_INTERVAL
        block_t = self.block_effects.compute_critical_t(family_level)
        quadratic = 1 - block_t**2 * self.block_effects.relative_variance
        # Blocks so unlike that their mean may be 0 leave no finite interval; that for these blocks remains.
        return self._solve_limits(
            compute_critical_t(self.effect.df, level), quadratic if quadratic > 0 else 1, self.effect.mean
        )

    def compute_ratio_interval(self, level: float, family_level: float) -> Interval:
        """Use Fieller's interval, which excludes 1 exactly where the difference's excludes 0.

        There is none if the reference's mean may be 0.
        """
        if self.is_log:
            low, high = np.exp(self.effect.compute_interval(level))
            return low, high
        limits = self._solve_fieller(level, family_level, self.effect.df)
        if not self.has_own_variances or np.isnan(limits[0]):
            return limits
        # Far from 1, the two variances count in other proportions, which changes the df.
        refined = np.array(
            [self._solve_fieller(level, family_level, self._compute_df(limits[n]))[n] for n in (0, 1)]
        )
        low, high = np.where((refined - 1) * np.subtract(limits, 1) > 0, refined, limits)
        return low, high

    def _compute_df(self, ratio: float) -> float:
        """Rescale the effect's df by Satterthwaite's, for the tested mean minus `ratio` × the reference's."""
        dfs = np.array([self.tested_count, self.reference_count]) - 1
        fractions = np.array([1 - self.reference_fraction, self.reference_fraction])
        at_one, at_ratio = (
            terms.sum() ** 2 / (terms**2 / dfs).sum() for terms in (fractions, fractions * [1, ratio**2])
        )
        return float(np.clip(self.effect.df * at_ratio / at_one, dfs.min(), dfs.sum()))

    def _solve_fieller(self, level: float, family_level: float, df: float) -> Interval:
        t_squared = compute_critical_t(df, level) ** 2
        block_t = self.block_effects.compute_critical_t(family_level)
        uncertainty = t_squared * self.reference_variance + block_t**2 * self.block_effects.additive_variance
        if not self.reference_mean > np.sqrt(uncertainty):
            return NO_INTERVAL
        linear = self.effect.mean * self.reference_mean - t_squared * self.covariance
        low, high = self._solve_limits(t_squared**0.5, self.reference_mean**2 - uncertainty, linear)
        return 1 + low, 1 + high

    def _solve_limits(self, critical_t: float, quadratic: float, linear: float) -> Interval:
        """Solve quadratic x² - 2 linear x + constant = 0, whose constant is 0 where the test is undecided."""
        constant = self.effect.mean**2 - (critical_t * self.effect.se) ** 2
        half_width = np.sqrt(np.maximum(linear**2 - quadratic * constant, 0))
        return (linear - half_width) / quadratic, (linear + half_width) / quadratic


class PosteriorRatio(NamedTuple):
    """The ratio's posterior median and 90% interval, and the probability of an increase."""

    ratio: float
    q05: float
    q95: float
    p_increase: float


class Side(NamedTuple):
    condition: str
    period: str


class Contrast(NamedTuple):
    """One quantity on two sides. It has no verdict until its family is known; see `decisions`.

    kind: what differs between the sides, such as "treatment" or "period".
    endpoint: names the planned endpoint that this is a contrast of, or is "" for an exploratory one.
    replicates: what the interval generalises over, such as "wells" or "batches".
    has_ratio: false for a signed quantity, of which a ratio means nothing.
    """

    kind: str
    parameter: str
    unit: str
    tested: Side
    reference: Side
    comparison: Comparison
    replicates: str
    is_synthetic: bool
    endpoint: str = ""
    flags: tuple[DiagnosticFlag, ...] = ()
    has_ratio: bool = True
    posterior_ratio: PosteriorRatio | None = None
