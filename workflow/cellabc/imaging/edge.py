"""The leading edge of a colony and the open gap of a scratch, for observed and simulated cells alike.

The lattice's rows are packed into 64-bit words, with an empty margin, so that each operation
handles 64 sites at once.
"""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy import uint64
from numpy.typing import NDArray

from cellabc.inputs.geometry import Scale

Mask = NDArray[np.bool_]
Bits = NDArray[uint64]
Indices = NDArray[np.int64]
ONE, LAST_BIT, FULL = uint64(1), uint64(63), uint64(2**64 - 1)
# A closing gap breaks into pieces; those under this share of the largest are holes in the monolayer.
SMALLEST_GAP_PIECE = 0.1


def leading_edge(occupied: Mask, closing_sites: int) -> Mask:
    """The sites inside the edge: dilate by a disc, fill holes, keep the largest piece, erode."""
    return _unpack(_colony(_pack(occupied, closing_sites), closing_sites), occupied.shape, closing_sites)


def colony_radius_um(occupied: Mask, scale: Scale) -> float:
    """The radius of the circle with the area inside the leading edge."""
    inside = _colony(_pack(occupied, scale.closing_sites), scale.closing_sites)
    return float(np.sqrt(np.bitwise_count(inside).sum() / np.pi) * scale.spacing_um)


def open_gap(occupied: Mask, closing_sites: int) -> Mask:
    """The empty sites that the closing leaves open. The monolayer is mirrored at the field's sides."""
    rim = closing_sites
    clear = ~_unpack(
        _dilate(_pack(np.pad(occupied, rim, "symmetric"), rim), rim), np.add(occupied.shape, 2 * rim), rim
    )[rim:-rim, rim:-rim]
    bits = _pack(clear, rim)
    gap = _dilate(_large_pieces(_between(_empty_runs(bits)), bits.shape, SMALLEST_GAP_PIECE), rim)
    return _unpack(gap, occupied.shape, rim)


def gap_width_um(occupied: Mask, scale: Scale) -> float:
    """The open area divided by the field's length; the scratch runs along the rows."""
    return np.count_nonzero(open_gap(occupied, scale.closing_sites)) / occupied.shape[1] * scale.spacing_um


def _margin_bytes(closing_sites: int) -> int:
    return closing_sites // 8 + 1


def _pack(occupied: Mask, closing_sites: int) -> Bits:
    packed = np.packbits(occupied, axis=1, bitorder="little")
    (rows, width), top, left = packed.shape, closing_sites + 1, _margin_bytes(closing_sites)
    padded = np.zeros((rows + 2 * top, (width + 2 * left + 7) // 8 * 8), np.uint8)
    padded[top:-top, left : left + width] = packed
    return padded.view(uint64)


def _unpack(bits: Bits, shape: tuple[int, ...] | NDArray, closing_sites: int) -> Mask:
    top = closing_sites + 1
    packed = bits.view(np.uint8)[top:-top, _margin_bytes(closing_sites) :]
    return np.unpackbits(packed, axis=1, count=shape[1], bitorder="little").view(bool)


def _colony(cells: Bits, radius: int) -> Bits:
    empty = _empty_runs(_dilate(cells, radius))
    outside = empty.compress(_pieces(empty, 64 * cells.shape[1]) == 0, axis=0)
    return ~_dilate(~_large_pieces(_between(outside), cells.shape, 1.0), radius)


@njit(cache=True, nogil=True)
def _dilate(bits: Bits, radius: int) -> Bits:
    """Dilate by a disc, as a stack of ever wider rows. The margin keeps one row from reaching the next."""
    size, words = bits.size, bits.shape[1]
    wide, wider, result = np.zeros(size + 2, uint64), np.zeros(size + 2, uint64), np.zeros(size, uint64)
    _merge(wide[1:], bits.ravel(), size)
    reach = 0
    for rise in range(radius, -1, -1):
        while (reach + 1) ** 2 + rise**2 <= radius**2:
            for at in range(size):
                word = wide[at + 1]
                wider[at + 1] = (
                    word | word << ONE | word >> ONE | wide[at] >> LAST_BIT | wide[at + 2] << LAST_BIT
                )
            wide, wider, reach = wider, wide, reach + 1
        shift = rise * words
        _merge(result[shift:], wide[1:], size - shift)
        _merge(result, wide[1 + shift :], size - shift)
    return result.reshape(bits.shape)


@njit(cache=True, nogil=True)
def _merge(target: Bits, source: Bits, size: int) -> None:
    for at in range(size):
        target[at] |= source[at]


def _large_pieces(runs: Indices, shape: tuple[int, ...], share: float) -> Bits:
    """The pieces with at least `share` of the largest one's area."""
    return _paint(runs, _is_large(runs, _pieces(runs, 64 * shape[1]), share), *shape)


def _between(runs: Indices) -> Indices:
    return runs.ravel()[1:-1].reshape(-1, 2)


@njit(cache=True, nogil=True)
def _empty_runs(bits: Bits) -> Indices:
    """Each run of empty sites as (start, stop), with the rows end to end. The first and last are margin."""
    words, count = bits.ravel(), 2
    changes = np.empty_like(words)
    changes[0] = words[0] ^ words[0] << ONE
    for at in range(len(words) - 1):
        changes[at + 1] = words[at + 1] ^ (words[at + 1] << ONE | words[at] >> LAST_BIT)
    for word in changes:
        count += _bit_count(word)
    places, count = np.empty(count, np.int64), 1
    places[0], places[-1] = 0, 64 * len(words)
    for at, word in enumerate(changes):
        while word:
            places[count] = 64 * at + np.int64(trailing_zeros(word))  # type: ignore[call-arg]
            count += 1
            word &= word - ONE
    return places.reshape(-1, 2)


@njit(inline="always")
def _bit_count(word: uint64) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - ONE
        count += 1
    return count


@njit(cache=True, nogil=True)
def _pieces(runs: Indices, row_length: int) -> Indices:
    """The first run of each run's 4-connected piece, by union-find. A parent comes before its child."""
    parents, first = np.arange(len(runs)), 0
    for run in range(len(runs)):
        start, stop = runs[run, 0] - row_length, runs[run, 1] - row_length
        while runs[first, 1] <= start:
            first += 1
        above, mine = first, run
        while above < run and runs[above, 0] < stop:
            theirs = _root(parents, above)
            parents[max(mine, theirs)] = min(mine, theirs)
            above, mine = above + 1, min(mine, theirs)
    for run in range(len(runs)):
        parents[run] = parents[parents[run]]
    return parents


@njit(inline="always")
def _root(parents: Indices, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@njit(cache=True, nogil=True)
def _is_large(runs: Indices, pieces: Indices, share: float) -> Mask:
    areas = np.zeros(len(runs) + 1, np.int64)
    for run in range(len(runs)):
        areas[pieces[run]] += runs[run, 1] - runs[run, 0]
    return areas[pieces] >= share * areas.max()


@njit(cache=True, nogil=True)
def _paint(runs: Indices, chosen: Mask, rows: int, words: int) -> Bits:
    bits = np.zeros(rows * words, uint64)
    for run in range(len(runs)):
        if chosen[run]:
            start, last = runs[run, 0], runs[run, 1] - 1
            for at in range(start // 64, last // 64 + 1):
                low, high = max(start - 64 * at, 0), min(last - 64 * at, 63)
                bits[at] |= FULL << uint64(low) & FULL >> uint64(63 - high)
    return bits.reshape(rows, words)
