"""What wells would tell of a model's inputs, if near one point their summaries are linear and normal.

The information of a well is Jᵀ C⁻¹ J, for slopes J and noise C, and that of an experiment is a sum over wells
(Chaloner and Verdinelli 1995). Matrices have a leading axis, for draws of the sizes of the lab's errors.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from cellabc.inference.arrays import Floats
from cellabc.inference.experiment import Setup
from cellabc.quantities import Summary

Key = tuple[str, int, float]


def key_of(summary: Summary) -> Key:
    return summary.kind, summary.place, summary.time_h


class Response(NamedTuple):
    """A setup's summaries near a point. The slopes' own error is `slope_noise` ⊗ `slope_weights`."""

    setup: Setup
    means: Floats
    slopes: Floats  # (summaries, scaled inputs)
    noise: Floats
    slope_noise: Floats
    slope_weights: Floats

    @classmethod
    def simulated(
        cls, setup: Setup, centre: Floats, steps: Floats, pairs: int, rng: np.random.Generator
    ) -> Response:
        """From pairs of wells on opposite sides of the centre, in whose difference curvature cancels."""
        offsets = steps * rng.choice([-1.0, 1.0], (pairs, len(centre)))
        above, below = (
            setup.simulate(setup.scale.invert(centre + sign * offsets), rng).reshape(
                pairs, sum(setup.views), -1
            )
            for sign in (1, -1)
        )
        changes, weights = (above - below) / 2, np.linalg.inv(offsets.T @ offsets)
        slopes = weights @ offsets.T @ changes.mean(axis=1)
        residuals, freedom = changes - (offsets @ slopes)[:, None], pairs - len(centre)
        views, common = residuals.reshape(-1, len(setup.summaries)), residuals.mean(axis=1)
        noise = 2 * views.T @ views / (freedom * sum(setup.views))
        # Correlations that chance gave would pass for information.
        trust = pairs / (pairs + len(noise))
        grain = [each.resolution**2 / 6 for each in setup.summaries]
        noise = trust * noise + np.diag((1 - trust) * np.diag(noise) + grain)
        means = np.maximum((above + below).mean(axis=(0, 1)) / 2, 0)
        return cls(setup, means, slopes.T, noise, common.T @ common / freedom, weights)

    def information(self, seen: Collection[Key], sizes: Floats, names: Sequence[str]) -> Floats:
        """(draws, names, names), from one well. `sizes` (draws, summaries) scale its errors."""
        rows = np.flatnonzero([key_of(each) in seen for each in self.setup.summaries])
        block, loadings = np.ix_(rows, rows), self.setup.error_loadings(self.means)[rows]
        errors = loadings @ loadings.T * sizes[:, rows, None] * sizes[:, None, rows]
        precision, slopes = np.linalg.inv(self.noise[block] + errors), self.slopes[rows]
        # Slopes that are only the simulations' noise would inform, too.
        by_chance = (precision * self.slope_noise[block]).sum(axis=(1, 2))[:, None, None] * self.slope_weights
        scale = np.sqrt(np.outer(*[np.diag(self.slope_weights)] * 2))
        values, axes = np.linalg.eigh((slopes.T @ precision @ slopes - by_chance) / scale)
        own = scale * (axes * np.maximum(values, 0)[:, None] @ axes.mT)
        places = np.array([[name == each for name in names] for each in self.setup.inputs], float)
        return places.T @ own @ places


def despite(information: Floats, covariance: Floats) -> Floats:
    """What is left of it, if the inputs were moved by unknown effects of this covariance."""
    return np.linalg.solve(np.eye(information.shape[-1]) + information @ covariance, information).astype(
        float
    )


def diagonal(sds: Floats) -> Floats:
    return sds[..., None] ** 2 * np.eye(sds.shape[-1])
