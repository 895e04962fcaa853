"""Make synthetic experiments whose true values are known, and fit each by a complete run."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellabc.assays.barrier import BarrierAssay
from cellabc.assays.bench import PERFECT, Bench
from cellabc.assays.design import Assay, Cohort, Design, WellPlan
from cellabc.assays.scratch import ScratchAssay, field_lattice
from cellabc.files import seed_from
from cellabc.imaging.edge import colony_radius_um
from cellabc.imaging.regions import transect_summaries
from cellabc.inference.arrays import Floats
from cellabc.inference.emulated import Emulated
from cellabc.inference.factors import TYPICAL_SCORE
from cellabc.inference.method import Sizes
from cellabc.inference.misfit import Misfit
from cellabc.inference.problem import Problem, Stage
from cellabc.inputs.geometry import Barrier, Field, Scale
from cellabc.models.lattice import LatticeModel
from cellabc.models.walk import Lattice
from cellabc.quantities import REFERENCE, Parameter
from cellabc.validation.coverage import calibration_rows
from cellabc.validation.scenarios import PRIOR, SCENARIOS, Scenario

WELLS, HOURS, SCALE = 3, 24.0, Scale(time_step_h=0.1)
# A small colony as dense as the paper's 20,000 cells, with regions of nearly its size.
BARRIER = Barrier(SCALE, 3600, 900, 540, 500, (-1080, -540, 0, 720))
CELLS = round(0.203 * BARRIER.capacity())
FIELD, GAP_UM, DENSITY_PER_MM2 = Field(SCALE, 900, 1440, "horizontal", 6), 600, 1000
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class VaryingModel(LatticeModel):
    """Every rate varies between wells and batches by the same stated shares."""

    variation: tuple[float, float] = (0, 0)

    @property
    def parameters(self) -> tuple[Parameter, ...]:  # type: ignore[override]
        well, batch = self.variation
        usual = LatticeModel(self.scale).parameters
        return tuple(replace(each, well_sd=well, batch_sd=batch) if each.varies else each for each in usual)


@dataclass(frozen=True)
class MisreadAssay(BarrierAssay):
    """A barrier assay with a fault that the model does not know of."""

    misfit: str | None = None
    views = 1, 0

    def measure(self, lattice: Lattice, is_wanted: NDArray[np.bool_]) -> Floats:
        occupied, stretch = lattice.occupied, 1.3 if self.misfit == "pixel size" else 1
        if self.misfit == "lost cells":
            occupied = occupied & (np.random.default_rng(lattice.positions[:9]).random(occupied.shape) < 0.5)
        positions = (np.argwhere(occupied)[:, ::-1] - self.barrier.centre) * SCALE.spacing_um * stretch
        positions[:, 0] += 500 if self.misfit == "offset" else 0
        radius = colony_radius_um(occupied, SCALE) * stretch
        return np.concatenate([[radius], *transect_summaries(positions, self.barrier)])


def make_design(name: str, bench: Bench, model: LatticeModel, misfit: str | None = None) -> Design:
    """Three wells seen after a day: barriers, with three more at 0 h, or scratches."""

    def wells(label: str, assays: Iterable[Assay], time_h: float, batches: bool = False) -> list[WellPlan]:
        return [
            WellPlan(
                f"{label} {number}", f"day {number}" if batches else None, assay, {time_h: _seen(assay, name)}
            )
            for number, assay in enumerate(assays)
        ]

    def colonies(label: str, times_h: list[float], **fixed: float) -> Cohort:
        plans = []
        for time in times_h:
            fault = None if misfit == "lost cells" and time == 0 else misfit
            assay = MisreadAssay(BARRIER, CELLS, misfit=fault) if fault else BarrierAssay(BARRIER, CELLS)
            plans += wells(f"{label} at {time:g} h", [assay] * WELLS, time)
        return Cohort(label, plans, {**PRIOR, **fixed}, PERFECT if name == "perfect" else bench)

    def scratches(label: str, suffix: str = "") -> Cohort:
        assays = [synthetic_scratch(seed_from(label, well), name != "gap") for well in range(WELLS)]
        return Cohort(label, wells(label, assays, HOURS, name == "batches"), PRIOR, bench, suffix)

    if name in ("scratch", "gap", "twins", "batches"):
        others = [] if name in ("scratch", "gap") else [scratches("twin", REFERENCE)]
        return Design(model, [scratches("scratch"), *others], [HOURS])
    ends_h = [HOURS / 2, HOURS] if name == "stages" else [HOURS]
    dividing, arrested = colonies("untreated", [0, *ends_h]), colonies("treated", [0, HOURS], **{"lambda": 0})
    return Design(
        model, {"treated": [arrested], "shared": [dividing, arrested]}.get(name, [dividing]), ends_h
    )


def _seen(assay: Assay, design: str) -> NDArray[np.bool_]:
    return np.array([(each.kind == "gap") == (design == "gap") for each in assay.summaries(0, PERFECT)])


def synthetic_scratch(seed: int, with_cells: bool) -> ScratchAssay:
    if not with_cells:
        return ScratchAssay(FIELD, "gap", None, GAP_UM, DENSITY_PER_MM2)
    size = FIELD.field_width_um, FIELD.field_height_um
    positions = np.random.default_rng(seed).uniform(
        0, size, (round(np.prod(size) * DENSITY_PER_MM2 / 1e6), 2)
    )
    return ScratchAssay(
        FIELD, str(seed), field_lattice(positions[np.abs(positions[:, 1] - size[1] / 2) > GAP_UM / 2], FIELD)
    )


def synthetic_problem(scenario: Scenario, bench: Bench, seed: int) -> tuple[Problem, dict[str, float]]:
    """An experiment's data, and their true values."""
    experiment = maker = make_design(scenario.design, bench, LatticeModel(SCALE)).experiment()
    if scenario.errors:
        seeding, scatter_um = scenario.errors
        # Wells at 0 h are measured only on a bench whose starts may differ.
        real = Bench(False, seeding, seeding, 0, 1e-9, scatter_um)
        maker = make_design(
            scenario.design, real, VaryingModel(SCALE, scenario.variation), scenario.misfit
        ).experiment()
    rng = Problem(experiment, [], seed).rng(Stage.EXPERIMENTS)
    scores = rng.standard_normal((1, len(maker.unknowns) + len(maker.factors)))
    if scenario.errors:
        scores[:, len(maker.unknowns) :] = TYPICAL_SCORE
    drawn = dict(zip(maker.unknowns, maker.values(scores)[0], strict=True))
    truth = {name: drawn[name.removesuffix(REFERENCE)] for name in drawn}
    data = maker.simulate(np.array([list(truth.values())]), scores, rng)
    return Problem(experiment, [rows[0] for rows in data], seed), truth


