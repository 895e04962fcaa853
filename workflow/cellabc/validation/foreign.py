"""Fit wells whose cells the fitted model did not make, and see whether what it calls Good holds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cellabc.assays.bench import Bench
from cellabc.assays.design import Assay, Cohort, Design, WellPlan
from cellabc.assays.fit import problem_of, sizes_for
from cellabc.assays.measurements import Frame, build_colony, scratches
from cellabc.files import seed_from
from cellabc.imaging.edge import colony_radius_um
from cellabc.imaging.regions import place_cells, transect_summaries
from cellabc.inference.arrays import Floats
from cellabc.inference.emulated import Emulated
from cellabc.inference.method import Fitted, Sizes
from cellabc.inference.posterior import Posterior
from cellabc.inference.problem import Problem
from cellabc.inference.verdict import Status, Verdict
from cellabc.models.density import STRIP_UM
from cellabc.models.flexible import FlexibleLattice
from cellabc.models.sheet import SheetModel
from cellabc.quantities import UPPER
from cellabc.study.checks import estimates
from cellabc.study.mechanisms import with_variants
from cellabc.study.outcome import described
from cellabc.study.periods import ALONE, About, Period
from cellabc.study.realised import with_realised
from cellabc.validation.foreign_scenarios import FOREIGN_SCENARIOS, WELL_COUNTS, Foreign
from cellabc.validation.foreign_wells import (
    BARRIER,
    FIELD,
    TIMES_H,
    Grown,
    compute_profile,
    count_seeded,
    draw_cells,
    find_true_values,
    grow,
)

# The fractions of the dish that the cells cover at the start, in the two experiments of a pair.
COVERS = (0.2, 0.4)
WELL_CV = {"D": 0.2, "lambda": 0.08, "loss": 0.08}

type Measured = tuple[Assay, Mapping[float, Floats]]


def select_model(scenario: Foreign) -> Any:
    if scenario.as_profiles:
        return SheetModel()
    return FlexibleLattice(shows_start=not scenario.is_colony, has_clumping=scenario.is_colony)


def grow_replicate(scenario: Foreign, cells: dict[str, float], start: int, rng: np.random.Generator) -> Grown:
    return grow(
        scenario,
        cells | {name: cells[name] * rng.lognormal(0, cv) for name, cv in WELL_CV.items()},
        start,
        rng,
    )


def measure_wells(
    scenario: Foreign, wells: Mapping[str, Grown], cells_seeded: int = 0
) -> dict[str, Measured]:
    """Return each well's assay and the measurements that are evidence, as the workflow would read them."""
    model = select_model(scenario)
    positions = {name: dict(zip(TIMES_H, well.frames, strict=True)) for name, well in wells.items()}
    if scenario.is_colony:
        return {
            name: _measure_colony(scenario, name, frames, cells_seeded) for name, frames in positions.items()
        }
    frames = {
        name: {
            time: Frame(profile=compute_profile(scenario, [cells], STRIP_UM))
            if scenario.as_profiles
            else Frame(cells=cells[:, ::-1])
            for time, cells in by_time.items()
        }
        for name, by_time in positions.items()
    }
    return {
        name: (assay, {time: measured[time] for time in TIMES_H[1:]})
        for name, (assay, measured) in zip(wells, scratches(frames, FIELD, model), strict=True)
    }


def _measure_colony(
    scenario: Foreign, name: str, frames: Mapping[float, Floats], cells_seeded: int
) -> Measured:
    measured, profiles = {}, {}
    for time, cells in frames.items():
        if scenario.as_profiles:
            measured[time] = np.full(1 + 2 * len(BARRIER.regions), np.nan)
            profiles[time] = compute_profile(scenario, [cells], 2 * STRIP_UM)
            continue
        occupied = place_cells(cells[:, ::-1] / BARRIER.scale.spacing_um + BARRIER.centre, BARRIER.shape)
        radius_um = colony_radius_um(occupied, BARRIER.scale)
        measured[time] = np.concatenate([[radius_um], *transect_summaries(cells, BARRIER)])
    return build_colony(
        name, BARRIER, select_model(scenario), cells_seeded, measured, profiles, BARRIER.well_diameter_um / 2
    )


def fit_cohorts(
    model: Any, cohorts: Sequence[Cohort], wells: Mapping[str, Measured], sizes: Sizes, seed: int
) -> tuple[Posterior, Fitted, Problem]:
    """Fit as the workflow does. `wells` has the measurements of every well in `cohorts`."""
    values = {
        (name, summary): value
        for name, (assay, measured) in wells.items()
        for time, row in measured.items()
        for summary, value in zip(assay.summaries(time, cohorts[0].bench), row, strict=True)
    }
    design = Design(model, cohorts, [max(max(measured) for _, measured in wells.values())])
    problem = problem_of(design, values, seed)
    fitted = Emulated(problem, sizes_for(model, problem, sizes)).fit()
    posterior = described(fitted, problem.experiment, {"borrowed": 0})
    return with_realised(posterior, fitted, design, problem), fitted, problem


