"""A project's config and sheets, checked as a whole before any job starts."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cellabc.errors import InputError
from cellabc.files import PathLike
from cellabc.inputs import wells
from cellabc.inputs.as_typed import as_typed
from cellabc.inputs.batches import rows_by
from cellabc.inputs.bundle import ROOT
from cellabc.inputs.config import Config
from cellabc.inputs.fittable import Obstacle, fittable
from cellabc.inputs.lattice import lattice_problems
from cellabc.inputs.model_choice import CELL_COLUMNS, is_example
from cellabc.inputs.primary_endpoint import find_primary_problems
from cellabc.inputs.sample import Sample
from cellabc.inputs.samples import read_samples
from cellabc.inputs.settings import check_settings, setting_problem
from cellabc.inputs.spots import listed
from cellabc.inputs.tables import file_of
from cellabc.inputs.track_sets import TrackSet
from cellabc.study.choices import parameter_problems
from cellabc.study.first_images import field_conflicts, look_at_first_images, with_field_of_view
from cellabc.study.row_files import content_problems, missing_file_problems


@dataclass(frozen=True)
class Project:
    """`samples` are the rows to fit, out of all that are `measured`; `obstacles` say why others are not."""

    config: Config
    samples: Sequence[Sample] = ()
    tracks: Sequence[TrackSet] = ()
    measured: Sequence[Sample] = ()
    obstacles: Sequence[Obstacle] = ()
    track_control: str | None = None

    @property
    def notices(self) -> list[str]:
        """What the user should know, though it stops nothing."""
        unread = rows_by((row for row in self.measured if row.dose_text and row.dose is None), lambda row: 0)
        return [f"Measured but not fitted: {each.worded(self.config)}" for each in self.obstacles] + [
            f"{wells.place(self.config, *rows)}: a dose such as '{rows[0].dose_text}' is not a number, "
            "so it lies on no dose–response curve."
            for rows in unread.values()
        ]


def load_project(
    settings: Mapping[str, Any], files: Sequence[PathLike] = (), arguments: Sequence[str] = ()
) -> Project:
    """Check the settings and read their sheets, or raise one InputError with every problem.

    The settings came from `files` and then the `arguments` of --config, of which a later one wins. Rows that
    hold no measurement are left out.
    """
    typed, problems = as_typed(settings, files, arguments)
    config, wrong_settings, faulty = check_settings(typed)
    problems += wrong_settings
    walk = config.walk.model_copy(update={"example": _own_or_bundled(config.walk.example)})
    config = config.model_copy(update={"example": _own_or_bundled(config.example), "walk": walk})
    for name, fault in _path_faults(config):
        problems.append(setting_problem(name, fault))
        faulty.add(name)
    if not (config.samples or config.tracks or config.plan.guesses or faulty):
        problems.append(
            "config: there is nothing to analyse. Name a sheet in 'samples', 'tracks' or both. To plan an "
            "experiment before it has data, state a guess in 'plan.well_cv' or 'plan.animal_cv'."
        )
    project = Project(config)
    tracks: list[TrackSet] = []
    if config.tracks and not faulty & {"tracks", "data_dir"}:
        from cellabc.tracks.sheet import read_track_sheet

        try:
            tracks = read_track_sheet(config.tracks, config)
        except InputError as error:
            problems += error.problems
    control, named = (
        config.analyses.control,
        list(dict.fromkeys(row.condition for row in tracks if row.condition)),
    )
    track_control = control if control in named else None
    for_samples = _with_control(config, None) if track_control else config
    if control and named and not (track_control or config.samples):
        problems.append(
            setting_problem(
                "analyses.control", f"the tracks have no condition '{control}', only {listed(named)}."
            )
        )
    if config.samples and "samples" not in faulty:
        try:
            project = _checked_samples(config.samples, for_samples, faulty, problems)
        except InputError as error:
            problems += error.problems
    if control in {row.condition for row in project.measured}:
        project = replace(project, config=_with_control(project.config, control))
    problems += [] if problems else find_primary_problems(config.analyses.primary, project.measured, tracks)
    paths = [path for row in project.measured for path in row.files.values()] + [row.file for row in tracks]
    problems += [
        f"{path}: Snakemake takes curly brackets in a path for a wildcard. Rename it."
        for path in dict.fromkeys([*paths, config.example])
        if path and {"{", "}"} & set(path)
    ]
    if problems:
        raise InputError(*problems)
    return replace(project, tracks=tracks, track_control=track_control)


def _with_control(config: Config, control: str | None) -> Config:
    """A control that only the tracks have is kept from the wells, which then take their first condition."""
    return config.model_copy(update={"analyses": config.analyses.model_copy(update={"control": control})})


def _own_or_bundled(path: str | None) -> str | None:
    """A deployment from the workflow catalog copies config/ but not the resources/ that it names."""
    if path and path.startswith("resources/") and not os.path.exists(path) and (ROOT / path).is_file():
        return str(ROOT / path)
    return path


def _path_faults(config: Config) -> Iterator[tuple[str, str]]:
    start = f"Paths start from {os.getcwd()}."
    for name in ("samples", "tracks", "example"):
        if (path := getattr(config, name)) and not os.path.isfile(file_of(path)):
            yield name, f"there is no file {path}. {start}"
    if not os.path.isdir(config.data_dir or "."):
        yield "data_dir", f"there is no folder {config.data_dir}. {start}"
    results = config.results
    if not results or os.path.isfile(results) or {"{", "}"} & set(results):
        yield "results", f"'{results}' cannot hold the results. Name a folder, without curly brackets."


def _checked_samples(path: str, config: Config, faulty: set[str], problems: list[str]) -> Project:
    """A check is skipped where an earlier fault would make its complaints false."""
    rows, is_whole = read_samples(path, config, problems)
    measured = [row for row in rows if wells.is_measured(row)]
    mixed_up = list(wells.well_problems(rows, config))
    problems += mixed_up
    if is_sound := is_whole and not mixed_up:
        problems += wells.group_problems(rows, config)
        problems += wells.analysis_problems(rows, config)
        problems += [] if measured else [f"{path}: no row has an image or a measurement. Add some."]
    if "data_dir" not in faulty:
        problems += missing_file_problems(rows, config)
    if "lattice" in faulty:
        return Project(config, measured=measured)
    problems += wells.time_problems(rows, config)
    assays = {str(row.assay) for row in rows} - faulty
    misfits = list(lattice_problems(config, assays))
    problems += misfits
    placed = [] if misfits else [row for row in measured if row.assay in assays]
    obstacles: list[Obstacle] = []
    if "results" not in faulty:
        config = _with_images_seen(placed, config, problems, obstacles)
    fitted, obstacles = fittable(measured, config, obstacles)
    problems += parameter_problems(config, fitted)
    problems += wells.measurement_problems(placed, config)
    if "results" not in faulty:
        problems += content_problems(placed, config)
    # The synthetic example is rendered only to be fitted.
    problems += [each.worded(config) for each in obstacles if is_sound and any(map(is_example, each.rows))]
    return Project(config, fitted, measured=measured, obstacles=obstacles)


def _with_images_seen(
    rows: list[Sample], config: Config, problems: list[str], obstacles: list[Obstacle]
) -> Config:
    """The config with the images' field of view. A setting that they contradict is a problem."""
    present = [row for row in rows if all(map(os.path.isfile, row.files.values()))]
    seen = look_at_first_images(present, config, problems)
    completed = with_field_of_view(config, seen)
    for row, setting, fault in field_conflicts(completed, seen):
        if getattr(config.scratch, setting) is not None:
            problems.append(f"{wells.place(config, row)}: {fault} Correct 'scratch.{setting}', or remove it.")
        elif any(each.has(*CELL_COLUMNS) for each in rows if each.well == row.well):
            well = [each for each in rows if each.well == row.well]
            obstacles.append(Obstacle(well, f"{fault} A fit needs the same field of view in all wells."))
    scratches = [row for row in rows if row.assay == "scratch"]
    obstacles += [
        Obstacle(scratches, fault) for fault in lattice_problems(completed, {"scratch"}) if scratches
    ]
    problems[:] = dict.fromkeys(problems)
    return completed
