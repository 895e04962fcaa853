"""The distribution of true step lengths, from lengths observed with normal position error.

An observed length has a Rice distribution about the true one. Lengths are binned in units of the step's error
sd on one axis, √2 σ, so that one kernel serves every σ.
"""

import numpy as np
from scipy.special import i0e, i1e

BIN_WIDTH, BIN_COUNT = 0.3, 40
# From this bin on, the first-order expansion in σ / length replaces the tables.
ASYMPTOTIC_BIN = 30
# Stopping early regularizes the estimate, which would converge to a few spikes.
EM_ITERATIONS = 40
TRUE_LENGTHS = np.arange(BIN_COUNT + 1) * BIN_WIDTH
BIN_CENTERS = TRUE_LENGTHS[:-1, None] + BIN_WIDTH / 2


def _build_kernel() -> np.ndarray:
    """Return P(observed bin | true length), [bins, lengths]. The last bin holds all longer steps."""
    kernel = BIN_CENTERS * np.exp(-((BIN_CENTERS - TRUE_LENGTHS) ** 2) / 2) * i0e(BIN_CENTERS * TRUE_LENGTHS)
    kernel[-1] += np.maximum(1 / BIN_WIDTH - kernel.sum(axis=0), 0)
    return kernel / kernel.sum(axis=0)


KERNEL = _build_kernel()
# Given both lengths, the error in a step's direction has a von Mises distribution.
COSINE_KERNEL = KERNEL * i1e(BIN_CENTERS * TRUE_LENGTHS) / i0e(BIN_CENTERS * TRUE_LENGTHS)


class Deconvolution:
    """Expectation maximization on `lengths` [steps], for each error variance σ² in `variances` at once."""

    def __init__(self, lengths: np.ndarray, variances: np.ndarray) -> None:
        self.step_sds = np.sqrt(2 * variances)[:, None]
        self._offsets = BIN_COUNT * np.arange(len(variances))[:, None]
        indices = self._find_bins(lengths)[0] + self._offsets
        histograms = np.bincount(indices.ravel(), None, len(variances) * BIN_COUNT).reshape(-1, BIN_COUNT)
        # The pseudocount keeps the expectations defined for a length that is not among `lengths`.
        counts = histograms + 1e-9
        weights = counts @ KERNEL
        for _ in range(EM_ITERATIONS):
            weights *= (counts / (weights @ KERNEL.T)) @ KERNEL
        self._weights, self._expected_counts = weights, weights @ KERNEL.T

    def _find_bins(self, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each length's bin and its ratio to the step's error sd, both [variances, steps]."""
        ratios = np.maximum(lengths / np.maximum(self.step_sds, 1e-100), 1e-100)
        return np.minimum(ratios / BIN_WIDTH, BIN_COUNT - 1).astype(np.intp), ratios

    def _get_expectation(self, table: np.ndarray, bins: np.ndarray) -> np.ndarray:
        return (self._weights @ table.T / self._expected_counts).take(bins + self._offsets)

    def get_attenuation(self, lengths: np.ndarray) -> np.ndarray:
        """Return the expected cosine between a step's observed and true directions, [variances, steps]."""
        bins, ratios = self._find_bins(lengths)
        return np.where(
            bins < ASYMPTOTIC_BIN, self._get_expectation(COSINE_KERNEL, bins), 1 - 0.5 / ratios**2
        )

    def get_mean_length(self, lengths: np.ndarray) -> np.ndarray:
        """Return the mean true length of the steps with observed `lengths`, [variances]."""
        bins, ratios = self._find_bins(lengths)
        excess = self._get_expectation(KERNEL * (BIN_CENTERS - TRUE_LENGTHS), bins)
        return lengths.mean() - (self.step_sds * np.where(bins < ASYMPTOTIC_BIN, excess, 0.5 / ratios)).mean(
            1
        )
