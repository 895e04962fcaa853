"""The chance that a primary contrast of replicates reads Higher or Lower in the right direction.

Experiments are drawn by the thousand, as means and variances, and judged by the workflow's own test. Each
draws its true scatter from those that the replicates seen so far allow, so the chance is the assurance of
O'Hagan, Stevens and Campbell (2005), except that no scatter below the median is counted on.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from cellabc.inputs.config import Plan
from cellabc.statistics.estimates import Floats
from cellabc.statistics.multiplicity import ContrastSet, find_pointwise_level
from cellabc.statistics.variances import moderate_variances

REPLICATES = np.array([*range(2, 13), 16, 20, 24, 32, 48])
DRAW_COUNT = 4000
# Further conditions add next to nothing to the pooled variance, so they are not drawn.
MAX_DRAWN_CONDITIONS = 12
# Between two contrasts with one control, where all have as many replicates.
CONTRAST_CORRELATION = 0.5


class Subject(NamedTuple):
    """What a power curve is for. `seen` counts the replicates that showed the variation; a guess has none.

    comparisons: the conditions that are set against the control.
    wells_each: the wells or animals that one replicate of one condition takes.
    times: the times that each take wells of their own, as where wells are fixed for staining.
    """

    quantity: str
    replicate: str
    condition: str = ""
    period: str = ""
    data: str = "guessed"
    seen: int = 0
    is_paired: bool = False
    comparisons: int = 1
    wells_each: int = 1
    times: int = 1


class Scatter(NamedTuple):
    """Between replicates, as fractions of the control's mean.

    `sd` is learnt with `df` degrees of freedom, and the mean from `mean_count` replicates. `shared_sd` is
    what a pair has in common, and `min_sd` what an animal's tracks alone would give.
    """

    sd: float
    shared_sd: float = 0
    df: float = np.inf
    mean_count: float = np.inf
    min_sd: float = 0
    is_log: bool = False


class Curve(NamedTuple):
    """For each of REPLICATES. The range is that of the chance, over the scatters that the data allow."""

    power: Floats
    power_q05: Floats
    power_q95: Floats


def find_planned_level(confidence_level: float, comparisons: int) -> float:
    """Return the level of each interval, among so many `comparisons` with one control."""
    return find_pointwise_level(confidence_level, [ContrastSet(comparisons, CONTRAST_CORRELATION)])


def simulate_curve(
    subject: Subject, scatter: Scatter, ratio: float, confidence_level: float, rng: np.random.Generator
) -> Curve:
    """Simulate experiments in which one condition differs from the control by `ratio`."""
    level = find_planned_level(confidence_level, subject.comparisons)

    def simulate_powers(sds: Floats | float) -> Floats:
        return np.array(
            [_simulate_power(subject, scatter, sds, ratio, count, level, rng) for count in REPLICATES]
        )

    if np.isinf(scatter.df):
        return Curve(*[simulate_powers(scatter.sd)] * 3)
    sds = np.maximum(scatter.sd * np.sqrt(scatter.df / rng.chisquare(scatter.df, DRAW_COUNT)), scatter.min_sd)
    mean_errors = np.hypot(sds, scatter.shared_sd) / np.sqrt(scatter.mean_count)
    sds /= np.abs(1 + mean_errors * rng.standard_normal(DRAW_COUNT))
    high, median, low = np.quantile(sds, [0.95, 0.5, 0.05])
    # Where the power is low, the chance of a much smaller sd would raise its mean by up to 12 points.
    return Curve(*map(simulate_powers, (np.maximum(sds, median), high, low)))


def plan_rows(subject: Subject, cv: float, curve: Curve, plan: Plan) -> Iterator[dict[str, Any]]:
    about = subject._asdict() | {"effect": plan.effect, "direction": plan.direction, "cv": round(cv, 4)}
    about["variation"] = "run" if subject.seen else "guess"
    # A long tail can pull the mean chance out of its own range.
    power, low, high = curve
    shown = np.round([power, np.minimum(low, power), np.maximum(high, power)], 2)
    # An animal that is on both sides counts once.
    sides = 1 if subject.is_paired and subject.replicate == "animal" else subject.comparisons + 1
    for replicates, *chances in zip(REPLICATES.tolist(), *shown.tolist(), strict=True):
        sizes = {"replicates": replicates, "total": replicates * sides * subject.wells_each * subject.times}
        yield about | sizes | dict(zip(Curve._fields, chances, strict=True))


def _simulate_power(
    subject: Subject,
    scatter: Scatter,
    sds: Floats | float,
    ratio: float,
    count: int,
    level: float,
    rng: np.random.Generator,
) -> float:
    """The treated side's variance goes with its mean: between a fixed error and a fixed CV."""
    group_count = min(subject.comparisons + 1, MAX_DRAWN_CONDITIONS)
    is_treated, shape = np.arange(group_count) == 1, (DRAW_COUNT, group_count)
    true_means = np.where(is_treated, 1 + np.log(ratio) if scatter.is_log else ratio, 1)
    true_variances = np.square(sds).reshape(-1, 1) * np.where(is_treated & (not scatter.is_log), ratio, 1)
    # What a pair shares multiplies both sides, so it cancels from their difference only in part.
    true_variances = (
        true_variances + is_treated * (not scatter.is_log) * ((1 - ratio) * scatter.shared_sd) ** 2
    )
    means = true_means + np.sqrt(true_variances / count) * rng.standard_normal(shape)
    df = (count - 1) * (1 - subject.is_paired / group_count)
    variances = true_variances * rng.chisquare(df, shape) / df
    if subject.is_paired and group_count == 2:
        # The residuals of two paired groups mirror each other.
        variances = np.repeat(
            true_variances.mean(axis=1, keepdims=True) * rng.chisquare(2 * df, (DRAW_COUNT, 1)) / (2 * df),
            2,
            1,
        )
    counts = np.full(group_count - 1, float(count))
    tested, reference, dfs = moderate_variances(means, variances, np.full(group_count, df), counts, counts)
    statistics = np.sign(ratio - 1) * (means[:, 1] - means[:, 0]) / np.sqrt(tested + reference)[:, 0]
    return float(np.mean(stdtr(dfs[:, 0], statistics) > (1 + level) / 2))
