"""What the page must know of a project beyond its tables. The Snakefile imports this: keep it light."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cellabc.inputs.config import Analyses
from cellabc.inputs.sample import IMAGE_COLUMNS
from cellabc.study.project import Project
from cellabc.study.readout_plan import Well
from cellabc.study.series import Series

TEMPLATES = Path(__file__).parent / "templates"
PLAN_TABLES = ("plan", "plan_advice")
TRACK_FOLDER = ("animals", "quality", "directions")


class Film(NamedTuple):
    """The images of one field of a scratch, by the file of what was found in them."""

    well: str
    group: str
    field: str
    path: str


class Setup(NamedTuple):
    """`sources` has the kinds of file that were measured; a kind ends in "mask" if the user drew it.

    `predictions` has a file for each fitted group, and `lines` the sheet's line of each well and time
    with an image. `directories` are the absolute ones in the project's paths, which the page must not show.
    """

    results: str
    analyses: Analyses
    has_wells: bool
    has_tracks: bool
    films: Sequence[Film]
    sources: Sequence[str]
    predictions: Mapping[str, str]
    notices: Sequence[str]
    method: str
    seed: int
    is_registered: bool
    quoted_walk: str
    sheet: str
    lines: Mapping[tuple[str, float], int]
    directories: Sequence[str]


def file_of(table: str) -> str:
    if table == "walk_posteriors":
        return "tracks/posteriors.tsv"
    return f"{'tracks' if table in TRACK_FOLDER else 'tables'}/{table}.tsv"


def plan_page(
    project: Project, wells: Sequence[Well], series: Mapping[str, Series], predictions: Mapping[str, str]
) -> Setup:
    """`series` are by their file of measurements."""
    films = [
        Film(labels.well, labels.group, moment.field, moment.record.files["gap"])
        for labels, moments in wells
        for moment in moments
        if "gap" in moment.record.files
    ]
    sources = {
        Path(path).stem + " mask" * bool(shot.source["segmentation"])
        for path, each in series.items()
        for shot in each.shots
    }
    files = {kind for _, moments in wells for moment in moments for kind in moment.record.files}
    config = project.config
    return Setup(
        config.results,
        config.analyses,
        bool(wells),
        bool(project.tracks),
        list(dict.fromkeys(films)),
        sorted(sources | files & {"positions", "profile"}),
        predictions,
        project.notices,
        config.inference.method,
        config.seed,
        config.walk.registered,
        config.walk.quoted,
        config.samples or "",
        {(row.well, round(row.time_h, 6)): row.line for row in project.measured if row.has(*IMAGE_COLUMNS)},
        _list_absolute_directories(project),
    )


def _list_absolute_directories(project: Project) -> list[str]:
    """Return them longest first, so that each is removed whole."""
    config = project.config
    paths = [config.samples, config.tracks, config.results, *(source.file for source in project.tracks)]
    paths += [path for row in project.measured for path in row.files.values()]
    directories = {os.path.dirname(path) for path in paths if path and os.path.isabs(path)}
    return sorted(directories - {os.sep}, key=lambda directory: (-len(directory), directory))
