"""What every reader of tracks returns."""

from dataclasses import dataclass, field

import numpy as np

MAX_POINTS = 5_000_000
# The labels that part a file's tracks into groups, which are fitted apart.
GROUP_LABELS = ("cell_type", "condition")


@dataclass(frozen=True)
class Points:
    """Positions in the file's `unit` (see `length_unit`), and `time_s` by its own clock if it has one.

    Points of one track in different `branch`es are never linked. `labels` holds each point's `cell_type`,
    `condition`, `film` and `animal`, as far as the file gives them, and `label_columns` their headers there.
    An `animal` has no headers if the file names only films, each of which is then taken for an animal.
    """

    track: np.ndarray
    frame: np.ndarray
    x: np.ndarray
    y: np.ndarray
    unit: str | None
    branch: np.ndarray | None = None
    left_out: dict[str, int] = field(default_factory=dict)
    time_s: np.ndarray | None = None
    labels: dict[str, np.ndarray] = field(default_factory=dict)
    label_columns: dict[str, list[str]] = field(default_factory=dict)
    z: np.ndarray | None = None


def calibrated(time_s: np.ndarray, frame: np.ndarray) -> np.ndarray | None:
    """The times, unless they only count the frames: ImageJ and Imaris give an uncalibrated film 0 or 1 s."""
    is_counted = not len(time_s) or np.ptp(time_s) == 0 or np.ptp(time_s - frame) < 1e-6
    return time_s if not is_counted and np.isfinite(time_s).all() else None
