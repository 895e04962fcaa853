"""A jump in a gap's width that its replicates share is a result, as when a toxic dose kills the fronts."""

from collections.abc import Mapping, Sequence

import numpy as np

from cellabc.imaging.measured import Frame, read_frames

# A replicate shares a jump if its own width moves the same way by at least this fraction as much.
SHARED_FRACTION = 1 / 3


def read_replicate_frames(wells_by_path: Mapping[str, str]) -> dict[str, Sequence[Frame]]:
    """Read one condition's files of measurements, and use each jump that half of the other wells share."""
    frames = {path: read_frames(path) for path in wells_by_path}
    widths = {
        path: {frame["time_h"]: frame["gap_width_um"] for frame in series if _has_valid_width(frame)}
        for path, series in frames.items()
    }

    def is_shared(path: str, time_h: float) -> bool:
        baseline_h = [
            frame["time_h"] for frame in frames[path] if frame["is_used"] and not frame.get("is_jump")
        ]
        jump_um = _measure_jump(widths[path], time_h, baseline_h)
        others = np.array(
            [
                _measure_jump(widths[other], time_h, baseline_h)
                for other, well in wells_by_path.items()
                if well != wells_by_path[path] and widths[other]
            ]
        )
        others = others[~np.isnan(others)]
        return len(others) > 0 and np.mean(others * jump_um >= SHARED_FRACTION * jump_um**2) >= 0.5

    return {
        path: [
            frame | {"doubts": [], "is_used": True}
            if frame.get("is_jump") and is_shared(path, frame["time_h"])
            else frame
            for frame in series
        ]
        for path, series in frames.items()
    }


def _has_valid_width(frame: Frame) -> bool:
    return "gap_width_um" in frame and (frame["is_used"] or frame.get("is_jump", False))


def _measure_jump(widths_um: Mapping[float, float], time_h: float, baseline_h: Sequence[float]) -> float:
    """Return the width at `time_h` minus what those at `baseline_h` predict; NaN if not imaged then."""
    times_h, values = list(widths_um), list(widths_um.values())
    # Wells of one plate are imaged minutes apart.
    if not np.isclose(times_h, time_h, rtol=0.05).any():
        return np.nan
    expected = np.interp(time_h, baseline_h, np.interp(baseline_h, times_h, values))
    return float(np.interp(time_h, times_h, values) - expected)
