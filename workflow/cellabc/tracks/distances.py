"""The eight distances of Jones et al. (2015, Table 2) between transition matrices.

Each takes counts, `simulated[n, bins, bins]` and `observed[bins, bins]`, and compares them as shares.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

# Kullback-Leibler is infinite at an empty bin, so every bin gets half a count (Jeffreys' prior).
PSEUDOCOUNT = 0.5
MATRIX = (-2, -1)


def shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(MATRIX, keepdims=True)


def hellinger(simulated: np.ndarray, observed: np.ndarray) -> np.ndarray:
    overlap = np.einsum("nij,ij->n", np.sqrt(simulated), np.sqrt(shares(observed))) / np.sqrt(
        simulated.sum(MATRIX)
    )
    return np.sqrt(np.maximum(1 - overlap, 0))


def _norm(order: Any, simulated: np.ndarray, observed: np.ndarray) -> np.ndarray:
    return np.linalg.norm(shares(simulated) - shares(observed), order, MATRIX)


def _divergence(counts: np.ndarray, reference: np.ndarray) -> np.ndarray:
    these, those = shares(counts + PSEUDOCOUNT), shares(reference + PSEUDOCOUNT)
    return (these * np.log(these / those)).sum(MATRIX)


DISTANCES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "hellinger": hellinger,
    "trace": partial(_norm, "nuc"),
    "frobenius": partial(_norm, "fro"),
    "spectral": partial(_norm, 2),
    "infinity": partial(_norm, np.inf),
    "one": partial(_norm, 1),
    "kl_observed": lambda simulated, observed: _divergence(observed, simulated),
    "kl_simulated": _divergence,
}
