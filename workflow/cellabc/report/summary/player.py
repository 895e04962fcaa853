"""Scratches through time: images with their outlines, and the curves that they make."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from cellabc.imaging.measured import overlay_path
from cellabc.imaging.shared_jumps import read_replicate_frames
from cellabc.inputs.batches import rows_by
from cellabc.report.summary.embedding import small_overlay
from cellabc.report.summary.results import Results, well_label
from cellabc.report.summary.setup import Film
from cellabc.report.summary.topics import Topic

# These keep the images to under 3 MB, whatever the size of the study.
MOST_FRAMES, FEWEST_OF_A_FILM, MOST_OF_A_FILM = 120, 2, 13
MIN_SIDE, MAX_SIDE = 360, 900
# The chart's plotting area, in its own pixels.
LEFT, RIGHT, TOP, BOTTOM = 46, 330, 10, 170


class Player(NamedTuple):
    """`reels` go to the page's script, and `shown` are the two that it starts with. Places are in pixels."""

    reels: list[dict[str, Any]]
    shown: list[int]
    times_h: list[float]
    lines: list[str]
    x_ticks: dict[str, float]
    y_ticks: dict[str, float]
    is_every_well: bool


def make_player(results: Results, topics: Sequence[Topic]) -> Player | None:
    readouts = results.table("readouts")
    current = [film for film in results.setup.films if film.path in results.current]
    if readouts is None or (widths := readouts[readouts["quantity"] == "gap_width"]).empty:
        return None
    seen = widths["well"].value_counts()
    films = [film for film in current if seen.get(film.well, 0) > 1]
    if not films:
        return None
    frames_by_path = {
        path: frames
        for replicates in rows_by(current, lambda film: film.group).values()
        for path, frames in read_replicate_frames({film.path: film.well for film in replicates}).items()
    }
    is_every_well = sum(seen[film.well] for film in films) <= MOST_FRAMES
    films = films if is_every_well else _typical(films, results)[: MOST_FRAMES // FEWEST_OF_A_FILM]
    most = MOST_FRAMES if is_every_well else min(MOST_OF_A_FILM, MOST_FRAMES // len(films))
    # Fewer images can each have more pixels, for the enlarged view.
    frame_count = sum(min(most, len(frames_by_path[film.path])) for film in films)
    side = int(np.clip(MIN_SIDE * np.sqrt(MOST_FRAMES / frame_count), MIN_SIDE, MAX_SIDE))
    x_ticks = MaxNLocator(5, steps=[1, 2, 3, 6, 10]).tick_values(0, widths["time_h"].max())
    y_ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, max(widths["value"].max(), 1))

    def across(time_h: Any) -> Any:
        return np.interp(time_h, [0, x_ticks[-1]], [LEFT, RIGHT]).round(1)

    def up(width_um: Any) -> Any:
        return np.interp(width_um, [0, y_ticks[-1]], [BOTTOM, TOP]).round(1)

    def line(times_h: Any, widths_um: Any) -> str:
        return " ".join(f"{x:g},{y:g}" for x, y in zip(across(times_h), up(widths_um), strict=True))

    reels: list[dict[str, Any]] = []
    for film in films:
        frames = frames_by_path[film.path]
        used = [frame for frame in frames if frame["is_used"]]
        places = np.unique(np.linspace(0, len(frames) - 1, most).round().astype(int))
        pictures = [
            {
                "time": frame["time_h"],
                "x": float(across(frame["time_h"])),
                "y": float(up(frame["gap_width_um"])) if frame["is_used"] else None,
                "caption": f"{frame['time_h']:.4g} h: "
                + (f"{frame['gap_width_um']:,.0f} µm wide" if frame["is_used"] else "left out"),
                "image": small_overlay(overlay_path(film.path.removesuffix(".json"), frame["time_h"]), side),
            }
            for frame in (frames[place] for place in places)
        ]
        label = well_label(results.name(film.group), film.well) + f", field {film.field}" * bool(film.field)
        curve = line([frame["time_h"] for frame in used], [frame["gap_width_um"] for frame in used])
        reels.append({"label": label, "line": curve, "frames": pictures})
    return Player(
        reels,
        _first_pair(films, results, topics),
        [frame["time"] for frame in max((reel["frames"] for reel in reels), key=len)],
        [line(well["time_h"], well["value"]) for _, well in widths.groupby("well")],
        {f"{tick:g}": across(tick) for tick in x_ticks},
        {f"{tick:g}": up(tick) for tick in y_ticks},
        is_every_well,
    )


def _typical(films: Sequence[Film], results: Results) -> list[Film]:
    """Of each group, the well whose speed is nearest the group's mean."""
    speeds = {row["well"]: row["value"] for row in results.rows("readouts", "quantity == 'front_speed'")}
    chosen = []
    for own in rows_by(films, lambda film: film.group).values():
        values = np.array([speeds.get(film.well, 0) for film in own])
        chosen.append(own[np.abs(values - values.mean()).argmin()])
    return chosen


def _first_pair(films: Sequence[Film], results: Results, topics: Sequence[Topic]) -> list[int]:
    """Typical wells of the control and of the condition that is furthest from it."""
    places = {film.group: films.index(film) for film in _typical(films, results)}
    rows = [
        row
        for row in (topics[0].contrasts if topics else ())
        if {row["condition"], row["reference_condition"]} <= places.keys() and not np.isnan(row["difference"])
    ]
    if not rows:
        return [*places.values()][:2]
    furthest = max(rows, key=lambda row: abs(row["difference"]))
    return [places[furthest["reference_condition"]], places[furthest["condition"]]]
