"""Gather the groups' animals, take their means, and contrast them."""

from pathlib import Path

from cellabc.files import read_json, write_tsv
from cellabc.jobs import start_job
from cellabc.report.contrast_parts import save_part
from cellabc.report.failures import with_failures
from cellabc.report.track_tables import direction_table, film_table, stacked, tabulate_tracks, with_intervals
from cellabc.tracks.contrasts import collect_animals, compare_tracks
from cellabc.tracks.estimates import group_table, mark_shared_directions
from cellabc.tracks.summary import read_summary_table

start_job(snakemake.log[0])
params, output, level = snakemake.params, snakemake.output, snakemake.params.confidence_level
by_name = {group.name: group for group in params.groups}
folders = {
    by_name[folder.name]: folder for folder in (Path(path).parent for path in snakemake.input.summaries)
}
animals, cells, curves, min_steps = (
    {group: read_summary_table(folder / f"{name}.tsv") for group, folder in folders.items()}
    for name in ("animals", "cells", "curves", "min_steps")
)
for path, tables in {output.animals: animals, output.curves: curves, output.min_steps: min_steps}.items():
    write_tsv(stacked({group: with_intervals(table, group, level) for group, table in tables.items()}), path)
write_tsv(stacked(cells), output.cells)

records = {group: read_json(folder / "films.json")["films"] for group, folder in folders.items()}
films = stacked({group: film_table(own, group, params.remove_drift) for group, own in records.items()})
directions = stacked({group: direction_table(table) for group, table in cells.items()})
write_tsv(films, output.quality)
write_tsv(mark_shared_directions(directions, level), output.directions)

measured = collect_animals(animals, params.is_registered)
means = tabulate_tracks(group_table(measured, params.min_pairs, level), films, directions, level)
with_failures(means, params.failed).save(output.tracks)
save_part(compare_tracks(params.groups, measured, params.control), output.contrasts)
