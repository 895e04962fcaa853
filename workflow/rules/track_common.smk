# The track sheet by group, and helper functions for the track rules.

from cellabc.inputs.tables import file_of as file_of_table
from cellabc.tracks.groups import plan_groups

WALK = config["walk"]
WALK_METHODS = CONFIG.walk.paper_methods
WALK_FIT = {name: WALK[name] for name in ("min_pairs", "turns_per_frame", "bins", "abc")}
WALK_FIT["confidence_level"] = CONFIG.analyses.confidence_level
TRACK_SETS = plan_groups(PROJECT.tracks, CONFIG.walk)
TRACK_GROUPS = {group.name: group for group in TRACK_SETS}
WOUNDED_GROUPS = [name for name, group in TRACK_GROUPS.items() if group.has_wound]
FITTED_GROUPS = WOUNDED_GROUPS if WALK_METHODS else []
EXAMPLE_FILMS = [one for one in PROJECT.tracks if one.synthetic]


def in_pages(items, size):
    items = list(items)
    return {str(start // size + 1): items[start : start + size] for start in range(0, len(items), size)}


TRACK_FILMS = [
    (group, number)
    for group, sets in TRACK_SETS.items()
    for number in range(sum(len(one.films) for one in sets))
]
QUALITY_PAGES = in_pages(TRACK_FILMS, 4)
TREND_PAGES, ANIMAL_PAGES = in_pages(WOUNDED_GROUPS, 4), in_pages(TRACK_GROUPS, 16)


def track_group(wildcards):
    return TRACK_GROUPS[wildcards.group]


def track_source(one):
    name = slug(Path(one.file).name, one.animal, one.cell_type, one.condition)
    return str(RESULTS / f"tracks/synthetic/{name}.csv") if one.synthetic else one.file


def track_sources(wildcards):
    return [track_source(one) for one in TRACK_SETS[track_group(wildcards)]]


def track_summary(group, file):
    return RESULTS / f"tracks/groups/{group}/{file}"


def track_megabytes(wildcards):
    files = {file_of_table(one.file) for one in TRACK_SETS[track_group(wildcards)] if not one.synthetic}
    return sum(Path(file).stat().st_size for file in files) / 1e6


def track_memory(wildcards, attempt):
    """A table takes up to 20 times its size while it is read, and a workbook more."""
    return memory(500 + round(20 * track_megabytes(wildcards)))(wildcards, attempt)


def page_labels(pages):
    return lambda wildcards: [TRACK_GROUPS[name].label for name in pages[wildcards.page]]


def track_figures(folder, *names):
    """One job's figures, each captioned by the file of its name: {name: PNG, name_pdf: PDF}."""
    files = {name: figure_files(folder.format(name), f"{name}.rst", "Tracks") for name in names}
    return {name: pair["png"] for name, pair in files.items()} | {
        f"{name}_pdf": pair["pdf"] for name, pair in files.items()
    }
