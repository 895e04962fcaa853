"""The perturbation kernel: normal, at twice the weighted covariance of a particle's own peak."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from cellabc.inference.arrays import Floats, moments, spread, squared_distances
from cellabc.inference.priors import Prior

# A peak is a group of particles that no link to one of this many nearest neighbours leaves.
NEIGHBOURS = 20
PAIRS_AT_ONCE = 2_000_000


def peaks(theta: Floats) -> list[NDArray[np.intp]]:
    """The rows in each well-separated group of particles."""
    distinct, copy_of = np.unique(theta / spread(theta), axis=0, return_inverse=True)
    if len(distinct) <= 2 * NEIGHBOURS:
        return [np.arange(len(theta))]
    links = KDTree(distinct).query(distinct, NEIGHBOURS + 1)[1].ravel()
    graph = csr_array((np.ones(len(links)), links, np.arange(0, len(links) + 1, NEIGHBOURS + 1)))
    count, labels = connected_components(graph, directed=False)
    return [np.flatnonzero(labels[copy_of] == label) for label in range(count)]


class Kernel:
    def __init__(self, theta: Floats, weights: Floats, split_peaks: bool = True) -> None:
        self.theta, self.weights = theta, weights
        self.peaks = peaks(theta) if split_peaks else [np.arange(len(theta))]
        self.roots = np.empty((len(theta), theta.shape[1], theta.shape[1]))
        for rows in self.peaks:
            covariance = 2 * moments(theta[rows], weights[rows] + 1e-300)[1]
            # The ridge keeps the kernel proper when particles coincide or lie on a line.
            ridge = 1e-9 * spread(theta[rows]) ** 2
            self.roots[rows] = np.linalg.cholesky(covariance + np.diag(ridge))

    def steps(self, ancestors: NDArray[np.intp], rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((len(ancestors), self.theta.shape[1]))
        return np.einsum("nij,nj->ni", self.roots[ancestors], noise)

    def sample(self, count: int, prior: Prior, rng: np.random.Generator) -> Floats:
        """A proposal outside the prior is drawn again with a new ancestor, or the weights would be wrong."""
        kept = self.theta[:0]
        while len(kept) < count:
            ancestors = rng.choice(len(self.theta), count, p=self.weights)
            theta = self.theta[ancestors] + self.steps(ancestors, rng)
            kept = np.concatenate([kept, theta[np.isfinite(prior.log_density(theta))]])
        return kept[:count]

    def log_density(self, theta: Floats) -> Floats:
        """log Σⱼ Wⱼ K(θ | θⱼ), up to a constant."""
        density, first_root = np.zeros(len(theta)), self.roots[0]
        for rows in self.peaks:
            root, origin = self.roots[rows[0]], self.theta[rows[0]]
            ancestors, points = (
                np.linalg.solve(root, (part - origin).T).T for part in (self.theta[rows], theta)
            )
            weights = self.weights[rows] * np.prod(np.diag(first_root) / np.diag(root))
            block = max(1, PAIRS_AT_ONCE // len(rows))
            for start in range(0, len(theta), block):
                squares = squared_distances(points[start : start + block], ancestors)
                density[start : start + block] += np.exp(-squares / 2) @ weights
        return np.log(density)
