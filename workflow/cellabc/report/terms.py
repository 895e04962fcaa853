"""The quantities' names and meanings, in the terms that a biologist knows from papers."""

from typing import NamedTuple

from cellabc.tracks.measures import MEASURES


class Term(NamedTuple):
    noun: str
    meaning: str


READOUTS = {
    "front_speed": Term("front speed", "How fast the edge of the cells advanced."),
    "closure": Term("closure", "The share of the scratch's first width that had closed."),
    "half_closure_time": Term("time to half closure", "When half of the scratch's first width had closed."),
    "radius": Term("colony radius", "The radius of a circle with the colony's area."),
    "relative_wound_density": Term("relative wound density", "As the instrument exported it."),
    "wound_confluence": Term("wound confluence", "As the instrument exported it."),
    "gap_width": Term("gap width", "The mean width of the scratch."),
    "field_confluence": Term("confluence", "As the instrument exported it."),
    "cell_count": Term(
        "cell count", "The cells in the field of view, or in a colony or its counting regions."
    ),
    "cell_density": Term("cell density", "The mean density of the cells in view."),
}
FITTED = {
    "growth_rate": Term("growth rate", "Divisions less deaths, for each cell in view and each hour."),
    "division_share": Term(
        "share of the advance due to growth",
        "The part of the edge's advance that would be lost if the number of cells stayed the same, with none "
        "dividing or dying: 0 is none, and 1 is all.",
    ),
    "D": Term("motility", "How much a cell wanders (D), apart from any spreading by division."),
    "q": Term("adhesion", "How much a cell's neighbours hold it back (q): 0 is not at all, and 1 is wholly."),
    "lambda": Term("division rate", "How often a cell with room divides (λ)."),
}
TRACKED = {
    "bias": Term(
        "attraction",
        "The pull of the wound or cue on each step, also called bias: 0 is none, 1 is straight towards it, "
        "and below 0 is away.",
    ),
    "speed": Term("cell speed", "The length of a cell's path over the time that it took."),
    "persistence": Term("persistence", "How well a cell keeps its course: 0 is not at all, and 1 is a line."),
}


def get_title(parameter: str) -> str:
    """Return the name of any readout, fitted quantity or measure of tracks, as a heading."""
    if term := (READOUTS | FITTED | TRACKED).get(parameter):
        return term.noun[0].upper() + term.noun[1:]
    return MEASURES[parameter].label if parameter in MEASURES else parameter.capitalize()
