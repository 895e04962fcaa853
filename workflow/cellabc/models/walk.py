"""The exclusion process of Vo et al. (2015), with adhesion, proliferation and walls.

In a time step the paper draws C of the C cells with replacement, and moves each with probability
Pm (1 − q)ⁿ; it then draws C more, and divides each with probability Pp. Only Binomial(C, Pm) and
Binomial(C, Pp) of those draws can do anything, so only they are made. The distribution is the same.
"""

from functools import cache

import numpy as np
from numba import njit
from numpy import uint32, uint64
from numpy.typing import NDArray

from cellabc.models.activity import DIVISION, ELAPSED, MOVEMENT
from cellabc.splitmix import GOLDEN, mix

# The four neighbours, weighted 1, 2, 4 and 8, sum to a byte: cells in its low half, walls in its high half.
EMPTY, CELL, WALL = 0, 1, 16
# A little over 256, so that the rows of the table of moves fall in different cache sets.
TABLE_ROW = 272
# Attempts are drawn in blocks, by as many generators side by side as there are lanes.
BLOCK, LANES = 512, 64
HALF, LOW_HALF = uint64(32), uint64(0xFFFFFFFF)


class Lattice:
    """Cells on a rectangle of sites, inside a wall that blocks them and is no neighbour."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.sites = _walled(shape).copy()
        self.positions = np.empty(shape[0] * shape[1], uint32)
        self.cells = 0

    @property
    def occupied(self) -> NDArray[np.bool_]:
        """A view that follows the cells as they move."""
        return self.sites[1:-1, 1:-1].view(bool)

    @property
    def occupied_rows(self) -> NDArray[np.bool_]:
        """From the first row with a cell to the last. Most of a well is empty."""
        positions, stride = self.positions[: self.cells], self.sites.shape[1]
        if not self.cells:
            return self.occupied
        return self.occupied[positions.min() // stride : positions.max() // stride + 1]

    def seed(self, places: NDArray[uint32], cells: int, rng: np.random.Generator) -> None:
        """Start `cells` cells at random on distinct `places`, which come from `site_addresses`."""
        if not 0 <= cells <= len(places):
            raise ValueError(f"{cells} cells do not fit on {len(places)} sites; use a smaller spacing")
        self.cells = cells
        _seed(self.sites[1:].ravel(), self.positions, places, cells, _counter(rng))

    def advance(
        self, steps: int, p_move: float, adhesion: float, p_divide: float, rng: np.random.Generator
    ) -> None:
        rates = float(p_move), float(adhesion), float(p_divide)
        if not all(0 <= rate <= 1 for rate in rates):
            raise ValueError(f"p_move, adhesion and p_divide must lie between 0 and 1, not {rates}")
        if steps:
            stride = self.sites.shape[1]
            state = self.sites.ravel(), stride, self.positions, self.cells
            self.cells = _advance(*state, steps, *rates, _moves(stride), _dice(rng), rng)

    def advance_freely(
        self,
        hours: NDArray[np.float64],
        hops: float,
        adhesion: float,
        rate: float,
        crowding: float,
        loss: float,
        margin: int,
        rng: np.random.Generator,
    ) -> tuple[float, int, int]:
        """The same walk with rates per hour, in steps of these `hours` from `compute_active_hours`.

        Adhesion may be negative. A cell with n neighbours gives up a division with the chance
        `crowding` × n / 4, which at 1 is the paper's rule. Returns the log growth, the attempts to divide
        and the divisions, of the cells that are not in the `margin` rows at either end.
        """
        stride = self.sites.shape[1]
        view = margin * stride, (len(self.sites) - 2 - margin) * stride
        rates = float(hops), float(adhesion), float(rate), float(crowding), float(loss)
        state = self.sites.ravel(), stride, self.positions, self.cells
        moves = _moves(stride, adhesion < 0)
        self.cells, growth, attempts, divisions = _advance_freely(
            *state, hours, *rates, *view, moves, _dice(rng), rng
        )
        return growth, attempts, divisions


def site_addresses(flat_indices: NDArray[np.intp], shape: tuple[int, int]) -> NDArray[uint32]:
    """Where the sites with these row-major indices lie in a walled lattice, counted from its second row."""
    return (flat_indices + 2 * (flat_indices // shape[1]) + 1).astype(uint32)


def _counter(rng: np.random.Generator) -> uint64:
    return uint64(rng.bit_generator.random_raw())


def _dice(rng: np.random.Generator) -> NDArray[uint64]:
    """Three words for each lane's generator, and a counter for them all."""
    return rng.bit_generator.random_raw(3 * LANES + 1)


