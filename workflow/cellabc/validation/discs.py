"""Cells as hard discs that walk, divide and die off any lattice: a generator that no fitted model shares.

Lengths are in squares of a grid, which are so small that each holds at most one disc's centre. The grid has
that centre's coordinates, or EMPTY.
"""

from collections.abc import Callable

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellabc.inference.arrays import Floats

STEP_UM, TIME_STEP_H = 10.0, 0.25
WIDTH, EMPTY = 2**0.5, -1e3
# A disc senses those within this many of its widths.
SENSING_WIDTHS = 3
# The squares around a disc's own that may hold one that it touches, and one that it senses.
TOUCH_REACH, SENSING_REACH = 2, 5


class Discs:
    """In a box of (across, along) µm with hard walls. Growth is tallied between the `view`'s two edges."""

    def __init__(self, size_um: tuple[float, float], width_um: float, view_um: tuple[float, float]) -> None:
        self.square_um = width_um / WIDTH
        self.size, self.view = np.divide(size_um, self.square_um), np.divide(view_um, self.square_um)
        shape = self.size.astype(int) + 2 * SENSING_REACH + 1
        self.grid = np.full((*shape, 2), EMPTY, np.float32)
        self.buffer, self.count, self.growth = np.empty((shape.prod(), 2)), 0, 0.0

    @property
    def positions(self) -> Floats:
        return self.buffer[: self.count] * self.square_um

    def seed(
        self, count: int, is_allowed: Callable[[Floats], NDArray[np.bool_]], rng: np.random.Generator
    ) -> None:
        """Add `count` discs at random, where they fit and `is_allowed` accepts their positions in µm."""
        while self.count < count:
            candidates = rng.random((count, 2)) * self.size
            allowed = candidates[is_allowed(candidates * self.square_um)]
            self.count = _seed(self.buffer, self.grid, allowed, self.count, count)

    def advance_state(
        self,
        hours: float,
        diffusivity: float,
        rate: float,
        inhibition: float,
        loss: float,
        rng: np.random.Generator,
    ) -> None:
        """Divide at `rate` × exp(−`inhibition` × the covered fraction nearby), and die at `loss`."""
        step_count = int(np.ceil(hours / TIME_STEP_H))
        step_h = hours / step_count
        moves, births, deaths = (
            4 * diffusivity / STEP_UM**2 * step_h,
            np.expm1(rate * step_h),
            -np.expm1(-loss * step_h),
        )
        box = self.buffer, self.grid, self.size[0], self.size[1]
        for _ in range(step_count):
            choices = rng.integers(64 * self.count, size=rng.poisson(self.count * moves), dtype=np.uint32)
            _move(*box, STEP_UM / self.square_um, choices)
            seen = self._count_seen(self.buffer[: self.count])
            draws = rng.random((rng.poisson(self.count * births), 3))
            self.count, parents = _divide(*box, self.count, float(inhibition), draws)
            is_dead = rng.random(self.count) < deaths
            dead, alive = self.buffer[: self.count][is_dead], self.buffer[: self.count][~is_dead]
            self.grid[*(dead.astype(int) + SENSING_REACH).T] = EMPTY
            self.buffer[: len(alive)], self.count = alive, len(alive)
            self.growth += np.log1p((self._count_seen(parents) - self._count_seen(dead)) / seen)

    def _count_seen(self, positions: Floats) -> int:
        return int(np.sum((self.view[0] <= positions[:, 0]) & (positions[:, 0] < self.view[1])))


@njit(inline="always")
def _count_near(grid: NDArray, x: float, y: float, reach: int, distance: float) -> int:
    first_row, first_column = (
        np.uint64(int(x) + SENSING_REACH - reach),
        np.uint64(int(y) + SENSING_REACH - reach),
    )
    x32, y32, limit, count = np.float32(x), np.float32(y), np.float32(distance**2), 0
    for i in range(2 * reach + 1):
        for j in range(2 * reach + 1):
            row, column = first_row + np.uint64(i), first_column + np.uint64(j)
            dx, dy = grid[row, column, 0] - x32, grid[row, column, 1] - y32
            count += dx * dx + dy * dy < limit
    return count


@njit(inline="always")
def _set_square(grid: NDArray, x: float, y: float, is_filled: bool) -> None:
    row, column = np.uint64(int(x) + SENSING_REACH), np.uint64(int(y) + SENSING_REACH)
    grid[row, column, 0], grid[row, column, 1] = (x, y) if is_filled else (EMPTY, EMPTY)


@njit(cache=True, nogil=True)
def _seed(positions: Floats, grid: NDArray, candidates: Floats, count: int, max_count: int) -> int:
    for x, y in candidates:
        if count < max_count and not _count_near(grid, x, y, TOUCH_REACH, WIDTH):
            _set_square(grid, x, y, True)
            positions[count, 0], positions[count, 1] = x, y
            count += 1
    return count


@njit(cache=True, nogil=True, fastmath=True)
def _move(positions: Floats, grid: NDArray, across: float, along: float, step: float, draws: NDArray) -> None:
    """Each of `draws` chooses a disc and one of 64 directions."""
    angles = np.arange(64) * (2 * np.pi / 64)
    steps_x, steps_y = step * np.cos(angles), step * np.sin(angles)
    for draw in draws:
        cell, turn = np.uint32(draw // 64), np.uint32(draw % 64)
        x, y = positions[cell, 0], positions[cell, 1]
        new_x, new_y = x + steps_x[turn], y + steps_y[turn]
        _set_square(grid, x, y, False)
        is_inside = 0 <= new_x < across and 0 <= new_y < along
        new_x, new_y = (new_x, new_y) if is_inside else (x, y)
        x, y = (x, y) if _count_near(grid, new_x, new_y, TOUCH_REACH, WIDTH) else (new_x, new_y)
        _set_square(grid, x, y, True)
        positions[cell, 0], positions[cell, 1] = x, y


@njit(cache=True, nogil=True)
def _divide(
    positions: Floats,
    grid: NDArray,
    across: float,
    along: float,
    count: int,
    inhibition: float,
    draws: Floats,
) -> tuple[int, Floats]:
    """Return the number of discs, and the positions of those that divided. A daughter touches her parent."""
    parent_count, parents = count, np.empty((len(draws), 2))
    for choice, turn, threshold in draws:
        x, y = positions[int(choice * parent_count)]
        neighbours = _count_near(grid, x, y, SENSING_REACH, SENSING_WIDTHS * WIDTH) - 1
        new_x, new_y = (
            x + 1.001 * WIDTH * np.cos(2 * np.pi * turn),
            y + 1.001 * WIDTH * np.sin(2 * np.pi * turn),
        )
        is_allowed = threshold < np.exp(-inhibition * neighbours / (2 * SENSING_WIDTHS) ** 2)
        is_inside = 0 <= new_x < across and 0 <= new_y < along
        if is_allowed and is_inside and not _count_near(grid, new_x, new_y, TOUCH_REACH, WIDTH):
            _set_square(grid, new_x, new_y, True)
            positions[count, 0], positions[count, 1] = new_x, new_y
            parents[count - parent_count, 0], parents[count - parent_count, 1] = x, y
            count += 1
    return count, parents[: count - parent_count]
