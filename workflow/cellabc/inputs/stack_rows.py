"""A row of the sheet that names a stack and no time stands for all of the stack's frames."""

import os
from collections.abc import Callable

from cellabc.errors import InputError
from cellabc.inputs.batches import Cells, rows_by
from cellabc.inputs.design_columns import role
from cellabc.inputs.frames import OpenStacks, choose_position, frame_times_h
from cellabc.inputs.sample import IMAGE_COLUMNS

SAME_TIME_H = 0.005


def with_frames(rows: list[Cells], path_of: Callable[[str], str]) -> tuple[list[Cells], dict[int, str]]:
    """A row for each frame, and the faults by line. A row at a frame's time adds its cells to that frame."""
    expanded, faults = [], {}
    for same in rows_by(rows, lambda row: next(filter(None, map(row.get, IMAGE_COLUMNS)), None)).values():
        with OpenStacks() as stacks:
            for row in same:
                try:
                    expanded += [] if "time_h" in row else _frames(row, path_of, stacks)
                except InputError as error:
                    faults[row["line"]] = str(error)
    replaced = {row["line"] for row in expanded} | faults.keys()
    frames = rows_by(expanded, lambda row: row.get("well"))
    kept = []
    for row in (row for row in rows if row["line"] not in replaced):
        alike = [frame for frame in frames.get(row.get("well"), ()) if _amends(row, frame)]
        if len(alike) == 1:
            alike[0].update(row)
        else:
            kept.append(row)
    first_lines = {id(frame): same[0]["line"] for same in frames.values() for frame in same}
    return sorted(expanded + kept, key=lambda row: first_lines.get(id(row), row["line"])), faults


def _frames(row: Cells, path_of: Callable[[str], str], stacks: OpenStacks) -> list[Cells]:
    paths = [path_of(row[column]) for column in IMAGE_COLUMNS if column in row]
    if not paths or "stack_frame" in row or paths[0].startswith("example:") or "well" not in row:
        return []
    if absent := [path for path in paths if not os.path.isfile(path)]:
        raise InputError(f"there is no file {absent[0]}. Paths start from the setting 'data_dir'.")
    wanted = str(row.get("stack_position", row["well"]))
    number = int(wanted) if "stack_position" in row and wanted.isdecimal() else wanted
    positions = [choose_position(stacks.positions(path), number) for path in paths]
    if len({each.frames for each in positions}) > 1:
        counts = " and ".join(f"{each.path} has {each.frames}" for each in positions)
        raise InputError(
            f"the files differ in their frames: {counts}. Give a single image a row with its time."
        )
    if positions[0].frames == 1:
        return []
    interval_h = max(row.get("frame_interval_h", 0), 0)
    times = frame_times_h(positions[0], interval_h, "Give it in the column frame_interval_h.")
    chosen = {"stack_position": wanted} if any(len(stacks.positions(path)) > 1 for path in paths) else {}
    # Numbers beside a stack, such as the starting density, are those of its first frame.
    later = {name: cell for name, cell in row.items() if not _is_of_one_time(name)}
    return [
        (later if frame else row) | chosen | {"time_h": time, "stack_frame": frame + 1}
        for frame, time in enumerate(times)
    ]


def _is_of_one_time(column: str) -> bool:
    return column.startswith(("start_", "gap_", "radius_", "count_", "isolated_", "positions", "profile"))


def _amends(row: Cells, frame: Cells) -> bool:
    naming = [name for name in row if name in ("field", "condition") or (name != "line" and role(name))]
    is_alike = all(row[name] == frame.get(name, row[name]) for name in naming)
    if is_amended := is_alike and abs(row.get("time_h", -1) - frame["time_h"]) < SAME_TIME_H:
        row["time_h"] = frame["time_h"]
    return is_amended
