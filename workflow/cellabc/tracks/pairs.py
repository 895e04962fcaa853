"""From positions to pairs of successive steps, the only thing that the walk is fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cellabc.errors import InputError
from cellabc.files import PathLike, atomic
from cellabc.inputs.points import GROUP_LABELS
from cellabc.inputs.spots import listed
from cellabc.inputs.track_files import is_pause
from cellabc.tracks.wound import X_AXIS, Wound

TIE = 1e-9
# Two real steps are all but never this alike; points filled in along a straight line are.
INTERPOLATED = 1e-3
# A step this many times the 95th percentile of its file links two different cells.
JUMP = 8
REPEAT_MARGIN = 5  # frames
REPEATED, GAP = "steps at a repeated frame or a split", "steps across a gap"
STILL, SHORT = "steps of no length", "steps under the minimum length"
JUMPED = "steps that jump too far to be one cell's"
EARLY, ARRIVED = "pairs before wounding", "pairs on or inside the wound"
FILLED = "pairs of identical steps (interpolated)"
TRACK_KEYS = ("track", "branch")
GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Pairs:
    """Pairs of successive steps, in the order in which each cell took them.

    The pivot is the point between a pair's two steps. Both angles are in radians from the direction
    in which the wound lies at the pivot.
    """

    first: np.ndarray
    second: np.ndarray
    bearing: np.ndarray  # the direction of the wound, in the image's axes
    distance: np.ndarray  # from the pivot to the wound
    time: np.ndarray  # at the pivot
    cell: np.ndarray
    step: np.ndarray  # numbers the first step: a pair continues the one before if this rises by 1
    short_share: np.ndarray  # of the steps in the pair's file, those under the minimum length

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: np.ndarray | slice) -> Pairs:
        return Pairs(**{name: values[chosen] for name, values in vars(self).items()})

    @property
    def starts_run(self) -> np.ndarray:
        """Whether each pair's first step is other than the second step of the pair before."""
        return (np.diff(self.step, prepend=-2) != 1) | (np.diff(self.cell, prepend=-1) != 0)

    @classmethod
    def join(cls, parts: Sequence[Pairs]) -> Pairs:
        """Pool files, keeping apart cells that share a number."""
        pooled = {
            each.name: np.concatenate([vars(part)[each.name] for part in parts]) for each in fields(cls)
        }
        offsets = np.cumsum([0] + [part.cell.max(initial=0) + 1 for part in parts[:-1]])
        pooled["cell"] += np.repeat(offsets, [len(part) for part in parts])
        return cls(**pooled)

    def save(self, path: PathLike) -> None:
        with atomic(path) as scratch:
            np.savez(scratch, **vars(self))

    @classmethod
    def load(cls, path: PathLike) -> Pairs:
        with np.load(path) as arrays:
            return cls(**arrays)


@dataclass(frozen=True)
class Steps:
    """Each link from a point of a cell to its next point, and why it gives no angle, if so."""

    start: np.ndarray
    move: np.ndarray
    frame: np.ndarray
    cell: np.ndarray
    faults: dict[str, np.ndarray]
    frames: np.ndarray  # that each link spans
    rise: np.ndarray  # the move along z
    names: np.ndarray  # each cell's track
    stride: int = 1  # the frames that a step takes
    time_s: np.ndarray | None = None  # at the start, by the file's own clock
    drift: np.ndarray | complex = 0  # what has been taken from each step's move
    _sights: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict, repr=False)

    def sight_of(self, wound: Wound | None) -> tuple[np.ndarray, np.ndarray]:
        """`Wound.seen_from` each start. It is slow for an outline, so copies of these steps share it."""
        if (name := repr(wound)) not in self._sights:
            self._sights[name] = (wound or X_AXIS).seen_from(self.start)
        return self._sights[name]

    @cached_property
    def usable(self) -> np.ndarray:
        return ~np.logical_or.reduce(list(self.faults.values()))

    @cached_property
    def single(self) -> np.ndarray:
        """Which links are one step of one cell, however short."""
        return ~(self.faults[REPEATED] | self.faults[GAP] | self.faults[JUMPED])

    def paired(self, chosen: np.ndarray) -> np.ndarray:
        """The index of each chosen step whose cell's next step is chosen too."""
        return np.flatnonzero(chosen[:-1] & chosen[1:] & (np.diff(self.cell) == 0))

    def times(self, start: float, interval: float) -> np.ndarray:
        """Frame f is at start + f * interval, unless the steps have a clock that counts from `start`."""
        return start + (self.frame * interval if self.time_s is None else self.time_s / 3600)

    def subtract_drift(self, drift: np.ndarray | complex, rise: float) -> Steps:
        """Return the steps without `drift` and `rise`, which are per step: one value, or one a link."""
        spans = self.frames / self.stride
        return replace(self, move=self.move - drift * spans, rise=self.rise - rise * spans, drift=drift)

    def ignoring(self, fault: str) -> Steps:
        return replace(self, faults=self.faults | {fault: np.zeros_like(self.faults[fault])})

    def longer_than(self, min_step: float) -> Steps:
        """The same links, with the faults of length judged anew."""
        lengths, linked = np.abs(self.move), ~(self.faults[REPEATED] | self.faults[GAP])
        still = linked & ((self.move == 0) | (self.move == -self.drift))
        short = linked & ~still & (lengths <= min_step * (1 + TIE))
        moving = linked & ~(still | short)
        jump = np.zeros_like(moving)
        # The percentile is slow, and is not needed if a tenth of the steps are within `JUMP` of the longest.
        if moving.any() and np.mean(JUMP * lengths[moving] >= lengths[moving].max()) < 0.1 + 1 / moving.sum():
            jump = moving & (lengths > JUMP * np.quantile(lengths[moving], 0.95))
        return replace(self, faults=self.faults | {STILL: still, SHORT: short, JUMPED: jump})