@cache
def _walled(shape: tuple[int, int]) -> NDArray[np.uint8]:
    return np.pad(np.full(shape, EMPTY, np.uint8), 1, constant_values=WALL)


@cache
def _moves(stride: int, is_pushed: bool = False) -> NDArray[np.int32]:
    """A cell's displacement, by the neighbours that it can pull away from, direction and neighbourhood.

    A cell that `is_pushed` by its neighbours counts the free sides that it can do without.
    """
    tolerated, direction, around = np.ogrid[:4, :4, :TABLE_ROW]
    blocked = (around | around // WALL) >> direction & 1
    neighbours = np.bitwise_count(around % WALL).astype(int)
    allowed = (blocked == 0) & ((3 - neighbours if is_pushed else neighbours) <= tolerated)
    return (np.array([-1, 1, -stride, stride])[direction] * allowed).astype(np.int32).ravel()


@njit(inline="always")
def _below(word: uint64, count: int) -> uint64:
    return (word >> HALF) * uint64(uint32(count)) >> HALF


@njit(cache=True, nogil=True)
def _seed(sites: NDArray, positions: NDArray, places: NDArray, cells: int, counter: uint64) -> None:
    if cells == len(places):
        for cell in range(cells):
            positions[cell], sites[places[cell]] = places[cell], CELL
        return
    placed = uint64(0)
    while placed < uint64(cells):
        counter += GOLDEN
        positions[placed] = site = places[_below(mix(counter), len(places))]
        placed += uint64(CELL - sites[site])
        sites[site] = CELL


@njit(cache=True, nogil=True)
def _roll(dice: NDArray, words: NDArray, count: int) -> None:
    """SFC64, as in NumPy. It multiplies nothing, so it runs on the vector units of any processor."""
    a, b, c, counter = dice, dice[LANES:], dice[2 * LANES :], dice[-1]
    for first in range(0, count, LANES):
        rolled = words[first:]
        for lane in range(LANES):
            rolled[lane] = word = a[lane] + b[lane] + counter
            a[lane] = b[lane] ^ b[lane] >> uint64(11)
            b[lane] = c[lane] + (c[lane] << uint64(3))
            c[lane] = (c[lane] << uint64(24) | c[lane] >> uint64(40)) + word
        counter += uint64(1)
    dice[-1] = counter


@njit(cache=True, nogil=True)
def _chances(pull: float) -> tuple[int, int, int]:
    """Multiples of 4, so that the two bits that choose the direction have no say in the adhesion."""
    return 4 * int(pull * 2**30), 4 * int(pull**2 * 2**30), 4 * int(pull**3 * 2**30)


@njit(cache=True, nogil=True)
def _as_attempts(words: NDArray, count: int, cells: int, chances: tuple[int, int, int]) -> None:
    """An attempt has the cell in its high half, and its row of the table of moves in its low half."""
    one, two, three = chances
    next_level, zero = uint64(4 * TABLE_ROW), uint64(0)
    for attempt in range(count):
        word = words[attempt]
        luck = np.int64(word & LOW_HALF)
        row = (word & uint64(3)) * uint64(TABLE_ROW) + (next_level if luck < one else zero)
        row += (next_level if luck < two else zero) + (next_level if luck < three else zero)
        words[attempt] = _below(word, cells) << HALF | row


@njit(cache=True, nogil=True)
def _move(
    sites: NDArray, stride: int, positions: NDArray, attempts: NDArray, count: int, moves: NDArray
) -> None:
    """No branch, which the processor would guess wrong half the time: a refused move goes nowhere."""
    up, here, down = sites, sites[stride:], sites[2 * stride :]
    left, right = sites[stride - 1 :], sites[stride + 1 :]
    two, four = uint64(2), uint64(4)
    for attempt in range(count):
        word = attempts[attempt]
        cell = word >> HALF
        site = uint64(positions[cell])
        around = uint64(left[site]) + two * uint64(right[site])
        around += four * (uint64(up[site]) + two * uint64(down[site]))
        target = site + uint64(moves[(word & LOW_HALF) + around])
        here[site] = EMPTY
        here[target] = CELL
        positions[cell] = target


@njit(cache=True, nogil=True)
def _attempt(
    sites: NDArray,
    stride: int,
    positions: NDArray,
    cells: int,
    count: int,
    chances: tuple[int, int, int],
    moves: NDArray,
    dice: NDArray,
    words: NDArray,
) -> None:
    for done in range(0, count, BLOCK):
        block = min(count - done, BLOCK)
        _roll(dice, words, block)
        _as_attempts(words, block, cells, chances)
        _move(sites, stride, positions, words, block, moves)


@njit(cache=True, nogil=True)
def _advance(
    sites: NDArray,
    stride: int,
    positions: NDArray,
    cells: int,
    steps: int,
    p_move: float,
    adhesion: float,
    p_divide: float,
    moves: NDArray,
    dice: NDArray,
    rng: np.random.Generator,
) -> int:
    attempts, chances, counter = np.empty(BLOCK, uint64), _chances(1 - adhesion), dice[0]
    offsets = np.array([-1, 1, -stride, stride])
    # Without division nothing marks the end of a step, so all the steps' attempts can be drawn as one.
    rounds, steps_in_round = (steps, 1) if p_divide else (1, steps)
    for _ in range(rounds):
        if cells == len(positions):
            break
        count = rng.binomial(cells * steps_in_round, p_move)
        _attempt(sites, stride, positions, cells, count, chances, moves, dice, attempts)
        mothers = cells
        for _ in range(rng.binomial(mothers, p_divide)):
            counter += GOLDEN
            word = mix(counter)
            target = np.int64(positions[_below(word, mothers)]) + offsets[np.int64(word & uint64(3))]
            if sites[stride + target] == EMPTY:
                sites[stride + target] = CELL
                positions[cells] = target
                cells += 1
    return cells


@njit(cache=True, nogil=True)
def _advance_freely(
    sites: NDArray,
    stride: int,
    positions: NDArray,
    cells: int,
    hours: NDArray,
    hops: float,
    adhesion: float,
    rate: float,
    crowding: float,
    loss: float,
    first_seen: int,
    last_seen: int,
    moves: NDArray,
    dice: NDArray,
    rng: np.random.Generator,
) -> tuple[int, float, int, int]:
    attempts, counter, here = np.empty(BLOCK, uint64), dice[0], sites[stride:]
    # Attempts come at the pace of the fastest cells: those with no neighbour or, if pushed, with three.
    chances = _chances(min(1 - adhesion, 1 / max(1 - adhesion, 1)))
    hops *= max(1 - adhesion, 1) ** 3
    growth, tried, born, offsets = 0.0, 0, 0, np.array([-1, 1, -stride, stride])
    for step in range(hours.shape[1]):
        count = rng.poisson(cells * hops * hours[MOVEMENT, step])
        _attempt(sites, stride, positions, cells, count, chances, moves, dice, attempts)
        mothers, seen, gain = cells, 0, 0
        for cell in range(cells):
            seen += (first_seen <= positions[cell]) & (positions[cell] < last_seen)
        for _ in range(rng.poisson(mothers * np.expm1(rate * hours[DIVISION, step]))):
            counter += GOLDEN
            word = mix(counter)
            mother = int(np.int64(positions[_below(word, mothers)]))
            is_seen = int(first_seen <= mother < last_seen)
            tried += is_seen
            daughter = _find_daughter_site(sites, offsets, stride + mother, crowding, word)
            if daughter >= 0:
                sites[daughter], positions[cells] = CELL, daughter - stride
                cells += 1
                gain += is_seen
        born += gain
        for _ in range(min(rng.poisson(cells * loss * hours[ELAPSED, step]), cells)):
            cell = int(rng.random() * cells)
            gain -= (first_seen <= positions[cell]) & (positions[cell] < last_seen)
            cells -= 1
            here[positions[cell]], positions[cell] = EMPTY, positions[cells]
        if seen and seen + gain > 0:
            growth += np.log1p(gain / seen)
    return cells, growth, tried, born


@njit(inline="always")
def _find_daughter_site(sites: NDArray, offsets: NDArray, parent: int, crowding: float, word: uint64) -> int:
    """Return a free neighbour or, with none, the end of a row of cells that is pushed along; or −1."""
    free_count = 0
    for side in range(4):
        free_count += sites[uint64(parent + offsets[side])] == EMPTY
    uniform_draw, turn = np.int64(word & uint64(0xFFFF)) / 2**16, uint32(word >> uint64(16) & uint64(0xFFFF))
    daughter = -1
    if uniform_draw < crowding * (4 - free_count) / 4:
        pass
    elif free_count:
        # Counts the sides before the chosen one, since a branch would be mispredicted.
        remaining, chosen = np.int64(uint32(turn) % uint32(free_count)), 0
        for side in range(3):
            remaining -= sites[uint64(parent + offsets[side])] == EMPTY
            chosen += remaining >= 0
        daughter = parent + offsets[chosen]
    else:
        while sites[uint64(parent)] == CELL:
            parent += offsets[turn & 3]
        daughter = parent if sites[uint64(parent)] == EMPTY else -1
    return daughter
