"""A whole plate, from its files to its readouts, against the truth. docs/plates.md has the figures.

python benchmarks/plate.py rendered FOLDER     96 synthetic wells at 25 times, as stacks and as an export
python benchmarks/plate.py speed FOLDER        96 wells at 25 times, in 2,400 files of 2 megapixels,
                                               against plain scikit-image; see --wells and --cores
python benchmarks/plate.py start FOLDER        `snakemake -n` for as many images, and for typed widths
python benchmarks/plate.py 3t3 FOLDER DATA     the real scratches in DATA, against their reference widths
python benchmarks/plate.py coverage            the IC50's interval, over many synthetic plates without images
"""

import argparse
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.morphology import disk, opening
from threadpoolctl import threadpool_limits

from cellabc.cli import main as cellabc
from cellabc.files import read_json, read_tsv, write_json
from cellabc.statistics.dose_response import CurveStatus, fit_curve
from cellabc.validation.render import write_image
from cellabc.validation.render_plate import (
    DOSES_UM,
    TRUTH,
    SyntheticWell,
    draw_plate,
    film,
    write_export,
    write_plate_map,
    write_stack,
)

TIMES_H, SHAPE, PIXEL_UM = np.arange(25.0), (240, 320), 3.2
LARGE_SHAPE, LARGE_PIXEL_UM = (1250, 1600), 1.0


def scanned(project: Path, *scan: object) -> Path:
    if not project.exists():
        assert cellabc(["init", str(project)]) == 0
        assert cellabc(["scan", *map(str, scan), "--project", str(project)]) == 0
    return project


def measure(project: Path, *scan: object) -> pd.DataFrame:
    snakemake(scanned(project, *scan), "--cores", "1")
    return read_tsv(project / "results/tables/readouts.tsv", ("well", "condition"))


def snakemake(project: Path, *arguments: str) -> None:
    with open(project / "snakemake.log", "a") as log:
        command = [sys.executable, "-m", "snakemake", "measure", *arguments]
        subprocess.run(command, cwd=project, check=True, stdout=log, stderr=log)


def rendered(folder: Path, count: int) -> None:
    wells, stacks, layout = some_wells(count), folder / "stacks", folder / "map.csv"
    write_plate_map(wells, layout)
    stacks.mkdir(exist_ok=True)
    for seed, (name, well) in enumerate(wells.items()):
        if not (path := stacks / f"{name}.tif").exists():
            write_stack(well, TIMES_H, np.random.default_rng(seed), path, SHAPE, PIXEL_UM)
    readouts = measure(folder / "images", stacks, "--pattern", "{well}.tif", "--plate-map", layout)
    results = folder / "images/results"

    speeds = readouts.query("quantity == 'front_speed'").set_index("well")["value"]
    errors = 100 * (speeds / pd.Series({name: well.speed_um_per_h for name, well in wells.items()}) - 1)
    print(
        f"Front speed's error: median {errors.abs().median():.2f}%, worst {errors.abs().max():.2f}%,", end=" "
    )
    print(f"mean {errors.mean():.2f}%; {(errors.abs() <= 5).sum()} of {len(wells)} wells within 5%")
    means = read_tsv(results / "tables/readout_means.tsv").query("quantity == 'front_speed'")
    covered = (means["ci_low"] <= TRUTH.predict_response(means["dose"])) & (
        TRUTH.predict_response(means["dose"]) <= means["ci_high"]
    )
    print(f"90% intervals that hold the true mean speed: {covered.sum()} of {len(means)}")
    curve = read_tsv(results / "tables/dose_response.tsv").iloc[0]
    print(
        f"IC50 {curve['ic50']:.3f} ({curve['ci_low']:.3f} to {curve['ci_high']:.3f}); truth {TRUTH.midpoint}"
    )
    print("Flagged images:", len(read_tsv(results / "tables/flagged_images.tsv")))

    jobs = pd.concat(map(read_tsv, results.glob("benchmarks/segment_gap/*.tsv")))
    print(f"A well's job: {jobs['max_rss'].max():.0f} MB at most, {jobs['cpu_time'].median():.1f} s of CPU")
    snakemake(folder / "images", "--report", "report.html")
    print(f"report.html: {(folder / 'images/report.html').stat().st_size / 1e6:.1f} MB")

    widths = readouts.query("quantity == 'gap_width'").pivot(index="time_h", columns="well", values="value")
    write_export({name: widths[name].to_numpy() for name in wells}, TIMES_H, folder / "export.txt")
    again = measure(folder / "export", folder / "export.txt", "--plate-map", layout)
    pd.testing.assert_frame_equal(readouts, again, atol=1e-5, rtol=0)
    print(f"As an export: the same {len(again):,} readouts")


