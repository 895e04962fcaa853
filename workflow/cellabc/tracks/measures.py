"""The usual descriptions of tracks, which need no model. They use z where a film has it.

Each is kept as a total and a count for each track, so that an animal's tracks weigh by their steps.
"""

from typing import NamedTuple

import numpy as np

from cellabc.tracks.film import Film
from cellabc.tracks.pairs import GAP, JUMPED, REPEATED, STILL, TIE

# In steps: the one lag that is contrasted, and those of the curves.
LAG = 5
LAGS = (*range(1, 11), 15, 20, 30, 50)
U_TURN = np.cos(np.radians(150))


class Measure(NamedTuple):
    """One with no upper limit is contrasted as a ratio. The unit of speed depends on the film's clock."""

    label: str
    limits: tuple[float, float]
    unit: str = ""
    feels_drift: bool = False

    @property
    def is_positive(self) -> bool:
        return self.limits == (0, np.inf)


MEASURES = {
    "bias": Measure("Bias b′", (-np.inf, np.inf), feels_drift=True),
    "persistence": Measure("Persistence p′", (-1, 1)),
    "speed": Measure("Speed", (0, np.inf), "µm/min"),
    "straightness": Measure(f"Straightness over {LAG} steps", (0, 1)),
    "forward_index": Measure("Forward migration index", (-1, 1), feels_drift=True),
    "sideways_index": Measure("Sideways migration index", (-1, 1), feels_drift=True),
    "x_index": Measure("Migration index along x", (-1, 1), feels_drift=True),
    "y_index": Measure("Migration index along y", (-1, 1), feels_drift=True),
    "rest_share": Measure("Share of time at rest", (0, 1)),
    "u_turn_share": Measure("Share of U-turns", (0, 1)),
    "msd": Measure(f"MSD over {LAG} steps", (0, np.inf), "µm²"),
    "autocorrelation": Measure(f"Autocorrelation over {LAG} steps", (-1, 1)),
}


class Tally(NamedTuple):
    """For each track. `error_se` is the standard error of the sum of `totals` that is due to estimating σ."""

    totals: np.ndarray
    counts: np.ndarray
    error_se: float = 0


