"""Verdicts and simultaneous intervals, from one error rate for each family of contrasts."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from cellabc.statistics.contrasts import UNBOUNDED, Contrast, ContrastStatus, select_most_severe
from cellabc.statistics.multiplicity import ContrastSet, adjust_p_values, find_pointwise_level


class Role(StrEnum):
    """The primary contrasts are one family and the secondary ones another. The rest get no verdict."""

    PRIMARY = "primary"
    SECONDARY = "secondary"
    EXPLORATORY = "exploratory"


class Decision(NamedTuple):
    """`pointwise_level` is that of the contrast's interval. Outside a family `p_adjusted` is NaN."""

    contrast: Contrast
    role: Role
    status: ContrastStatus
    pointwise_level: float
    p_adjusted: float


def decide_contrasts(
    contrasts: Sequence[Contrast], roles: Sequence[Role], confidence_level: float
) -> list[Decision]:
    """Decide each contrast, so that a family has a false finding with probability 1 - `confidence_level`.

    A contrast that cannot become a finding uses none of its family's error rate, but its interval is as wide
    as the others'.
    """
    levels, p_adjusted = np.full(len(contrasts), confidence_level), np.full(len(contrasts), np.nan)
    for family_role in (Role.PRIMARY, Role.SECONDARY):
        indices = [
            index
            for index, (contrast, role) in enumerate(zip(contrasts, roles, strict=True))
            if role == family_role and not _find_withholding_status(contrast)
        ]
        members = [contrasts[index] for index in indices]
        family = _describe_family(members)
        levels[[role == family_role for role in roles]] = find_pointwise_level(confidence_level, family)
        p_adjusted[indices] = adjust_p_values(
            [member.comparison.effect.p_value for member in members], family
        )
    return [
        Decision(contrast, role, _decide_status(contrast, role, level), level, p_value)
        for contrast, role, level, p_value in zip(contrasts, roles, levels, p_adjusted, strict=True)
    ]


def _describe_family(contrasts: Sequence[Contrast]) -> list[ContrastSet]:
    fractions = defaultdict(list)
    for contrast in contrasts:
        comparison = contrast.comparison
        key = contrast.endpoint, contrast.reference, comparison.design, comparison.block
        fractions[key].append(_compute_shared_fraction(contrast))
    return [ContrastSet(len(values), np.sqrt(values).mean() ** 2) for values in fractions.values()]


def _compute_shared_fraction(contrast: Contrast) -> float:
    """Return the reference's fraction of the variance, in the difference or the ratio, whichever is less.

    A ratio r has the error of `tested - r × reference`, so strong inhibitions are less correlated.
    """
    comparison = contrast.comparison
    fraction = comparison.reference_fraction
    if comparison.is_log or not (contrast.has_ratio and abs(comparison.ratio) < 1 and fraction < 1):
        return fraction
    shared = comparison.ratio**2 * fraction
    return shared / (shared + 1 - fraction)


def _find_withholding_status(contrast: Contrast) -> ContrastStatus | None:
    if flags := [flag for flag in contrast.flags if flag.shift == UNBOUNDED]:
        return select_most_severe(flags)
    if contrast.comparison.effect.se > 0:
        return None
    bounds = [flag for flag in contrast.flags if any(flag.shift)]
    return select_most_severe(bounds) if bounds else ContrastStatus.NO_SPREAD


def _decide_status(contrast: Contrast, role: Role, level: float) -> ContrastStatus:
    if status := _find_withholding_status(contrast):
        return status
    if role == Role.EXPLORATORY:
        return ContrastStatus.EXPLORATORY
    low, high = contrast.comparison.effect.compute_interval(level)
    flags = [flag for flag in contrast.flags if any(flag.shift)]
    min_shift, max_shift = (sum(flag.shift[end] for flag in flags) for end in (0, 1))
    if low > 0:
        status, is_robust = ContrastStatus.HIGHER, low + min_shift > 0
    elif high < 0:
        status, is_robust = ContrastStatus.LOWER, high + max_shift < 0
    else:
        status, is_robust = ContrastStatus.NO_CLEAR_DIFFERENCE, max(-min_shift, max_shift) < (high - low) / 2
    return status if is_robust else select_most_severe(flags)
