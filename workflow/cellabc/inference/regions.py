"""Where a setup's wells are simulated: a normal distribution over its scaled inputs, inside their bounds."""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import eigh
from scipy.special import ndtri

from cellabc.inference.arrays import Floats, Normal, moments
from cellabc.inference.experiment import Experiment, Setup
from cellabc.quantities import Parameter

# On a log scale the search starts within this distance of the typical value.
FIRST_SPAN = 1.2
# A prior that has a shape says itself where to start: between these scores.
FIRST_SCORES = np.array([-2.0, 2.0])
# The share of its variance that a region passes on, which limits how fast it can shrink.
INERTIA = 0.03
# The least sd of a region, as a share of the prior's, for a mechanism that can be off.
LEAST_SHARE = 0.3
# In sds of a region: how far its emulator is trusted, and the step towards a posterior that lies further off.
TRUSTED_RADIUS, STEP_RADIUS = 3, 2
# The fraction of its variance that a region keeps over such a step.
STEP_INERTIA = 0.7
# A guess's variance over that of the draws behind it.
GUESS_WIDENING = 1.5
# A region has settled when the next has between these multiples of its variance, in every direction.
SETTLED = (0.25, 2.5)


def first_region(experiment: Experiment, setup: Setup) -> Normal:
    parameters = list(setup.inputs.values())
    typical = np.array([each.typical for each in parameters])
    low, high = setup.scale.transform(np.transpose([parameter.bounds for parameter in parameters]))
    middle, gains = (
        np.clip(setup.scale.transform(typical), low, high),
        setup.scale.shift(typical, 0 * typical)[1],
    )
    span = [
        (FIRST_SPAN if each.is_log else np.inf)
        if name in experiment.unknowns
        else 3 * gain * np.hypot(each.well_sd, each.batch_sd)
        for (name, each), gain in zip(setup.inputs.items(), gains, strict=True)
    ]
    low, high = np.maximum(middle - span, low), np.minimum(middle + span, high)
    is_shaped = [each.shape is not None for each in parameters]
    ends = np.transpose([each.at(FIRST_SCORES) if each.shape else each.bounds for each in parameters])
    low, high = np.where(is_shaped, setup.scale.transform(ends), [low, high])
    return Normal((low + high) / 2, np.diag((high - low) ** 2 / 16))


def first_guess(experiment: Experiment, regions: Mapping[str, Normal]) -> Normal:
    """Of the posterior's scores, from the regions alone."""
    ends: dict[str, list[Floats]] = {}
    for family in experiment.families:
        setup, region = family.setups[0], regions[family.name]
        for name, pair in zip(
            setup.inputs, setup.scale.invert(region.centre + np.outer([-1, 1], region.sds)).T, strict=True
        ):
            ends.setdefault(name, []).append(pair)
    values = np.array([(np.min(ends[name]), np.max(ends[name])) for name in experiment.unknowns])
    low, high = ndtri(
        np.clip((values - experiment.bounds[:, :1]) / np.diff(experiment.bounds), 1e-6, 1 - 1e-6)
    ).T
    is_shaped = [each.shape is not None for each in experiment.unknowns.values()]
    low, high, factors = (
        np.where(is_shaped, -1, low),
        np.where(is_shaped, 1, high),
        np.ones(len(experiment.factors)),
    )
    sds = np.append(np.clip(high - low, 1e-3, 1), factors)
    return Normal(np.append((low + high) / 2, 0 * factors), np.diag(sds**2))


def compute_guess(scores: Floats) -> Normal:
    centre, covariance = moments(scores)
    return Normal(centre, GUESS_WIDENING * covariance)


def compute_final_guess(experiment: Experiment, scores: Floats, rng: np.random.Generator) -> Normal:
    """Return a guess at the posterior from `scores` that have every mechanism on, with each off at times."""
    levels = rng.random(scores.shape)
    return compute_guess(np.where(levels < experiment.off_probabilities, ndtri(levels), scores))


def draw_inputs(setup: Setup, region: Normal, count: int, rng: np.random.Generator) -> Floats:
    """A well's effects can take it beyond the prior's bounds, but not beyond the model's limits.

    A mechanism that can be off is so wherever the region reaches below its limit.
    """
    low, high = np.transpose([each.limits if each.varies else each.bounds for each in setup.inputs.values()])
    kept, can_be_off = (
        np.empty((0, len(low))),
        [parameter.off_probability > 0 for parameter in setup.inputs.values()],
    )
    while len(kept) < count:
        inputs = setup.scale.invert(region.sample(count + 500, rng))
        inputs = np.where(can_be_off, np.maximum(inputs, low), inputs)
        kept = np.vstack([kept, inputs[((inputs >= low) & (inputs <= high)).all(axis=1)]])
    return kept[:count]


def following_region(setup: Setup, region: Normal, inputs: Floats, widening: float) -> Normal:
    """Around the posterior's draws of the wells' inputs, at `widening` times their variance."""
    centre, covariance = moments(setup.scale.transform(inputs))
    # Draws that pile up where a mechanism is off would shrink the region until it could never be on.
    floor = np.diag([_find_min_sd(parameter) ** 2 for parameter in setup.inputs.values()])
    return Normal(centre, widening * covariance + INERTIA * region.covariance + floor)


def limit_step(region: Normal, following: Normal) -> Normal:
    """Return `following` or, if that lies where the emulator extrapolates, a wide region on the way to it."""
    if (distance := region.radius(following.centre)) <= TRUSTED_RADIUS:
        return following
    centre = region.centre + (following.centre - region.centre) * (STEP_RADIUS / distance)
    return Normal(centre, STEP_INERTIA * region.covariance)


def _find_min_sd(parameter: Parameter) -> float:
    """Return a region's least sd in the scaled input, as a fraction of the prior's."""
    if not (parameter.shape and parameter.off_probability):
        return 0
    return LEAST_SHARE * parameter.shape.sd / (1 if parameter.is_log else abs(parameter.scale_offset))


def has_settled(region: Normal, following: Normal, may_narrow: bool) -> bool:
    shift = following.centre - region.centre
    growth = eigh(following.covariance + np.outer(shift, shift), region.covariance, eigvals_only=True)
    return growth.max() < SETTLED[1] and (may_narrow or growth.min() > SETTLED[0])