class Motion:
    """A film's steps as vectors. A value for each step is NaN where the step gives none."""

    def __init__(self, movie: Film, min_step: float, step_time: float) -> None:
        steps = movie.steps.longer_than(min_step)
        self.steps, faults, self.step_time = steps, steps.faults, step_time
        self.error, self.is_resting = movie.position_error, movie.is_resting
        self.vectors = np.array([steps.move.real, steps.move.imag, steps.rise])
        self.lengths = np.sqrt((self.vectors**2).sum(axis=0))
        is_pause = faults[GAP] & (steps.frames == steps.stride)
        self.linked = ~(faults[REPEATED] | faults[JUMPED] | is_pause)
        # A piece is a stretch of one track in which each link is one cell's.
        self.piece = np.cumsum(
            ~self.linked | np.roll(~self.linked, 1) | (np.diff(steps.cell, prepend=-1) != 0)
        )
        self.ends = np.cumsum(steps.frames)
        resting = (self.lengths <= min_step * (1 + TIE)) | (faults[STILL] & (steps.rise == 0))
        self.directions = self.vectors / np.where(steps.single & ~resting, self.lengths, np.nan)
        self.travelled = np.pad(np.cumsum(self.vectors, axis=1), [(0, 0), (1, 0)])

        bearing, self.distance = steps.sight_of(movie.wound)
        turned = steps.move * np.exp(-1j * bearing)
        names = ("forward_index", "sideways_index") if movie.wound else ("x_index", "y_index")
        self.headway = dict(zip(names, (turned.real, turned.imag), strict=True))
        turns = self.autocorrelation(1)
        self.squared_displacements = self.compute_squared_displacements(LAG)
        self.by_step = {
            "rest_share": np.where(steps.single, resting, np.nan),
            "u_turn_share": np.where(np.isnan(turns), np.nan, turns < U_TURN),
            "autocorrelation": self.autocorrelation(LAG),
        }

    def compute_squared_displacements(self, lag: int) -> np.ndarray:
        """Return the squared distance from each step's start to the position `lag` steps on, gaps or not."""
        last, found = self._ending_after(lag)
        return np.where(
            found, ((self.travelled.take(last + 1, axis=1) - self.travelled[:, :-1]) ** 2).sum(axis=0), np.nan
        )

    def autocorrelation(self, lag: int) -> np.ndarray:
        """The cosine between each step and the one `lag` steps on, if the cell moves in both."""
        later, found = self._ending_after(lag + 1)
        return np.where(found, (self.directions * self.directions.take(later, axis=1)).sum(axis=0), np.nan)

    def _ending_after(self, lag: int) -> tuple[np.ndarray, np.ndarray]:
        wanted = self.ends - self.steps.frames + lag * self.steps.stride
        index = np.minimum(np.searchsorted(self.ends, wanted), len(wanted) - 1)
        return index, (self.ends[index] == wanted) & (self.piece[index] == self.piece) & self.linked

    def tally(self, values: np.ndarray, inside: np.ndarray) -> Tally:
        chosen = inside & ~np.isnan(values)
        cell, tracks = self.steps.cell[chosen], len(self.steps.names)
        return Tally(np.bincount(cell, values[chosen], tracks), np.bincount(cell, minlength=tracks))

    def tally_msd(self, squared_displacements: np.ndarray, inside: np.ndarray) -> Tally:
        """Tally `squared_displacements` less 4σ², which the errors in x and y at both ends add to each."""
        totals, counts, _ = self.tally(squared_displacements, inside)
        return _build_tally(np.maximum(totals - 4 * np.outer(self.error.variances, counts), 0), counts)

    def tallies(self, inside: np.ndarray, path_factors: np.ndarray) -> dict[str, Tally]:
        """Tally each measure over the steps `inside` a window, with `ErrorCorrection.get_path_factors`."""
        steps = self.steps
        planar = path_factors.take(steps.cell, axis=1) * np.abs(steps.move)
        lengths = np.where(self.is_resting, 0, np.sqrt(planar**2 + steps.rise**2))
        speeds = [self.tally(row / self.step_time, inside & steps.single) for row in lengths]
        tallies = {"speed": _build_tally(np.array([speed.totals for speed in speeds]), speeds[0].counts)}
        tallies |= {name: self.tally(values, inside) for name, values in self.by_step.items()}
        tallies["msd"] = self.tally_msd(self.squared_displacements, inside)
        tallies["straightness"] = self.tally(self._compute_straightness(lengths[0]), inside)
        for name, values in self.headway.items():
            paths, counts, _ = self.tally(lengths[0], inside & self.linked & ~np.isnan(values))
            ratios = self.tally(values, inside & self.linked).totals / np.where(paths > 0, paths, np.inf)
            tallies[name] = Tally(counts * ratios.clip(-1, 1), counts * (paths > 0))
        return tallies

    def _compute_straightness(self, lengths: np.ndarray) -> np.ndarray:
        """Return displacement over path for the `LAG` steps from each step on, given their `lengths`.

        Over a whole track the ratio would fall with the track's length. A gap hides part of the path.
        """
        first = np.arange(len(lengths))
        ends = np.minimum(first + LAG, len(lengths))
        paths, gaps = (np.concatenate([[0], np.cumsum(values)]) for values in (lengths, ~self.steps.single))
        paths = paths[ends] - paths[first]
        # Only the error across the displacement lengthens it on average, which is 2σ² of the 4σ².
        distances = np.sqrt(np.maximum(self.squared_displacements - 2 * self.error.variance, 0))
        return np.minimum(distances / np.where((gaps[ends] == gaps[first]) & (paths > 0), paths, np.nan), 1)


def _build_tally(totals: np.ndarray, counts: np.ndarray) -> Tally:
    """Return the tally of `totals` [2, tracks], which are at the two `PositionError.variances`."""
    return Tally(totals[0], counts, abs(totals[0].sum() - totals[1].sum()))
