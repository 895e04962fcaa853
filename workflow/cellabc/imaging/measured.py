"""The files that the measuring of a series of images leaves. The Snakefile imports this: keep it light.

`gap.json`, say, lists the `frames`. Each has its `time_h`, its `image`, what was found, the `doubts`
as sentences, and `is_used`; with `is_jump`, shared_jumps.py has the last word.
Its overlay lies in the folder `gap`, and `gap.jpg` shows them all.
"""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from cellabc.files import PathLike, read_json
from cellabc.imaging.sources import Source

Frame = dict[str, Any]


class Shot(NamedTuple):
    """One image of a series. `is_vouched` says that the user wants it used despite any doubt."""

    time_h: float
    source: Source
    label: str
    is_vouched: bool = False
    offset_um: tuple[float, float] = (0, 0)


def overlay_path(folder: PathLike, time_h: float) -> Path:
    return Path(folder) / f"{time_h:.10g}h.jpg"


def read_frames(path: PathLike) -> list[Frame]:
    return _frames(str(path), os.stat(path).st_mtime_ns)


def find_used_frame(frames: Iterable[Frame], time_h: float) -> Frame:
    """Return what was found at `time_h`; nothing if that image is left out."""
    return next((frame for frame in frames if frame["time_h"] == time_h and frame["is_used"]), {})


def found_at(path: PathLike, time_h: float) -> Frame:
    return find_used_frame(read_frames(path), time_h)


@lru_cache(4)
def _frames(path: str, _changed: int) -> list[Frame]:
    return list(read_json(path)["frames"])
