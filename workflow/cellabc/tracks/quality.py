"""A record of each film for the quality page: what was used, what was left out and why, and its drift."""

from typing import Any

import numpy as np
import pandas as pd

from cellabc.inputs.track_sets import TrackSet
from cellabc.tracks.film import Film
from cellabc.tracks.pairs import ARRIVED, EARLY, FILLED, GAP, JUMPED, REPEATED, SHORT, STILL, Pairs, Steps

DRAWN_STEPS = 4000
ROSE_PETALS = 16
REMEDIES = {
    REPEATED: "If the file pools several films, name their column 'movie'.",
    GAP: "A pair needs a cell in three successive frames.",
    STILL: "Check that x and y are the cells' positions in each frame.",
    SHORT: "Check 'pixel_size_um' and the setting 'walk.min_step_um'.",
    EARLY: "Check 'start_h'.",
    ARRIVED: "Check 'wound'.",
    FILLED: "Export the tracks without smoothing or interpolation.",
}


def why_no_pairs(tracks: pd.DataFrame, counts: dict[str, int]) -> str:
    if len(tracks) > 1 and tracks["frame"].nunique() == 1:
        return (
            f"every frame is {tracks['frame'].iloc[0]}. If the film's frames were taken for depths, swap "
            "z and t in the image's properties and track it again."
        )
    if (longest := tracks["track"].value_counts().max()) < 3:
        return (
            f"its longest track has {longest} point(s), and a pair needs 3. Check that the track's column "
            "numbers the tracks, and not the spots."
        )
    reason = max(REMEDIES, key=counts.__getitem__)
    if not counts[reason]:
        return "its tracks split, merge or jump before they make two steps."
    return f"its {counts['steps']:,} steps include {counts[reason]:,} {reason}. {REMEDIES[reason]}"


def film_record(
    film: Film, source: TrackSet, points: pd.DataFrame, steps: Steps, pairs: Pairs, counts: dict[str, int]
) -> dict[str, Any]:
    used = np.zeros(len(steps.move), bool)
    used[pairs.step] = used[pairs.step + 1] = True
    lengths = np.abs(steps.move)
    heights, edges = np.histogram(
        lengths, 40, (0, max(np.quantile(lengths, 0.99), 1e-3) if len(lengths) else 1)
    )
    petals = np.rint(pairs.second / (2 * np.pi) * ROSE_PETALS).astype(int) % ROSE_PETALS
    sizes = {"points": len(points), "tracks": points["track"].nunique(), "frames in a step": steps.stride}
    return {
        "file": source.file,
        "film": film.name,
        "animal": film.animal,
        "wound": source.wound and vars(source.wound),
        "dimensions": 3 if "z" in points else 2,
        "drift": film.drift.as_dict() | {"subtracted": film.steps is not film.seen},
        "position_error_um": film.position_error.sd,
        "counts": sizes | counts,
        "lengths": {"heights": heights, "edges": edges},
        "rose": np.bincount(petals, minlength=ROSE_PETALS),
        "drawn": _drawn_steps(film, used),
    }


def _drawn_steps(film: Film, used: np.ndarray) -> dict[str, np.ndarray]:
    """The steps of every n-th cell: enough to see the film, and few enough to draw quickly.

    `from_origin` is where each step ends if its track starts at 0, without drift and with the wound along x.
    """
    seen, steps = film.seen, film.steps
    chosen = np.flatnonzero(seen.cell % (len(used) // DRAWN_STEPS + 1) == 0)[: 2 * DRAWN_STEPS]
    ends = np.column_stack([seen.start[chosen], seen.start[chosen] + seen.move[chosen]])
    is_first = np.diff(seen.cell[chosen], prepend=-1) != 0
    track = np.cumsum(is_first) - 1
    moves = np.where(steps.faults[REPEATED] | steps.faults[JUMPED], 0, steps.move)[chosen]
    path = np.cumsum(moves)
    path -= (path - moves)[is_first][track]
    if film.wound:
        path *= np.exp(-1j * np.nan_to_num(film.wound.seen_from(seen.start[chosen][is_first])[0]))[track]
    return {
        "segments": np.stack([ends.real, ends.imag], axis=-1).round(3).ravel(),
        "used": used[chosen],
        "track": track,
        "from_origin": np.array([path.real, path.imag]).round(3),
    }
