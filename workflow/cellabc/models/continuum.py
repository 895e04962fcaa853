"""Finite volumes for the sheet's equation, across a scratch or outwards from a colony's centre."""

from typing import Any

import numpy as np
from numba import njit

from cellabc.inputs.profiles import Profile
from cellabc.models.activity import DIVISION, ELAPSED, MOVEMENT, Timing, compute_active_hours
from cellabc.models.density import Floats, Tally

# A substep's fraction of the longest stable one, and the most that it may change the rate of division.
STABLE_SHARE, MAX_RELATIVE_CHANGE = 0.6, 0.025
# Below this, division stops at the capacity as good as at once.
MIN_CROWDING = 0.05
# Beyond the last density above this, so many more strips are solved.
EMPTY_PER_MM2, PADDING_STRIP_COUNT = 1e-6, 16


class Sheet:
    """Equal strips or rings, of which the `margin` at each end is out of view. No cell leaves the ends."""

    def __init__(self, start: Profile, is_radial: bool, margin: int = 0) -> None:
        self.edges_um, self.densities = start.edges_um, start.densities.copy()
        self.is_radial, self.margin, self.tally = is_radial, margin, Tally()

    def profile(self) -> Profile:
        """What is in view."""
        stop = len(self.densities) - self.margin
        return Profile(self.edges_um[self.margin : stop + 1], self.densities[self.margin : stop].copy())

    def advance_state(self, timing: Timing, *rates: Any) -> None:
        """Advance at the `rates` of `_solve`."""
        hours = compute_active_hours(*map(float, timing))
        faces = self.edges_um if self.is_radial else np.ones(len(self.edges_um))
        width = float(self.edges_um[1] - self.edges_um[0])
        growth, attempts, divisions = _solve(
            self.densities, faces, self.margin, width, hours, *map(float, rates)
        )
        self.tally.growth += growth
        self.tally.attempts += attempts
        self.tally.divisions += divisions


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _solve(
    densities: Floats,
    faces: Floats,
    margin: int,
    width: float,
    hours: Floats,
    intercept: float,
    slope: float,
    division_rate: float,
    inverse_capacity: float,
    crowding: float,
    loss: float,
) -> tuple[float, float, float]:
    """Return the log growth, the attempts to divide and the divisions, for each cell in view.

    The diffusivity is intercept + slope × density.
    """
    count, growth, divisions = len(densities), 0.0, 0.0
    volumes = (faces[1:] + faces[:-1]) / 2
    spread, seen_volumes = 1 / (volumes * width**2), volumes.copy()
    seen_volumes[:margin] = seen_volumes[count - margin :] = 0
    potentials, flows, crowding = np.empty(count), np.zeros(count + 1), max(crowding, MIN_CROWDING)
    last = count - 1
    while last > 0 and densities[last] < EMPTY_PER_MM2:
        last -= 1
    for step in range(hours.shape[1]):
        # Most of a colony's well is empty, and is left out.
        while last < len(densities) - 1 and densities[last + 1] > EMPTY_PER_MM2:
            last += 1
        count = min(last + PADDING_STRIP_COUNT, len(densities))
        highest = 0.0
        for at in range(count):
            highest = max(highest, densities[at])
        attempts = division_rate * hours[DIVISION, step]
        diffusion_steps = (
            2 * (intercept + slope * highest) * hours[MOVEMENT, step] / (STABLE_SHARE * width**2)
        )
        substeps = int(max(diffusion_steps, attempts / min(crowding, 1) / MAX_RELATIVE_CHANGE)) + 1
        moving_h, birth_rate, death_rate = (
            hours[MOVEMENT, step] / substeps,
            attempts / substeps,
            -np.expm1(-loss * hours[ELAPSED, step] / substeps),
        )
        for _ in range(substeps):
            # The flow is the gradient of ∫ D(C) dC, which keeps a sharp front moving at its true speed.
            for at in range(count):
                potentials[at] = densities[at] * (intercept + slope / 2 * densities[at])
            for at in range(count - 1):
                flows[at + 1] = faces[at + 1] * (potentials[at + 1] - potentials[at])
            cells = seen_births = 0.0
            for at in range(count):
                filled = min(densities[at] * inverse_capacity, 1.0)
                births = birth_rate * densities[at] * (1 - filled) / (1 + (crowding - 1) * filled)
                cells += seen_volumes[at] * densities[at]
                seen_births += seen_volumes[at] * births
                change = (
                    moving_h * (flows[at + 1] - flows[at]) * spread[at] + births - death_rate * densities[at]
                )
                # Numbers too small to be normal would slow the processor a hundredfold.
                densities[at] = max(densities[at] + change, 1e-30)
            if cells > 0:
                growth += np.log1p(seen_births / cells - death_rate)
                divisions += seen_births / cells
    return growth, division_rate * hours[DIVISION].sum(), divisions
