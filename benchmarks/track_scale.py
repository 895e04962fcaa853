"""Processor time and peak memory to take a million points in 20 animals from files to contrasts."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from cellabc.inputs.bundle import ROOT
from cellabc.tracks.wound import Wound
from cellabc.validation.synthetic_tracks import walk_tracks

ANIMALS, TRACKS, FRAMES = 20, 1000, 50


def write_project(folder: Path) -> None:
    rng, rows = np.random.default_rng(1), ["file,condition,pixel_size_um,frame_interval_s,wound"]
    for animal in range(ANIMALS):
        condition, b = (("control", 0.4), ("mutant", 0.2))[animal % 2]
        starts = rng.uniform(100, 500, TRACKS) * np.exp(2j * np.pi * rng.random(TRACKS))
        tracks = walk_tracks((0.5, 0.7, b), starts, FRAMES - 1, Wound.of((0, 0)), rng, 5)
        tracks.round(4).to_csv(folder / f"fish_{animal}.csv", index=False)
        rows.append(f"fish_{animal}.csv,{condition},1,18,point 0 0")
    (folder / "sheet.csv").write_text("\n".join(rows))
    (folder / "lab.yaml").write_text("tracks: sheet.csv")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        write_project(Path(name))
        command = [sys.executable, "-m", "snakemake", "results/tables/contrasts.tsv", "--cores", "2"]
        started = time.perf_counter()
        options = ["-s", str(ROOT / "Snakefile"), "--configfile", "lab.yaml"]
        subprocess.run([*command, *options], cwd=name, check=True, capture_output=True)
        elapsed, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{elapsed:.0f} s on the clock, {used.ru_utime + used.ru_stime:.1f} s of processor time")
        print(f"{used.ru_maxrss / 1024:.0f} MB in the largest process")
        for path in sorted(Path(name).glob("results/benchmarks/**/*.tsv")):
            job = dict(zip(*(line.split("\t") for line in path.read_text().splitlines()), strict=True))
            print(f"{path.stem}: {job['cpu_time']} s, {job['max_rss']} MB")