def run_experiments(
    name: str, bench: Bench, sizes: Sizes, seed: int, numbers: Iterable[int], repeated: int = 0
) -> pd.DataFrame:
    """A row for each experiment and unknown. The first `repeated` get another seed too, as `run` 1."""
    rows: list[pd.DataFrame] = []
    for number in numbers:
        log.info("experiment %d", number + 1)
        problem, truth = synthetic_problem(SCENARIOS[name], bench, seed_from(seed, name, number))
        unknowns = problem.experiment.unknowns
        prior = pd.DataFrame({key: np.linspace(*each.bounds, 101) for key, each in unknowns.items()})
        for run in range(1 + (number < repeated)):
            posterior = Emulated(replace(problem, seed=problem.seed + run), sizes).fit().posterior
            about: dict[str, Any] = {"scenario": name, "experiment": number, "run": run}
            table = calibration_rows(posterior, truth, prior).assign(
                **about, flagged=Misfit(**posterior.info["misfit"]).flagged
            )
            draws = posterior.samples
            increase = {
                key: (draws[key] > draws[key + REFERENCE]).mean() for key in draws if key + REFERENCE in draws
            }
            rows.append(
                table.assign(p_increase=table["parameter"].map(increase))[
                    ~table["parameter"].str.endswith(REFERENCE)
                ]
            )
    return pd.concat(rows) if rows else pd.DataFrame(columns=["scenario", "experiment", "parameter"])