def plan_wells(wells: Mapping[str, Measured], batch: str | None = None) -> list[WellPlan]:
    return [
        WellPlan(name, batch, assay, {time: ~np.isnan(row) for time, row in measured.items()})
        for name, (assay, measured) in wells.items()
    ]


def fit_experiment(
    name: str, well_count: int, number: int, bench: Bench, sizes: Sizes, seed: int
) -> tuple[pd.DataFrame, Floats]:
    """Return a row for each quantity and each tested mechanism, and the posterior's draws of λ."""
    scenario, key = FOREIGN_SCENARIOS[name], (seed, name, well_count)
    cells = draw_cells(scenario, np.random.default_rng(seed_from(*key, number // 2))) | {
        "cover": COVERS[number % 2]
    }
    rng = np.random.default_rng(seed_from(*key, number, "wells"))
    starts = rng.integers(2**62, size=well_count).tolist()
    grown = {
        f"well {index}": grow_replicate(scenario, cells, start, rng) for index, start in enumerate(starts)
    }
    wells = measure_wells(scenario, grown, count_seeded(scenario, cells))
    cohorts = [Cohort(name, plan_wells(wells), {}, bench)]
    posterior, fitted, problem = fit_cohorts(
        select_model(scenario), cohorts, wells, sizes, seed_from(*key, number, "fit")
    )
    about = About("uniform", name, name, "scratch", None, True, "synthetic", well_count)
    table = estimates(posterior, [Period(about, 0, TIMES_H[-1], "", ALONE, "", "")]).set_index("parameter")
    # A share that is given where the population shrinks cannot hold the truth.
    truths = {"division_share": -np.inf} | find_true_values(scenario, cells, starts, rng)
    rows = [
        {"parameter": quantity, "truth": truth, **table.loc[quantity, ["mean", "sd", "q05", "q95"]]}
        | {"status": Verdict.from_json(str(table.loc[quantity, "doubts"])).status.value}
        for quantity, truth in truths.items()
        if quantity in table.index
    ]
    rows += [
        {"parameter": quantity, "truth": truth, "status": "not_given"}
        for quantity, truth in truths.items()
        if quantity not in table.index and np.isfinite(truth)
    ]
    if scenario.tested and well_count == WELL_COUNTS[0]:
        variants = {each.name: each for each in with_variants(posterior, fitted, problem).info["variants"]}
        rows += [
            {"parameter": mechanism, "is_present": is_present, "loss": variants[mechanism].loss}
            | {"is_named": variants[mechanism].is_needed}
            for mechanism, is_present in scenario.tested
        ]
    labels = {"generator": scenario.generator, "scenario": name, "wells": well_count, "experiment": number}
    return pd.DataFrame(rows).assign(**labels), posterior.samples["lambda"].to_numpy()


def run_pairs(
    name: str, well_count: int, pairs: Iterable[int], bench: Bench, sizes: Sizes, seed: int
) -> Iterator[pd.DataFrame]:
    """The denser experiment's row of λ has the chance that λ is higher there."""
    for pair in pairs:
        (sparse, low), (dense, high) = (
            fit_experiment(name, well_count, 2 * pair + n, bench, sizes, seed) for n in (0, 1)
        )
        dense.loc[dense["parameter"] == "lambda", "p_increase"] = np.mean(high[:, None] > low)
        yield pd.concat([sparse, dense])


def foreign_table(rows: pd.DataFrame) -> pd.DataFrame:
    """For each scenario, and for "all" of each generator's: how often something holds, and in how many.

    `median_width` is of the 90% intervals: over the true value for D and λ, and otherwise in their units.
    """
    rows = rows.reindex(columns=[*dict.fromkeys([*rows, "is_present", "is_named"])])
    rows["width"] = (rows["q95"] - rows["q05"]) / rows["truth"].where(
        rows["parameter"].isin(["D", "lambda"]), 1
    )
    estimated, tested = rows.dropna(subset="truth"), rows.dropna(subset="is_named")
    good, paired = estimated[estimated["status"] == Status.GOOD], rows.dropna(subset="p_increase")
    checks = {
        "is Good": (estimated, estimated["status"] == Status.GOOD),
        "covers, if Good": (good, good["truth"].between(good["q05"], good["q95"])),
        "covers": (estimated, estimated["truth"].between(estimated["q05"], estimated["q95"])),
        "differs between densities": (paired, (paired["p_increase"] - 0.5).abs() >= UPPER - 0.5),
        **{
            f"is named, if {word}": (part, part["is_named"].astype(bool))
            for word, is_present in (("present", True), ("absent", False))
            for part in [tested[tested["is_present"] == is_present]]
        },
    }
    found = pd.concat([part.assign(check=check, holds=holds) for check, (part, holds) in checks.items()])
    found = pd.concat([found.assign(scenario="all"), found])
    groups = found.groupby(["generator", "scenario", "wells", "check", "parameter"], sort=False)
    columns: dict[str, Any] = {
        "experiments": ("holds", "size"),
        "share": ("holds", "mean"),
        "median_width": ("width", "median"),
    }
    return groups.agg(**columns).reset_index()
