"""The track sheet, checked together with its files and the `walk` settings before any job starts."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from cellabc.errors import InputError
from cellabc.files import PathLike, code_hash, content_digest, digest, read_json, write_json
from cellabc.inputs.config import Config, Walk
from cellabc.inputs.outline import outline_file
from cellabc.inputs.points import GROUP_LABELS
from cellabc.inputs.settings import setting_problem
from cellabc.inputs.spots import listed
from cellabc.inputs.tables import file_of
from cellabc.inputs.track_files import read_points, tabulate
from cellabc.inputs.track_sets import FilmSurvey, TrackSet, locate, parts_of, select, track_sets
from cellabc.inputs.track_sheet import TrackRow, read_track_rows
from cellabc.inputs.validation import Checked
from cellabc.tracks.film import films_of
from cellabc.tracks.groups import LIKE_INTERVALS
from cellabc.tracks.jitter import of_known_size, shared_min_step
from cellabc.tracks.quality import why_no_pairs

REACH_QUANTILES = (0.05, 0.95)


class SoundRow(Checked):
    """A row's sets of tracks, and all the parts that its file has."""

    sets: list[TrackSet]
    parts: list[dict[str, str]]


def read_track_sheet(path: PathLike, config: Config) -> list[TrackSet]:
    """A set of tracks for each row, or for each cell type and condition of a file that holds several."""
    problems = list(_setting_problems(config.walk))
    rows = read_track_rows(path, problems)
    labelled = [name for name in GROUP_LABELS if any(getattr(row, name) for row in rows.values())]
    sound = {}
    for line, row in rows.items():
        try:
            sound[line] = (_example_row if row.synthetic else _file_row)(row, labelled, config)
            _check_clock(sound[line], config.walk)
        except InputError as error:
            problems += [f"{path}, line {line}, {fault}" for fault in error.problems]
    between = [
        *_part_problems(sound, len(sound) == len(rows)),
        *_label_problems(sound),
        *_pace_problems(sound),
    ]
    problems += [f"{path}, {problem}" for problem in between]
    if problems:
        raise InputError(*problems)
    # Files of one name in different folders are different animals.
    stems = Counter(
        Path(name).stem for name in {os.path.realpath(row.sets[0].file) for row in sound.values()}
    )
    return [
        one.model_copy(update={"stem": rows[line].file}) if stems[one.stem] > 1 else one
        for line, row in sound.items()
        for one in row.sets
    ]


def _setting_problems(walk: Walk) -> Iterator[str]:
    for name in ("periods_h", "windows_um"):
        for low, high in getattr(walk, name) or ():
            if low >= high:
                yield setting_problem(
                    f"walk.{name}", f"[{low:g}, {high:g}] is empty. Put the smaller number first."
                )
    if walk.turns_per_frame > 1 and "exact" in (walk.methods or ()):
        yield setting_problem("walk.methods", "with unseen turns there is no exact likelihood. Use [abc].")
    if walk.turns_per_frame > 1 and walk.quoted == "exact":
        yield setting_problem("walk.quoted", "with unseen turns there is no exact likelihood. Use abc.")
    if walk.abc.budget < 10 * walk.abc.particles:
        yield setting_problem("walk.abc.budget", "it must be at least 10 times walk.abc.particles.")
    if walk.example and not os.path.isfile(walk.example):
        yield setting_problem("walk.example", f"there is no file {walk.example}.")


def _example_row(row: TrackRow, labelled: list[str], config: Config) -> SoundRow:
    truth = config.walk.example
    if not (truth and os.path.isfile(truth) and row.frame_interval_s):
        raise InputError(
            f"column 'file': '{row.file}' needs a frame interval, and the setting 'walk.example'."
        )
    cells = yaml.safe_load(Path(truth).read_bytes())["cell_types"].get(row.cell_type)
    if not row.wound:
        raise InputError(f"column 'wound': '{row.file}' needs one.")
    if not cells:
        raise InputError(f"column 'cell_type': {truth} has no true values for '{row.cell_type or 'cells'}'.")
    unrendered = pd.DataFrame()
    unrendered.attrs = {"unit": "um", "label_columns": {}}
    (one,) = track_sets(row, unrendered, config.data_dir, labelled)
    # The film is not rendered yet, so its survey comes from its true values.
    nearest, furthest = cells["start_um"]
    film = FilmSurvey(
        frames=1,
        interval_s=row.frame_interval_s,
        jitter=of_known_size(cells["jitter_um"]),
        reach_um=tuple(np.interp(REACH_QUANTILES, [0, 1], [nearest, furthest])),
    )
    return SoundRow(sets=[one.model_copy(update={"films": [film]})], parts=[{}])


