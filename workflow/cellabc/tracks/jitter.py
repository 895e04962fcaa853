"""How long a step must be for its direction to be the cell's, and not the flicker of its outline.

Pairs of steps are ranked by their shorter step. Jitter shows as a change point in their mean turn.
"""

from collections.abc import Iterable

import numpy as np

from cellabc.inputs.track_sets import Jitter
from cellabc.tracks.pairs import INTERPOLATED, Steps, grid_spacing

# The lengths that are tried. They are round, so that one more film seldom changes the choice.
LENGTHS = np.outer(10.0 ** np.arange(-3, 3), [1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8]).ravel().round(6)
# Whole-pixel steps up to 2 pixels long have only eight directions; the next length is √5.
JITTER_PIXELS = 2.1
FEWEST_PAIRS = 30
# The short steps' mean cosine must lie below the long steps' by this much, and by this many standard errors.
CLEAR_DROP, CLEAR_SCORE, COSINE_SD = 0.1, 4, 0.5**0.5
# Noise that swamps steps of one length still bends longer ones, by the inverse square of their length. So the
# minimum goes up to this many times the change point, as far as that keeps this share of the pairs above it.
REACH, KEPT_SHARE = 4, 0.75


def measure_jitter(steps: Steps) -> Jitter:
    pixel = grid_spacing(np.abs(steps.move + steps.drift)[steps.usable])
    index = steps.paired(steps.usable)
    before, after = steps.move[index], steps.move[index + 1]
    shorter = np.minimum(np.abs(before), np.abs(after))
    # On a grid, equal steps are no sign of interpolation, and the short steps are cut in any case.
    real = (
        shorter > JITTER_PIXELS * pixel if pixel else np.abs(after - before) >= INTERPOLATED * np.abs(after)
    )
    bins, cosines = np.searchsorted(LENGTHS, shorter[real]), np.cos(np.angle(after / before))[real]
    pairs, sums = np.bincount(bins, None, len(LENGTHS) + 1), np.bincount(bins, cosines, len(LENGTHS) + 1)
    return Jitter(pairs.tolist(), sums.tolist(), JITTER_PIXELS * pixel, _measure_typical_step(steps))


def _measure_typical_step(steps: Steps) -> float:
    """Return the length-weighted median length of `steps`, which is robust to rests and false links."""
    lengths = np.sort(np.abs(steps.move[steps.usable]))
    paths = np.cumsum(lengths)
    return float(lengths[np.searchsorted(paths, paths[-1] / 2)]) if len(lengths) else 0.0


def get_reference_step(jitters: Iterable[Jitter]) -> float | None:
    """Return the typical step of the median movie, at which the shared minimum applies; None if unknown."""
    typical_steps = [jitter.typical_step for jitter in jitters]
    return float(np.median(typical_steps)) if all(typical_steps) else None


def of_known_size(sd: float) -> Jitter:
    """For a film that is not at hand. A resting cell makes a step of 5 sds once in 500."""
    return Jitter([0] * (len(LENGTHS) + 1), [0] * (len(LENGTHS) + 1), 5 * sd)


def shared_min_step(films: Iterable[Jitter]) -> float:
    """One minimum for films that will be compared, since the estimates move with it."""
    pairs, cosines, floors, _ = map(np.array, zip(*films, strict=True))
    return max(_change_point(pairs, cosines), round(float(floors.max()), 6))


def _change_point(pairs: np.ndarray, cosines: np.ndarray) -> float:
    """From [films, lengths]; 0 if short steps keep their course as well as long ones."""
    # Each film is taken about its own mean, or a slow and wandering animal would pass for jitter.
    means = cosines.sum(axis=1, keepdims=True) / np.maximum(pairs.sum(axis=1, keepdims=True), 1)
    below, excess = (np.cumsum(values.sum(axis=0))[:-1] for values in (pairs, cosines - pairs * means))
    count = pairs.sum()
    tried = np.flatnonzero((below >= FEWEST_PAIRS) & (count - below >= FEWEST_PAIRS))
    if not len(tried):
        return 0.0
    below, excess = below[tried], excess[tried]
    lengths, above = LENGTHS[tried], count - below
    drops = -excess / above - excess / below
    scores = drops * np.sqrt(below * above / count) / COSINE_SD
    best = scores.argmax()
    if scores[best] < CLEAR_SCORE or drops[best] < CLEAR_DROP:
        return 0.0
    return float(lengths[(lengths <= REACH * lengths[best]) & (above >= KEPT_SHARE * above[best])].max())
