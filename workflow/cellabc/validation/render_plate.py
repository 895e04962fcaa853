"""A synthetic plate of scratches with a dose in each column, in the files that a lab would have."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

import numpy as np
import tifffile

from cellabc.files import write_text
from cellabc.inference.arrays import Floats
from cellabc.statistics.dose_response import Logistic
from cellabc.validation.render_scratch import RenderedScratch, render_scratch

TRUTH = Logistic(hill=1.2, untreated=14, plateau=2, midpoint=1)
DOSES_UM = (0, 0.01, 0.03, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 100)
WELL_CV, START_UM, START_SD_UM = 0.08, 600, 40


@dataclass(frozen=True)
class SyntheticWell:
    dose: float
    speed_um_per_h: float
    start_um: float

    def widths_um(self, times_h: Floats) -> Floats:
        return np.maximum(self.start_um - 2 * self.speed_um_per_h * times_h, 0)


def draw_plate(
    rng: np.random.Generator, rows: int = 8, doses: Sequence[float] = DOSES_UM
) -> dict[str, SyntheticWell]:
    """Wells by name. Their front speeds scatter about TRUTH."""
    return {
        f"{row}{column}": SyntheticWell(
            dose,
            float(TRUTH.predict_response(np.array(dose))) * rng.normal(1, WELL_CV),
            rng.normal(START_UM, START_SD_UM),
        )
        for row in ascii_uppercase[:rows]
        for column, dose in enumerate(doses, 1)
    }


def film(
    well: SyntheticWell, times_h: Floats, rng: np.random.Generator, shape: tuple[int, int], pixel_um: float
) -> Iterator[RenderedScratch]:
    angle, middle = rng.normal(90, 3), rng.normal(0, 30)
    for width in well.widths_um(times_h):
        yield render_scratch(
            width, rng, shape=shape, pixel_size_um=pixel_um, angle_deg=angle, middle_um=middle
        )


def write_stack(
    well: SyntheticWell,
    times_h: Floats,
    rng: np.random.Generator,
    path: Path,
    shape: tuple[int, int],
    pixel_um: float,
) -> None:
    """An ImageJ stack that records its pixel size and the interval between its evenly spaced frames."""
    frames = [scratch.image for scratch in film(well, times_h, rng, shape, pixel_um)]
    about = {"axes": "TYX", "unit": "um", "finterval": 3600 * (times_h[1] - times_h[0]), "Info": "synthetic"}
    tifffile.imwrite(path, np.stack(frames), imagej=True, resolution=(1 / pixel_um,) * 2, metadata=about)


def write_plate_map(wells: Mapping[str, SyntheticWell], path: Path) -> None:
    """A grid of conditions above a grid of doses."""
    rows, columns = (list(dict.fromkeys(name[part] for name in wells)) for part in (0, slice(1, None)))
    grids = {
        "condition": lambda well: "synthetic drug" if well.dose else "synthetic control",
        "dose (µM)": lambda well: f"{well.dose:g}",
    }
    lines = []
    for title, cell in grids.items():
        lines += [[title, *columns], *([row, *(cell(wells[row + n]) for n in columns)] for row in rows), []]
    write_text("\n".join(map(",".join, lines)), path)


def write_export(widths_um: Mapping[str, Floats], times_h: Floats, path: Path) -> None:
    """The layout of Incucyte's export, with decimal commas."""
    lines = [["Vessel Name: synthetic"], ["Metric: Wound Width (µm)"], [], ["Date Time", "Elapsed"]]
    lines[-1] += [f": {name}" for name in widths_um]
    for place, time in enumerate(times_h):
        numbers = time, *(widths[place] for widths in widths_um.values())
        lines.append(["01.01.2020", *("" if np.isnan(x) else f"{x:.6f}".replace(".", ",") for x in numbers)])
    write_text("\n".join(map("\t".join, lines)) + "\n", path)
