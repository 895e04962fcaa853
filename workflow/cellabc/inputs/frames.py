"""The frames of a stack as rows of the sheet, and reading the one that a row stands for."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from cellabc.errors import InputError
from cellabc.files import PathLike
from cellabc.inputs.image_file import ImageFile
from cellabc.inputs.images import read_image
from cellabc.inputs.stacks import Position, open_stack
from cellabc.inputs.well_names import plain_well

# A stage that reaches a well a little late still keeps to its schedule.
JITTER = 0.05


class OpenStacks(ExitStack):
    """Keeps each stack open, since finding the frames takes as long as reading many."""

    def __init__(self) -> None:
        super().__init__()
        self._positions: dict[PathLike, list[Position]] = {}
        self._single: dict[tuple[PathLike, int | str | None], int | None] = {}

    def positions(self, path: PathLike) -> list[Position]:
        if path not in self._positions:
            self._positions[path] = self.enter_context(open_stack(path))
        return self._positions[path]

    def read(self, path: PathLike, position: int | str | None, frame: int | None) -> ImageFile:
        """`position` and `frame` count from 1. A single image, such as one frame's mask, takes neither."""
        if position is None and frame is None:
            return read_image(path)
        chosen = choose_position(self.positions(path), position)
        if frame is None and chosen.frames > 1:
            raise InputError(f"{path} has {chosen.frames} frames. Name one in the column stack_frame.")
        if chosen.frames == 1 and self._single.setdefault((path, position), frame) != frame:
            raise InputError(f"{path} has only one frame, but the sheet takes several from it.")
        return chosen.frame(frame - 1 if frame and chosen.frames > 1 else 0)


def choose_position(positions: Sequence[Position], wanted: int | str | None) -> Position:
    if len(positions) == 1:
        return positions[0]
    if isinstance(wanted, int) and 0 < wanted <= len(positions):
        return positions[wanted - 1]
    name = plain_well(str(wanted)).casefold()
    if len(named := [each for each in positions if plain_well(each.name).casefold() == name]) == 1:
        return named[0]
    names = ", ".join(f"'{each.name}'" for each in positions[:3] if each.name)
    raise InputError(
        f"{positions[0].path} holds {len(positions)} positions. In the column stack_position, give a number "
        f"from 1 to {len(positions)}{f' or a name such as {names}' if names else ''}."
    )


def frame_times_h(position: Position, interval_h: float | None, remedy: str) -> list[float]:
    """Hours from the first frame, alike in all wells of a plate. A given interval wins over the file's."""
    if interval_h or position.frames == 1:
        return [round(frame * (interval_h or 0), 6) for frame in range(position.frames)]
    if not position.times_h or not position.interval_h or min(np.diff(position.times_h)) <= 0:
        raise InputError(f"{position.path} does not record the time between its frames. {remedy}")
    times = np.array(position.times_h) - position.times_h[0]
    for unit_h in (1, 1 / 2, 1 / 4, 1 / 12, 1 / 60):
        scheduled = np.round(times / unit_h) * unit_h
        if np.abs(times - scheduled).max() <= JITTER * min(np.diff(times)):
            return scheduled.round(6).tolist()
    return times.round(6).tolist()
