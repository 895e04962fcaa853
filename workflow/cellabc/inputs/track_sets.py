"""A row of the track sheet, joined with what its file says of itself. Where they disagree, both are named."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pydantic import Field

from cellabc.errors import InputError
from cellabc.inputs.outline import Outline, read_outline
from cellabc.inputs.points import GROUP_LABELS
from cellabc.inputs.spots import listed
from cellabc.inputs.tables import EMPTY, key
from cellabc.inputs.track_files import frame_interval_s
from cellabc.inputs.track_sheet import TrackRow
from cellabc.inputs.units import MICRONS
from cellabc.inputs.validation import Checked

if TYPE_CHECKING:
    import pandas as pd

# People type a round number for a clock that wavers.
SAME_INTERVAL = 0.05


class Jitter(NamedTuple):
    """Pairs and their summed cosines by length of step; and a length known to be too short, or 0."""

    pairs: list[int]
    cosines: list[float]
    floor: float
    typical_step: float = 0  # the length-weighted median step length, or 0 if unknown


class FilmSurvey(Checked):
    """What the check finds in a film: how long its steps take, and what the default settings follow."""

    frames: int
    interval_s: float | None
    jitter: Jitter
    reach_um: tuple[float, float] | None  # the distances from the wound between which most steps lie

    @property
    def length(self) -> float:
        return self.frames * (self.interval_s or 1)

    @property
    def pace(self) -> str:
        return f"{self.length:.4g} {'s' if self.interval_s else 'frame(s)'}"


class TrackSet(Checked):
    """One file's tracks of one cell type and condition: the points whose labels are as in `part`."""

    file: str
    part: dict[str, str]
    synthetic: bool
    animal: str | None  # as typed
    stem: str  # the animal, if neither the sheet nor the file names one
    names_animals: bool  # whether the file has a column of them
    cell_type: str
    condition: str | None
    pixel_size_um: float
    z_step_um: float | None  # None if z is absent, or its scale unknown
    frame_interval_s: float | None
    start_h: float
    wound: Outline | None  # in µm
    films: list[FilmSurvey] = Field(default=[])

    def animal_of(self, stated: str) -> str:
        """The animal of a film, from the sheet and from what the file calls it, if anything."""
        if self.names_animals:
            return stated if "animal" in self.part or not self.animal else f"{self.animal}/{stated}"
        return self.animal or "/".join(filter(None, [self.stem, stated]))


def locate(name: str, data_dir: str) -> str:
    return str(Path(data_dir) / Path(name.replace("\\", "/")).expanduser())


def parts_of(tracks: pd.DataFrame, row: TrackRow) -> list[dict[str, str]]:
    """Each combination of the labels that differ within a file; of its animals too, if the row picks one."""
    names = [name for name in GROUP_LABELS if name in tracks and tracks[name].nunique() > 1]
    if (
        row.animal
        and "animal" in tracks
        and row.animal.casefold() in map(str.casefold, tracks["animal"].unique())
    ):
        names.append("animal")
    return tracks[names].drop_duplicates().to_dict("records") if names else [{}]


def select(tracks: pd.DataFrame, part: Mapping[str, str]) -> pd.DataFrame:
    for name, value in part.items():
        tracks = tracks[tracks[name] == value]
    return tracks


def track_sets(
    row: TrackRow, tracks: pd.DataFrame, data_dir: str, labelled: Collection[str]
) -> list[TrackSet]:
    """`tracks` is the row's file, from `tabulate`. Other rows of the sheet fill in the `labelled` columns."""
    path = row.file if row.synthetic else locate(row.file, data_dir)
    unit = tracks.attrs["unit"]
    scale = row.pixel_size_um or MICRONS.get(unit) or 1.0
    faults = [*_unit_faults(row, path, unit), *_label_faults(row, path, tracks, labelled)]
    try:
        wound = (
            read_outline(row.wound, scale, unit, partial(locate, data_dir=data_dir)) if row.wound else None
        )
    except InputError as error:
        faults += [f"column 'wound': {problem}" for problem in error.problems]
    if faults:
        raise InputError(*faults)
    parts = [
        part
        for part in parts_of(tracks, row)
        if all((getattr(row, name) or value).casefold() == value.casefold() for name, value in part.items())
    ]
    if not parts:
        wanted = listed(filter(None, [row.cell_type, row.condition, row.animal]))
        raise InputError(f"column 'condition': {path} has no tracks that are of {wanted}.")
    # In a file of pixels z counts slices, whose spacing is not the pixel's size.
    z_step_um = row.z_step_um or MICRONS.get(unit) or (1.0 if scale == 1 and not unit else None)
    sets = []
    for part in parts:
        chosen = select(tracks, part)
        stated = {name: chosen[name].iloc[0] for name in GROUP_LABELS if name in chosen}
        sets.append(
            TrackSet(
                file=path,
                part=part,
                synthetic=row.synthetic,
                animal=row.animal,
                stem=Path(row.file).stem,
                names_animals=bool(tracks.attrs["label_columns"].get("animal")),
                cell_type=row.cell_type or stated.get("cell_type", "cells"),
                condition=row.condition or stated.get("condition"),
                pixel_size_um=scale,
                z_step_um=z_step_um if "z" in tracks else None,
                frame_interval_s=_interval_s(row, path, frame_interval_s(chosen)),
                start_h=row.start_h,
                wound=wound,
            )
        )
    return sets


def _unit_faults(row: TrackRow, path: str, unit: str | None) -> Iterator[str]:
    stated, typed = MICRONS.get(unit or ""), row.pixel_size_um
    if stated and typed and not math.isclose(stated, typed):
        yield (
            f"column 'pixel_size_um': {path} is already in {unit}, and {typed:g} would scale it twice. "
            "Leave the cell empty."
        )
    elif not (stated or typed):
        remedies = {
            None: "states no unit of length. Give the size of a pixel, or 1 if x and y are in µm.",
            "px": "is in pixels. Give the size of one.",
        }
        remedy = remedies.get(unit, f"is in '{unit}'. Give the µm of the specimen in one such unit.")
        yield f"column 'pixel_size_um': {path} {remedy}"


def _label_faults(row: TrackRow, path: str, tracks: pd.DataFrame, labelled: Collection[str]) -> Iterator[str]:
    for name in GROUP_LABELS:
        typed = getattr(row, name)
        if not typed and name in labelled and name not in tracks:
            yield f"column '{name}': {EMPTY}"
        if not typed or name not in tracks:
            continue
        values, headers = tracks[name].unique().tolist(), tracks.attrs["label_columns"][name]
        if len(values) > 1:
            agrees = typed.casefold() in map(str.casefold, values)
        else:
            # A sheet may add to the file's label, as in "wt, fish 1"; and a genotype is no rival to a drug.
            agrees = [*map(key, headers)] != [name] or _words(values[0]) <= _words(typed)
        if not agrees:
            yield (
                f"column '{name}': it is '{typed}', but in {path} the column {listed(headers)} says "
                f"{listed(values)}. Leave the cell empty to take the file's names."
            )


def _words(text: str) -> set[str]:
    return set(key(text).split("_"))


def _interval_s(row: TrackRow, path: str, stated: float | None) -> float | None:
    typed = row.frame_interval_s
    if stated and typed and not math.isclose(stated, typed, rel_tol=SAME_INTERVAL):
        raise InputError(
            f"column 'frame_interval_s': it is {typed:g} s, but by its own clock {path} has a frame every "
            f"{stated:.4g} s. Leave the cell empty if the file is right; if not, correct the file's times."
        )
    return stated or typed