def write_frames(name: str, well: SyntheticWell, seed: int, folder: Path) -> list[float]:
    """A file for each time, unless an earlier run has left them. Returns the true widths."""
    if not (truth := folder / f"{name}.json").exists():
        widths = []
        for frame, scratch in enumerate(
            film(well, TIMES_H, np.random.default_rng(seed), LARGE_SHAPE, LARGE_PIXEL_UM)
        ):
            write_image(scratch.image, LARGE_PIXEL_UM, folder / f"{name}_t{frame:02}.tif")
            widths.append(scratch.width_um)
        write_json(widths, truth)
    return read_json(truth)


def link_frames(folder: Path, well: str, sources: list[str]) -> None:
    for frame, source in enumerate(sources):
        (link := folder / f"{well}_t{frame:02}.tif").unlink(missing_ok=True)
        link.hardlink_to(folder / source)


def plain_width_um(path: Path) -> float:
    """Local variance, Otsu's threshold and an opening; the last in its fastest form."""
    pixels = tifffile.imread(path).astype(np.float32)
    variance = ndimage.uniform_filter(pixels**2, 21) - ndimage.uniform_filter(pixels, 21) ** 2
    # On the variance itself, Otsu's threshold falls among the cells once half of the gap has closed.
    roughness = np.sqrt(np.maximum(variance, 0))
    gap = opening(roughness < threshold_otsu(roughness), disk(7, decomposition="sequence"))
    return gap.sum() / len(gap) * LARGE_PIXEL_UM


def timed(work: Callable[[], object]) -> np.ndarray:
    """The seconds of wall time, and of its processes' CPU time."""

    def clocks() -> np.ndarray:
        return np.array([time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])])

    before = clocks()
    work()
    return clocks() - before


def some_wells(count: int) -> dict[str, SyntheticWell]:
    return dict(islice(draw_plate(np.random.default_rng(1)).items(), count))


def frames_project(folder: Path, frames: Path, wells: dict[str, SyntheticWell]) -> Path:
    shutil.rmtree(folder / "project", ignore_errors=True)
    write_plate_map(wells, layout := folder / "map.csv")
    pattern = "--pattern", "{well}_t{frame}.tif", "--interval-h", 1
    return scanned(folder / "project", frames, *pattern, "--plate-map", layout)


def speed(folder: Path, count: int, cores: int) -> None:
    wells, frames = some_wells(count), folder / "frames"
    # Rendering takes longer than measuring, so the rows after the first are links to its images.
    drawn = some_wells(min(count, len(DOSES_UM)))
    with ProcessPoolExecutor(cores) as pool:
        widths = [*pool.map(partial(write_frames, folder=frames), drawn, drawn.values(), range(len(drawn)))]
    for name, source in islice(zip(wells, cycle(drawn)), len(drawn), None):
        link_frames(frames, name, [f"{source}_t{frame:02}.tif" for frame in range(len(TIMES_H))])
    truth = np.resize(widths, (count, len(TIMES_H)))
    project, plain = frames_project(folder, frames, wells), []

    def plain_pipeline() -> None:
        paths = [frames / f"{name}_t{frame:02}.tif" for name in wells for frame in range(len(TIMES_H))]
        # Only the time of a process's own children is counted, and a fork server's are not.
        with ProcessPoolExecutor(cores, get_context("fork")) as pool:
            plain.extend(pool.map(plain_width_um, paths))

    seconds = {
        "cellabc": timed(lambda: snakemake(project, "--cores", str(cores))),
        "plain": timed(plain_pipeline),
    }
    readouts = read_tsv(project / "results/tables/readouts.tsv").query("quantity == 'gap_width'")
    ours = readouts.pivot(index="well", columns="time_h", values="value").reindex(wells, columns=TIMES_H)
    print(f"{truth.size:,} synthetic images on {cores} cores; cellabc left out {ours.isna().sum().sum()}")
    for name, widths in (("cellabc", ours.to_numpy()), ("plain", np.reshape(plain, truth.shape))):
        (wall, cpu), errors = seconds[name], pd.Series(np.abs(widths - truth).ravel())
        print(
            f"{name}: {wall:.0f} s, {cpu / truth.size:.3f} s of CPU an image; error of the width: "
            f"median {errors.median():.1f} µm, mean {errors.mean():.1f}, worst {errors.max():.0f}"
        )
    wall, cpu = seconds["plain"] / seconds["cellabc"]
    print(f"cellabc is {wall:.2f}× as fast by the clock, and {cpu:.2f}× by CPU time")
    jobs = pd.concat(map(read_tsv, project.glob("results/benchmarks/segment_gap/*.tsv")))
    each = jobs["cpu_time"].median() / len(TIMES_H)
    print(f"Without start-up and the plate's tables and figures, an image takes {each:.3f} s of CPU")