def _file_row(row: TrackRow, labelled: list[str], config: Config) -> SoundRow:
    """A row that passes leaves a note, and its file is not parsed again until either changes."""
    data_dir, walk = config.data_dir, config.walk
    path, outline = locate(row.file, data_dir), locate(outline_file(row.wound or "") or "", data_dir)
    if not os.path.isfile(file_of(path)):
        raise InputError(
            f"column 'file': there is no file {path}. "
            f"Paths start from the setting 'data_dir', now '{data_dir}'."
        )
    contents = [content_digest(name) for name in (file_of(path), outline) if os.path.isfile(name)]
    settings = [walk.min_step_um, walk.remove_drift]
    stamp = digest([row.model_dump(), labelled, path, settings, contents, code_hash(__file__)])
    note = Path(config.results) / ".checked" / f"{stamp[:32]}.json"
    with suppress(OSError, ValueError):
        return SoundRow.model_validate(read_json(note))
    tracks = tabulate(read_points(path))
    sets = track_sets(row, tracks, data_dir, labelled)
    sets = [one.model_copy(update={"films": _surveys(select(tracks, one.part), one, walk)}) for one in sets]
    sound = SoundRow(sets=sets, parts=parts_of(tracks, row))
    # A folder that cannot be written to costs only time.
    with suppress(OSError):
        write_json(sound.model_dump(), note)
    return sound


def _surveys(tracks: pd.DataFrame, source: TrackSet, walk: Walk) -> list[FilmSurvey]:
    """One for each film among the tracks, which together must give a pair of steps."""
    surveys = []
    counts: Counter[str] = Counter()
    for _, film in films_of(tracks, source, walk.remove_drift):
        jitter = film.jitter
        min_step_um = shared_min_step([jitter]) if walk.min_step_um is None else walk.min_step_um
        pairs, left_out = film.pairs_as_seen(min_step_um)
        counts.update(left_out)
        distances = pairs.distance[np.isfinite(pairs.distance)]
        surveys.append(
            FilmSurvey(
                frames=film.steps.stride,
                interval_s=film.interval_s,
                jitter=jitter,
                reach_um=tuple(np.quantile(distances, REACH_QUANTILES)) if len(distances) else None,
            )
        )
    if not counts["pairs used"]:
        among = f" in {listed(source.part.values())}" if source.part else ""
        raise InputError(
            f"column 'file': {source.file} has no usable pair of steps{among}: {why_no_pairs(tracks, counts)}"
        )
    return surveys


def _check_clock(row: SoundRow, walk: Walk) -> None:
    if any(one.frame_interval_s is None and (walk.periods_h or one.start_h < 0) for one in row.sets):
        raise InputError(
            "column 'frame_interval_s': fill it in, so that each step has a time since wounding."
        )


def _part_problems(rows: dict[int, SoundRow], is_whole: bool) -> Iterator[str]:
    """Each part of each file needs a row. It may have another only with another wound and group."""
    lines: dict[tuple[str, ...], list[tuple[int, TrackSet]]] = {}
    names = {line: row.sets[0].file for line, row in rows.items()}
    files = {line: os.path.realpath(name) for line, name in names.items()}
    for line, row in rows.items():
        twins = []
        for one in row.sets:
            earlier = lines.setdefault((files[line], *one.part.values()), [])
            twins += [
                first
                for first, other in earlier
                if other.wound == one.wound
                or (other.cell_type, other.condition) == (one.cell_type, one.condition)
            ]
            earlier.append((line, one))
        if twins:
            yield (
                f"line {line}, {names[line]} is on line {min(twins)} too, and would count twice. Remove one, "
                "or to try a pretend wound give it its own 'wound' and 'condition'."
            )
    for line, row in rows.items() if is_whole else ():
        if unlisted := [part for part in row.parts if (files[line], *part.values()) not in lines]:
            own, others = (
                [", ".join(p.values()) for p in ps] for ps in ([s.part for s in row.sets], unlisted)
            )
            yield (
                f"line {line}: the row names {listed(own)}, but {names[line]} also holds {listed(others)}. "
                "Give each a row, or leave the label empty to take them all."
            )


def _label_problems(rows: dict[int, SoundRow]) -> Iterator[str]:
    for name in GROUP_LABELS:
        spellings: dict[str, tuple[str, int]] = {}
        for line, row in rows.items():
            for text in dict.fromkeys(filter(None, (getattr(one, name) for one in row.sets))):
                first, first_line = spellings.setdefault(text.casefold(), (text, line))
                if first != text:
                    yield (
                        f"line {line}, column '{name}': '{text}' is '{first}' on line {first_line}, "
                        "or in its file. Spell them alike."
                    )


def _pace_problems(rows: dict[int, SoundRow]) -> Iterator[str]:
    groups: dict[tuple, list[tuple[int, FilmSurvey]]] = {}
    for line, row in rows.items():
        for one in row.sets:
            for film in one.films:
                groups.setdefault((one.cell_type, one.condition, not film.interval_s), []).append(
                    (line, film)
                )
    for group in groups.values():
        (one_line, fast), (other, slow) = (pick(group, key=lambda at: at[1].length) for pick in (min, max))
        if slow.length > LIKE_INTERVALS * fast.length:
            place = f"line {other}" if one_line == other else f"lines {one_line} and {other}"
            yield (
                f"{place}: b′ and p′ are per step, so films with steps of {fast.pace} and {slow.pace} "
                "cannot be pooled. Give them different conditions."
            )
