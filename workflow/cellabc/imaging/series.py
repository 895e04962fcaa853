"""Follow one field's scratch through time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cellabc.errors import InputError
from cellabc.imaging.gap import Doubt, Gap, measure_gap
from cellabc.imaging.wound import Course

# A change is large if it is over this share of the first width, and over a few cells.
JUMP_SHARE, SMALLEST_JUMP_UM = 0.2, 50
# A last step is sudden if it closes this many times faster than any of at least three before it.
SUDDEN = 4


class GapSeries:
    """Takes a field's frames one at a time, in the order of time, and keeps none of them."""

    def __init__(self) -> None:
        self.times_h: list[float] = []
        self.widths_um: list[float] = []
        self._doubts: list[tuple[Doubt, ...]] = []
        self._start: Course | None = None

    def add(self, time_h: float, image: ArrayLike, pixel_size_um: float, *, is_mask: bool = False) -> Gap:
        """Measure the next frame, knowing where the scratch lay in the first sound one."""
        if self.times_h and time_h <= self.times_h[-1]:
            raise InputError(
                f"The frame at {time_h:g} h follows one at {self.times_h[-1]:g} h. Sort by time."
            )
        gap = measure_gap(image, pixel_size_um, is_mask=is_mask, start=self._start)
        if self._start is None and not gap.doubts and gap.width_um:
            self._start = gap.course
        self.times_h.append(time_h)
        self.widths_um.append(gap.width_um)
        self._doubts.append(gap.doubts)
        return gap

    @property
    def doubts(self) -> list[tuple[Doubt, ...]]:
        """Each frame's doubts, with the jumps, which show only once the later frames are in."""
        doubts = list(self._doubts)
        sound = [frame for frame, found in enumerate(doubts) if not found]
        for place in jumps([self.times_h[n] for n in sound], [self.widths_um[n] for n in sound]):
            doubts[sound[place]] = (Doubt.JUMP,)
        return doubts


def jumps(times_h: Sequence[float], widths_um: Sequence[float]) -> list[int]:
    """The places of the widths that jump, among those of one field in the order of time.

    Where a gap widens by a large step, one of the two frames is at fault: the one at odds with more of the
    others or, in a tie, the further from the line between its neighbours. Steady widening is no jump.
    """
    if len(widths_um) < 2:
        return []
    times, widths, kept = np.array(times_h, float), np.array(widths_um, float), np.arange(len(widths_um))
    large = max(JUMP_SHARE * widths[0], SMALLEST_JUMP_UM)

    def oddness(frame: int) -> tuple[int, float]:
        others = kept[kept != frame]
        at_odds = np.sign(others - frame) * (widths[others] - widths[frame]) > large
        expected = np.interp(times[frame], times[others], widths[others])
        return int(at_odds.sum()), float(abs(widths[frame] - expected))

    while len(rises := np.flatnonzero(np.diff(widths[kept]) > large)):
        kept = kept[kept != max(kept[rises[0] + 1], kept[rises[0]], key=oddness)]
    falls = -np.diff(widths[kept])
    speeds = falls / np.diff(times[kept])
    if len(falls) > 3 and falls[-1] > large and speeds[-1] > SUDDEN * speeds[:-1].max():
        kept = kept[:-1]
    return np.setdiff1d(np.arange(len(widths)), kept).tolist()
