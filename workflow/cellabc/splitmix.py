"""SplitMix64 (Steele, Lea and Flood 2014): random bits from a counter, so that a loop of them vectorises.

Numba's cache misses an edit to this file. After one, delete the callers' __pycache__ folders.
"""

from numba import njit
from numpy import uint64

# The counter's step.
GOLDEN = uint64(0x9E3779B97F4A7C15)


@njit(inline="always")
def mix(word: uint64) -> uint64:
    word = (word ^ word >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> uint64(27)) * uint64(0x94D049BB133111EB)
    return word ^ word >> uint64(31)