def wrap(angles: np.ndarray) -> np.ndarray:
    return (angles + np.pi) % (2 * np.pi) - np.pi


def refuse_groups(tracks: pd.DataFrame) -> None:
    for name in GROUP_LABELS:
        if name in tracks and len(values := tracks[name].unique()) > 1:
            raise InputError(
                f"the tracks' column '{name}' holds {listed(values)}. Fit each on its own, as in "
                f"tracks.groupby('{name}'), or drop the column to pool them."
            )


def find_steps(tracks: pd.DataFrame, min_step: float) -> Steps:
    """Link the points of each track (and `branch`, if given) by frame, whatever the order of the rows.

    A step takes the commonest number of frames, since a film may be tracked at every third frame only.
    """
    refuse_groups(tracks)
    order, cell, frame, position = _sort_points(tracks)
    if ((np.diff(cell) == 0) & (np.diff(frame) == 0)).any():
        tracks = tracks.drop_duplicates([name for name in (*TRACK_KEYS, "frame", "x", "y") if name in tracks])
        order, cell, frame, position = _sort_points(tracks)
    depth = tracks["z"].to_numpy(float)[order] if "z" in tracks else np.zeros(len(order))

    linked = np.flatnonzero(np.diff(cell) == 0)
    elapsed = frame[linked + 1] - frame[linked]
    lengths, counts = np.unique(elapsed[elapsed > 0], return_counts=True)
    stride = int(lengths[counts.argmax()]) if len(lengths) else 1
    doubtful = _near_repeats(cell, frame // stride, linked[elapsed == 0])
    repeated = doubtful[linked] | doubtful[linked + 1]
    gap = ~repeated & (elapsed != stride)
    time_s = None
    if "time_s" in tracks:
        time_s, ends = (tracks["time_s"].to_numpy(float)[order][at] for at in (linked, linked + 1))
        gap |= ~repeated & is_pause(ends - time_s)
    return Steps(
        start=position[linked],
        move=position[linked + 1] - position[linked],
        frame=frame[linked],
        cell=cell[linked],
        faults={REPEATED: repeated, GAP: gap},
        frames=elapsed,
        rise=depth[linked + 1] - depth[linked],
        names=tracks["track"].to_numpy()[order[np.diff(cell, prepend=-1) > 0]],
        stride=stride,
        time_s=time_s,
    ).longer_than(min_step)


def _sort_points(tracks: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the row index, cell index, frame and position of the complete rows of `tracks`, sorted."""
    codes = np.array([pd.factorize(tracks[name], sort=True)[0] for name in TRACK_KEYS if name in tracks])
    frame, x, y = values = np.array(
        [tracks[name].to_numpy(float, na_value=np.nan) for name in ("frame", "x", "y")]
    )
    order = np.lexsort((frame, *codes[::-1]))
    order = order[((codes >= 0).all(axis=0) & ~np.isnan(values).any(axis=0))[order]]
    cell = np.cumsum(np.diff(codes[:, order], prepend=-1).any(axis=0)) - 1
    return order, cell, frame[order].astype(np.int64), x[order] + 1j * y[order]


def _near_repeats(cell: np.ndarray, frame: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """Which points may belong to either of two cells, given the indices of those that repeat a frame.

    One repeated frame is a slip of the hand. More are a split or a shared number, where a lone point
    nearby may be either cell's, seen while the other was missed.
    """
    doubtful = np.zeros(len(cell), bool)
    if len(repeats):
        margin = np.where(np.bincount(cell[repeats], minlength=cell[-1] + 1) > 1, REPEAT_MARGIN, 0)[cell]
        following = np.searchsorted(repeats, np.arange(len(cell)))
        for side in (following - 1, following):
            repeat = repeats[side.clip(0, len(repeats) - 1)]
            doubtful |= (cell[repeat] == cell) & (np.abs(frame[repeat] - frame) <= margin)
    return doubtful


def pair_steps(
    steps: Steps, wound: Wound | None, start: float = 0.0, interval: float = 1.0
) -> tuple[Pairs, dict[str, int]]:
    """The usable pairs, and a count of all that was left out. With no wound, angles are from the x axis."""
    usable = steps.usable
    index = steps.paired(usable)
    before, after = steps.move[index], steps.move[index + 1]
    bearing, distance = (values[index + 1] for values in steps.sight_of(wound))
    time = steps.times(start, interval)[index + 1]
    short = steps.faults[SHORT] | steps.faults[STILL]
    lengths = np.abs(steps.move + steps.drift)[usable | short]
    grid = grid_spacing(lengths)

    early = time < 0
    arrived = ~early & np.isnan(bearing)
    filled = ~early & ~arrived & (np.abs(after - before) < INTERPOLATED * np.abs(after))
    # On a grid, or at one fixed speed, equal steps are no sign of interpolation.
    filled &= not grid and len(index) > 0 and np.ptp(np.abs(after)) > INTERPOLATED * np.abs(after).max()
    first, second = wrap(np.angle(before) - bearing), wrap(np.angle(after) - bearing)
    if grid:
        first, second = _spread_ties(first, second, grid / np.abs(after))

    short_share = np.full(len(index), short.sum() / max(len(lengths), 1))
    pairs = Pairs(first, second, bearing, distance, time, steps.cell[index], index, short_share)
    pairs = pairs[~(early | arrived | filled)]
    left_out = steps.faults | {EARLY: early, ARRIVED: arrived, FILLED: filled}
    counts = {"steps": len(usable)} | {reason: int(mask.sum()) for reason, mask in left_out.items()}
    return pairs, counts | {"pairs used": len(pairs)}


def grid_spacing(lengths: np.ndarray) -> float:
    """The size of a pixel if positions are whole pixels, and otherwise 0.

    Squared step lengths are then whole multiples of its square, however the tracks are turned.
    """
    lengths = np.sort(lengths[lengths > 0])
    if not len(lengths):
        return 0.0
    squares = (lengths[: max(16, np.searchsorted(lengths, 4 * lengths[0]))] / lengths[0]) ** 2
    if len(squares) >= 8 and np.ptp(squares) > 0.5:
        # A sample rules out nearly every candidate at once.
        candidates, sample = np.arange(1, 51), squares[:: max(len(squares) // 16, 1)]
        for shortest in candidates[np.cos(2 * np.pi * np.outer(candidates, sample)).mean(axis=1) > 0.5]:
            if np.cos(2 * np.pi * shortest * squares).mean() > 0.95:
                return float(lengths[0] / np.sqrt(shortest))
    return 0.0


def _spread_ties(first: np.ndarray, second: np.ndarray, width: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Spread angles of exactly 0 evenly over the `width` that whole pixels cannot resolve.

    Left in a pile, they would be read as perfect persistence or bias, with an unbounded likelihood.
    """
    count = np.arange(1, len(first) + 1)
    # Offsets follow the sign of the angles, so that mirrored tracks give mirrored pairs.
    side = np.where(np.sin(second) < -TIE, -1, 1)
    straight_on = np.abs(wrap(second - first)) < TIE
    first_side = np.where(np.sin(first) < -TIE, -1, 1)
    second = second + (np.abs(second) < TIE) * first_side * width * (count * 2**0.5 % 1 - 0.5)
    first = np.where(straight_on, second + side * width * (count * GOLDEN_RATIO % 1 - 0.5), first)
    return wrap(first), wrap(second)