def start(folder: Path, count: int) -> None:
    """Every file is a link to one image, which a dry run cannot tell from many."""
    wells, frames = some_wells(count), folder / "links"
    write_frames("first", wells["A1"], 0, frames)
    for name in wells:
        link_frames(frames, name, ["first_t00.tif"] * len(TIMES_H))
    images = frames_project(folder, frames, wells)
    write_export(
        {name: well.widths_um(TIMES_H) for name, well in wells.items()}, TIMES_H, folder / "export.txt"
    )
    shutil.rmtree(folder / "typed", ignore_errors=True)
    typed = scanned(folder / "typed", folder / "export.txt", "--plate-map", folder / "map.csv")
    for name, project in (("images", images), ("typed widths", typed)):
        first, second = (timed(partial(snakemake, project, "-n"))[1] for _ in range(2))
        print(f"A dry run of {count * len(TIMES_H):,} {name}: {first:.1f} s of CPU, and {second:.1f} s again")


def real(folder: Path, data: Path) -> None:
    pattern = "3t3.{dose}.0.5fbs.{time_h}h.{replicate}.jpg"
    readouts = measure(folder, data, "--pattern", pattern, "--pixel-size-um", 0.8)
    widths = readouts.query("quantity == 'gap_width'")
    names = [
        pattern.format(dose=row.condition, time_h=round(row.time_h), replicate=row.well.split()[-1])
        for row in widths.itertuples()
    ]
    reference = 0.8 * pd.read_csv(data / "reference_widths.csv", index_col=0)["gap_width_px"]
    errors = 100 * (pd.Series(widths["value"].to_numpy(), names)[reference.index] / reference - 1).abs()
    print(f"Against {len(errors)} reference widths: median {errors.median():.1f}%, worst {errors.max():.1f}%")
    print(
        readouts.query("quantity == 'closure'").pivot(index="well", columns="time_h", values="value").round()
    )


def coverage(plates: int) -> None:
    for rows, doses in ((8, DOSES_UM), (3, DOSES_UM[::2])):
        rng, found = np.random.default_rng(1), []
        for _ in range(plates):
            wells = pd.DataFrame(draw_plate(rng, rows, doses).values())
            curve = fit_curve(wells["dose"].to_numpy(), wells["speed_um_per_h"].to_numpy(), 0.95)
            is_given = curve.status == CurveStatus.FOUND
            is_covered = curve.ci_low <= TRUTH.midpoint <= curve.ci_high
            found.append(
                {"an IC50 is given": is_given, "it is covered": float(is_covered) if is_given else np.nan}
            )
        print(
            f"{len(doses)} doses of {rows} wells, {plates} plates:\n{pd.DataFrame(found).mean().to_string()}"
        )


if __name__ == "__main__":
    threadpool_limits(1)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("case", choices=("rendered", "speed", "start", "3t3", "coverage"))
    parser.add_argument("folders", type=lambda text: Path(text).absolute(), nargs="*")
    parser.add_argument("--wells", type=int, default=96, help="whole rows of 12, or part of the first")
    parser.add_argument("--cores", type=int, default=2, help="for both sides of `speed`")
    parser.add_argument("--plates", type=int, default=500)
    options = parser.parse_args()
    if options.case == "rendered":
        rendered(options.folders[0], options.wells)
    elif options.case == "speed":
        speed(options.folders[0], options.wells, options.cores)
    elif options.case == "start":
        start(options.folders[0], options.wells)
    elif options.case == "3t3":
        real(*options.folders)
    else:
        coverage(options.plates)
