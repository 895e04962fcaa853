"""Summaries of synthetic scratches, made by the library as the rules make them."""

import numpy as np
import pandas as pd
import pytest
import tifffile

from cellabc.files import write_json, write_tsv
from cellabc.imaging.survey import survey_gaps
from cellabc.report import readout_tables
from cellabc.report.contrast_parts import load_parts, save_part
from cellabc.report.contrasts import tabulate_contrasts
from cellabc.report.summary.render import write_summary
from cellabc.report.summary.results import Results
from cellabc.report.summary.setup import plan_page
from cellabc.study.dose_series import dose_series
from cellabc.study.endpoints import decide_experiment
from cellabc.study.project import load_project
from cellabc.study.readout_contrasts import compare_readouts
from cellabc.study.readout_means import mean_table
from cellabc.study.readout_plan import plan_readouts
from cellabc.study.readouts import flagged_images, read_readouts, read_well_frames, readout_table
from cellabc.study.samples import name_samples
from cellabc.study.series import plan_series
from cellabc.validation.render_scratch import render_scratch


def sheet_of(speeds, folder, images, blank):
    rng, rows = np.random.default_rng(1), []
    for condition, own in speeds.items():
        labels = {"condition": condition} if isinstance(condition, str) else dict(condition)
        for speed in own:
            well = f"w{len(rows) // 3 + 1}"
            for time_h in (0, 8, 16):
                width = max(600 - 2 * speed * time_h, 0) if np.isscalar(speed) else speed[time_h // 8]
                rows.append({"well": well, **labels, "assay": "scratch", "time_h": time_h})
                if not images:
                    rows[-1]["gap_width_um"] = width
                    continue
                image = render_scratch(width, rng, shape=(160, 260), pixel_size_um=4).image
                path = folder / f"{well}_{time_h}.tif"
                tifffile.imwrite(path, image * ((well, time_h) != blank))
                rows[-1] |= {"image": path, "pixel_size_um": 4}
    return pd.DataFrame(rows)


def summarise(speeds, folder, images=False, blank=None, failed=(), analyses=None):
    """`speeds` has the wells' front speeds for each condition, or set of cells; or it is a sheet.

    A well may have its three widths in place of a speed.
    """
    sheet = speeds if isinstance(speeds, pd.DataFrame) else sheet_of(speeds, folder, images, blank)
    sheet.to_csv(folder / "sheet.csv", index=False)
    field = {"field_width_um": 1040, "field_height_um": 640, "direction": "vertical"}
    project = load_project(
        {"samples": str(folder / "sheet.csv"), "results": str(folder), "scratch": field, "analyses": analyses}
    )
    samples = name_samples(project.measured, folder).values()
    wells = plan_readouts(samples, folder)
    series = {
        f"{folder}/measurements/{name}/gap.json": each for (name, _), each in plan_series(samples).items()
    }
    for path, each in series.items():
        frames = survey_gaps(each.shots, project.config.scale, path.removesuffix(".json"), synthetic=True)
        write_json({"frames": frames}, path)
    tables, frames = folder / "tables", read_well_frames(wells, series)
    analyses, level = project.config.analyses, project.config.analyses.confidence_level
    write_tsv(readout_table(wells, frames, project.config.barrier_geometry, None), tables / "readouts.tsv")
    readouts, flagged = read_readouts(tables / "readouts.tsv"), flagged_images(wells, frames)
    write_tsv(mean_table(readouts, level), tables / "readout_means.tsv")
    write_tsv(flagged, tables / "flagged_images.tsv")
    write_tsv(
        readout_tables.tabulate_doses([*dose_series(readouts, analyses)], level).table,
        tables / "dose_response.tsv",
    )
    contrasts = compare_readouts(readouts, flagged, analyses, sheet_groups=[well.labels for well in wells])
    save_part(contrasts, folder / "part.json")
    decisions = decide_experiment(load_parts([folder / "part.json"]), analyses)
    write_tsv(tabulate_contrasts(decisions, level).table, tables / "contrasts.tsv")
    results = Results(plan_page(project, wells, series, {}), set(map(str, folder.rglob("*"))), failed)
    write_summary(results, folder / "summary.html", folder / "figures", tables / "summary.xlsx")
    return folder


@pytest.fixture
def summary_of(tmp_path, read_summary):
    return lambda speeds, **options: read_summary(summarise(speeds, tmp_path, **options))


@pytest.fixture(scope="session")
def labels():
    """Each would be markup, mathematics, a formula or hidden, if it were not kept as text."""
    return ["</script><img id=x src=y onerror=alert(1)>", "=1+1 {0} {{7*7}} $a$ & co", "_" + "long" * 25]


@pytest.fixture(scope="session")
def imaged(tmp_path_factory, labels):
    speeds = dict(zip(labels, ([14, 15], [4, 4.5], [13]), strict=True))
    return summarise(speeds, tmp_path_factory.mktemp("imaged"), images=True, blank=("w4", 8))


@pytest.fixture(scope="session")
def screen(tmp_path_factory):
    """48 conditions, of which every third is slow."""
    rng = np.random.default_rng(1)
    speeds = {f"siRNA {n}": rng.normal(6 if n % 3 == 2 else 14, 0.5, 4) for n in range(48)}
    return summarise(speeds, tmp_path_factory.mktemp("screen"))
