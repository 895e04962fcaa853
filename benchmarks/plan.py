"""The plan against complete synthetic experiments, judged by the workflow's own contrasts.

readouts  Scratches whose wells differ in speed, as one plate or as several batches.
labs      Labs that differ in their scatter, each of which plans from three wells.
animals   Animals whose cells' tracks are simulated step by step.
fits      Cells on a lattice, seen as density profiles and fitted by the sheet.
advice    Such cells seen only by their gap, and small colonies with no 0 h wells, refitted as advised.
real      The same for the real profiles of config/examples/profiles.yaml, first seen only by their gaps.
cost      The processor time for a 96-well plate, and for a fit of the embedded example's size.
"""

import argparse
import tempfile
import time
import timeit
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import zscore
from threadpoolctl import threadpool_limits

from cellabc.assays.barrier import BarrierAssay
from cellabc.assays.bench import Bench
from cellabc.assays.design import Cohort, Design, WellPlan
from cellabc.assays.fit import problem_of, sizes_for
from cellabc.assays.measurements import Frame, scratches
from cellabc.assays.records import Record
from cellabc.files import write_tsv
from cellabc.inference.emulated import Emulated
from cellabc.inference.method import Sizes
from cellabc.inference.posterior import Posterior
from cellabc.inputs.bundle import ROOT
from cellabc.inputs.config import Analyses, Config, Plan
from cellabc.inputs.geometry import Barrier, Field, Scale
from cellabc.inputs.profiles import Profile, read_profile
from cellabc.models.density import STRIP_UM, Front
from cellabc.models.lattice import LatticeModel
from cellabc.models.sheet import SheetModel
from cellabc.report.contrasts import tabulate_contrasts
from cellabc.statistics.contrasts import Contrast
from cellabc.study.checks import estimates
from cellabc.study.choices import choices_of
from cellabc.study.contrast_plan import PlannedContrast
from cellabc.study.contrasts import compare_fits
from cellabc.study.endpoints import decide_experiment
from cellabc.study.next_fit import plan_from_fit
from cellabc.study.outcome import described
from cellabc.study.periods import ALONE, About, Period
from cellabc.study.readout_contrasts import compare_readouts
from cellabc.study.readout_plan import Labels, Moment, Well
from cellabc.study.readouts import FLAG_COLUMNS, fill_missing_labels, readout_table
from cellabc.study.realised import with_realised
from cellabc.study.variation import from_animals, from_readouts, power_rows
from cellabc.tracks.contrasts import collect_animals, compare_tracks
from cellabc.validation import foreign, foreign_wells
from cellabc.validation.foreign_scenarios import Foreign
from cellabc.validation.synthetic_animals import Cells, summarised, synthetic_animal

Rng = np.random.Generator
PLAN, BENCH = Plan(), Bench(**dict(Config().bench))
SMALL = Sizes(pilot_batch=40, training=200, particles=256, budget=300)
LARGE_PILOT, LARGE_PILOT_COUNT, SMALL_PILOTS, POPULATION_SIZE = 100, 8, 40, 400
READOUTS, LEVEL = ("front_speed", "closure"), Analyses().confidence_level


def promised(rows: Iterable[dict[str, Any]]) -> pd.Series:
    return pd.DataFrame(rows).set_index(["quantity", "replicates"])["power"]


def plate(rng: Rng, conditions: int, wells: int, batches: int = 1, cv: float = 0.15) -> pd.DataFrame:
    """Readouts from gap widths. The second condition is a quarter slower, more or less so by batch."""
    made = []
    for batch, day in enumerate(rng.lognormal(0, 0.2, batches)):
        for number, name in enumerate(["control", "drug", *map(str, range(2, conditions))]):
            usual = 8 * day * (0.75 if number == 1 else 1) * rng.lognormal(0, 0.08 * (batches > 1))
            for well in range(wells):
                label, times = f"{name}/{batch}/{well}", np.arange(0.0, 25, 6)
                widths = rng.normal(800, 50) - 2 * usual * rng.lognormal(0, cv) * times + rng.normal(0, 12, 5)
                records = (
                    Record(label, None, at, {}, gap_width_um=x) for at, x in zip(times, widths, strict=True)
                )
                labels = Labels(label, name, name, name, "scratch", 0, str(batch), 0.0, "", "", "synthetic")
                made.append(Well(labels, [Moment("", record, {}) for record in records]))
    table = fill_missing_labels(readout_table(made, {}, Barrier(), None))
    return table[table["quantity"].isin(READOUTS)]


def first_of(readouts: pd.DataFrame, count: int) -> pd.DataFrame:
    """So many batches or, where there is one, wells."""
    return readouts[
        readouts["well"].str.split("/").str[1 if readouts["batch"].nunique() > 1 else 2].astype(int) < count
    ]


def is_lower(contrasts: Sequence[Contrast], quantity: str) -> bool:
    """Return whether the first tested condition reads Lower, with `quantity` as the primary endpoint."""
    table = tabulate_contrasts(decide_experiment(contrasts, Analyses(primary=quantity)), LEVEL).table
    return bool(table["status"][0] == "lower")


def readouts_seen(readouts: pd.DataFrame) -> dict[str, bool]:
    flagged = pd.DataFrame(columns=FLAG_COLUMNS)
    return {
        name: is_lower(
            compare_readouts(readouts, flagged, Analyses(primary=name), includes_exploratory=False), name
        )
        for name in READOUTS
    }


def readouts_promised(readouts: pd.DataFrame) -> pd.Series:
    return promised(power_rows(list(from_readouts(readouts, Analyses(), None)), PLAN, LEVEL, 1))


def compared(found: pd.DataFrame, large: pd.Series, small: Sequence[pd.Series]) -> pd.DataFrame:
    """`found` has a row an experiment, and a column for each quantity and number of replicates."""
    plans = {f"plan from {LARGE_PILOT}": large, "mean plan from 3": pd.concat(small, axis=1).mean(axis=1)}
    return pd.DataFrame({"found": found.mean(), **plans}).dropna().sort_index()


def check_readouts(experiments: int, rng: Rng) -> pd.DataFrame:
    tables = {}
    for name, conditions, is_batched in (("2 conditions", 2, False), ("4", 4, False), ("batches", 2, True)):

        def run(count: int, conditions: int = conditions, is_batched: bool = is_batched) -> pd.DataFrame:
            return plate(rng, conditions, *((2, count) if is_batched else (count, 1)))

        runs = [run(6) for _ in range(experiments)]
        found = [
            {(q, count): seen for count in (3, 6) for q, seen in readouts_seen(first_of(each, count)).items()}
            for each in runs
        ]
        small = [readouts_promised(first_of(each, 3)) for each in runs[:SMALL_PILOTS]]
        tables[name] = compared(_by_pairs(found), readouts_promised(run(LARGE_PILOT)), small)
    return pd.concat(tables)


def check_labs(experiments: int, rng: Rng) -> pd.DataFrame:
    rows = []
    for cv in np.exp(rng.uniform(np.log(0.04), np.log(0.4), experiments)):
        plans = readouts_promised(plate(rng, 2, 3, cv=cv).query("quantity == 'front_speed'"))
        rows.append(
            {"plan": plans["front_speed", 5], "found": readouts_seen(plate(rng, 2, 5, cv=cv))["front_speed"]}
        )
    table = pd.DataFrame(rows)
    parts = {
        "all": table,
        "promised 80% or more": table.query("plan >= 0.8"),
        "less": table.query("plan < 0.8"),
    }
    return pd.DataFrame({name: {"labs": len(part), **part.mean()} for name, part in parts.items()}).T


def animals(rng: Rng, count: int) -> dict[Any, pd.DataFrame]:
    """The treated cells have three quarters of the bias, persistence and speed."""
    treated = [synthetic_animal(Cells(pull=0.325, u_turns=0.076), rng) for _ in range(count)]
    slowed = [each._replace(tracks=each.tracks * [1, 1, 0.75, 0.75]) for each in treated]
    slowed = [each._replace(tracks=each.tracks.astype({"track": int, "frame": int})) for each in slowed]
    return summarised({"control": [synthetic_animal(Cells(), rng) for _ in range(count)], "drug": slowed})


def check_animals(experiments: int, rng: Rng) -> pd.DataFrame:
    """Experiments and pilots are drawn from one population of animals, for whose true changes they plan."""
    population = animals(rng, POPULATION_SIZE)
    control, drug = (table.groupby("parameter")["mean"].mean() for table in population.values())
    effects = (1 - drug / control)[["bias", "persistence", "speed"]]
    print("True decreases:", effects.round(3).to_dict())

    def draw_animals(count: int) -> dict[Any, pd.DataFrame]:
        return {
            key: table[table["animal"].isin(rng.choice(table["animal"].unique(), count, replace=False))]
            for key, table in population.items()
        }

    def find_changes(count: int) -> dict[tuple[str, int], bool]:
        tables = draw_animals(count)
        contrasts = compare_tracks(list(tables), collect_animals(tables), "control")
        return {(name, count): is_lower(contrasts, name) for name in effects.index}

    def make_plan(count: int) -> pd.Series:
        subjects = list(from_animals(draw_animals(count), "control"))
        return promised(
            row
            for name, effect in effects.items()
            for row in power_rows(
                [pair for pair in subjects if pair[0].quantity == name], Plan(effect=effect), LEVEL, 1
            )
        )

    found = [find_changes(3) | find_changes(5) | find_changes(8) for _ in range(experiments)]
    large = pd.concat([make_plan(LARGE_PILOT) for _ in range(LARGE_PILOT_COUNT)], axis=1).mean(axis=1)
    return compared(_by_pairs(found), large, [make_plan(3) for _ in range(SMALL_PILOTS)])


def _by_pairs(rows: Sequence[dict[tuple[str, int], bool]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    return table.set_axis(pd.MultiIndex.from_tuples(table.columns, names=["quantity", "replicates"]), axis=1)


class Fitted(NamedTuple):
    """In the order of the arguments of `plan_from_fit`."""

    design: Design
    posterior: Posterior
    factors: pd.DataFrame
    estimates: pd.DataFrame


def period_in(folder: Path, end_h: float) -> Period:
    about = About("uniform", folder.name, folder.name, "scratch", None, True, "synthetic", 0)
    return Period(about, 0, end_h, "", ALONE, str(folder), str(folder / "estimates.tsv"))


def fit(model: Any, cohorts: dict[str, list[tuple[Any, dict[float, Any]]]], rng: Rng) -> Fitted:
    """Each well is an assay and its measurements. Those of the cohort "arrested" do not divide."""
    made, values = [], {}
    for name, wells in cohorts.items():
        plans = []
        for number, (assay, measured) in enumerate(wells):
            label = f"{name} {number}"
            plans.append(WellPlan(label, None, assay, {at: ~np.isnan(row) for at, row in measured.items()}))
            for at, row in measured.items():
                values |= {(label, s): x for s, x in zip(assay.summaries(at, BENCH), row, strict=True)}
        made.append(Cohort(name, plans, choices_of(Config(), model, divides=name != "arrested"), BENCH))
    end_h = max(at for _, measured in cohorts["dividing"] for at in measured)
    design = Design(model, made, [end_h])
    problem = problem_of(design, values, int(rng.integers(2**62)))
    fitted = Emulated(problem, sizes_for(model, problem, SMALL)).fit()
    posterior = with_realised(described(fitted, problem.experiment, {"borrowed": 0}), fitted, design, problem)
    factors = pd.DataFrame(fitted.factor_scores, columns=problem.experiment.factors)
    return Fitted(design, posterior, factors, estimates(posterior, [period_in(Path("control"), end_h)]))


LATTICE, GAP_MODEL = Foreign(), SheetModel(has_counts=False)
CELLS = {"width": 20, "D": 300, "lambda": 0.04, "q": 0, "delay": 0, "crowding": 1, "loss": 0, "cover": 0.22}
TREATED, WELL_CV = CELLS | {"D": 180, "lambda": 0.028}, 0.2


def grown(
    cells: dict[str, float], count: int, rng: Rng, is_matched: bool = False
) -> list[foreign_wells.Grown]:
    """If `is_matched`, the wells' effects have exactly their mean and sd, which removes most of the noise."""
    scores = rng.standard_normal((count, 2))
    factors = np.exp(WELL_CV * (zscore(scores) if is_matched else scores))
    return [
        foreign_wells.grow(
            LATTICE,
            cells | {"D": cells["D"] * motility, "lambda": cells["lambda"] * division},
            int(rng.integers(2**62)),
            rng,
        )
        for motility, division in factors
    ]


def as_scratches(
    wells: Sequence[foreign_wells.Grown], is_counted: bool
) -> list[tuple[Any, dict[float, Any]]]:
    edges = np.arange(0.0, foreign_wells.ACROSS_UM + 1, STRIP_UM)
    profiles = [
        {
            at: Profile(
                edges, np.histogram(frame[:, 0], edges)[0] / (STRIP_UM * foreign_wells.ALONG_UM / 1e6)
            )
            for at, frame in zip(foreign_wells.TIMES_H, well.frames, strict=True)
        }
        for well in wells
    ]
    return seen_as(profiles, foreign_wells.FIELD, is_counted)


def seen_as(
    wells: Sequence[dict[float, Profile]], field: Field, is_counted: bool
) -> list[tuple[Any, dict[float, Any]]]:
    """The profiles themselves, or only the gaps that they show."""
    frames = {}
    for number, profiles in enumerate(wells):
        front = Front.of(profiles[0], False)
        frames[str(number)] = {
            at: Frame(profile=each)
            if is_counted
            else Frame(
                np.ptp(each.edges_um) - front.covered_um(each), density_per_mm2=front.monolayer_per_mm2
            )
            for at, each in profiles.items()
        }
    found = scratches(frames, field, SheetModel())
    return [(assay, {at: row for at, row in measured.items() if at}) for assay, measured in found]


def check_fits(experiments: int, rng: Rng, sides: int, counts: Sequence[int], folder: Path) -> pd.DataFrame:
    """With fewer `sides` than experiments, each fit is set against several of the other condition's."""
    growth = [np.mean([well.growth for well in grown(cells, 200, rng, True)]) for cells in (CELLS, TREATED)]
    effects = {
        "growth_rate": 1 - growth[1] / growth[0],
        **{n: 1 - TREATED[n] / CELLS[n] for n in ("D", "lambda")},
    }
    print("True decreases:", {name: round(float(effect), 3) for name, effect in effects.items()})
    plans, found, end_h = [], {}, foreign_wells.TIMES_H[-1]
    for count in counts:
        periods = {}
        wells = {
            "control": grown(CELLS, sides * count, rng, True),
            "drug": grown(TREATED, sides * count, rng, True),
        }
        for name, number in product(wells, range(sides)):
            fitted = fit(SheetModel(), {"dividing": as_scratches(wells[name][number::sides], True)}, rng)
            periods[name, number] = period = period_in(folder / f"{name}_{count}_{number}", end_h)
            fitted.posterior.save(period.files[0])
            write_tsv(fitted.estimates, period.estimates)
            if name == "control" and count == counts[0]:
                plans += [
                    row
                    for quantity, effect in effects.items()
                    for row in plan_from_fit(*fitted, Plan(effect=effect), LEVEL, number)["plan"]
                    if row["quantity"] == quantity
                ]
        pairs = [(n % sides, (n + n // sides) % sides) for n in range(experiments)]
        plans_by_pair = (
            PlannedContrast("treatment", periods["drug", one], periods["control", other])
            for one, other in pairs
        )
        contrasts = [compare_fits([plan], Analyses(primary="lambda").primary) for plan in plans_by_pair]
        found[count] = pd.Series(
            {name: np.mean([is_lower(pair, name) for pair in contrasts]) for name in effects}
        )
    planned = pd.DataFrame(plans).groupby(["quantity", "replicates"])["power"]
    table = pd.DataFrame(
        {"found": pd.concat(found).swaplevel(), f"mean plan from {counts[0]}": planned.mean()}
    )
    return table.assign(pilots=planned.size(), sd=planned.std()).dropna(subset="found").sort_index()


BARRIER = Barrier(Scale(time_step_h=0.1), 3600, 900, 360, 360, (-900, -180, 540))
COLONY = LatticeModel(BARRIER.scale), BarrierAssay(BARRIER, 2000)


def colonies(time_h: float, seeding: float, edge_um: float, rng: Rng) -> list[tuple[Any, dict[float, Any]]]:
    """Three wells of a batch whose start is off by so much."""
    (model, assay), wells = COLONY, []
    for _ in range(3):
        start = {"seeding": seeding * rng.lognormal(0, 0.1), "edge": edge_um + rng.normal(0, 15)}
        lattice = assay.start(start, rng)
        rates = {"D": 200 * rng.lognormal(0, 0.2), "q": 0.3, "lambda": 0.03 * rng.lognormal(0, 0.13)}
        model.advance(lattice, 0, time_h, rates, rng)
        row = assay.measure(lattice, np.ones(7, bool))[0]
        wells.append((assay, {time_h: row + np.append(rng.normal(0, 30), np.zeros(6))}))
    return wells


def advised(rng: Rng) -> Iterator[tuple[str, Fitted, dict[str, Fitted]]]:
    """A fit, and its refits by the name of what was added."""
    cells = foreign_wells.draw_cells(LATTICE._replace(adhesion=(0, 0.3), delay_h=(0, 6)), rng)
    cells["cover"] = rng.uniform(*foreign.COVERS)
    wells = grown(cells, 3, rng)
    gaps, arrested = as_scratches(wells, False), as_scratches(grown(cells | {"lambda": 0}, 3, rng), False)
    refits = {
        "nuclei counts": fit(SheetModel(), {"dividing": as_scratches(wells, True)}, rng),
        "arrested control": fit(GAP_MODEL, {"dividing": gaps, "arrested": arrested}, rng),
    }
    yield "gap only", fit(GAP_MODEL, {"dividing": gaps}, rng), refits
    start = rng.lognormal(0, 0.13), rng.normal(0, 20)
    late = colonies(12, *start, rng)
    more = {"0 h wells": 0, "another time": 18, "more wells": 12}
    refits = {
        name: fit(COLONY[0], {"dividing": late + colonies(at, *start, rng)}, rng) for name, at in more.items()
    }
    yield "colonies", fit(COLONY[0], {"dividing": late}, rng), refits


def advised_on_real_cells(data: Path, rng: Rng) -> Iterator[tuple[str, Fitted, dict[str, Fitted]]]:
    field = Field(Scale(), 1900, 1430, "vertical")
    for _, rows in pd.read_csv(ROOT / "config/examples/profiles.tsv", sep="\t").groupby("cells_seeded"):
        wells = [
            {row.time_h: read_profile(str(data / row.profile)) for row in own.itertuples()}
            for _, own in rows.groupby("well")
        ]
        gaps, counts = (
            fit(SheetModel(flag), {"dividing": seen_as(wells, field, flag)}, rng) for flag in (False, True)
        )
        yield "PC-3, gap only", gaps, {"nuclei counts": counts}


def check_advice(cases: Iterable[tuple[str, Fitted, dict[str, Fitted]]]) -> pd.DataFrame:
    """Medians. `moved` is the new estimate over the old; `relative` takes each width over its estimate."""
    rows = []
    for case, fitted, refits in cases:
        for row in plan_from_fit(*fitted, None, LEVEL, 1)["advice"]:
            if row["addition"] in refits:
                before, after = (
                    each.estimates.set_index("parameter").loc[row["parameter"]]
                    for each in (fitted, refits[row["addition"]])
                )
                left, moved = (after["q95"] - after["q05"]) / row["width"], after["mean"] / before["mean"]
                rows.append(
                    row | {"case": case, "found": 1 - left, "moved": moved, "relative": 1 - left / moved}
                )
    grouped = pd.DataFrame(rows).groupby(["case", "addition", "parameter"])
    return grouped[["rank", "narrowing", "found", "relative", "moved"]].median().assign(fits=grouped.size())


def check_cost(rng: Rng) -> pd.DataFrame:
    """The small colonies' posterior stands in for that of wide ones, whose wells are then simulated."""
    readouts = plate(rng, 24, 4)
    small = fit(COLONY[0], {"dividing": colonies(24, 1, 0, rng)}, rng)
    assay, (cohort,) = BarrierAssay(Barrier(), 20_000), small.design.cohorts
    wells = [well._replace(assay=assay, seen={24: np.ones(13, bool)}) for well in cohort.wells]
    wide = small._replace(design=Design(LatticeModel(Scale()), [cohort._replace(wells=wells)], [24]))
    good, weak = (
        wide._replace(estimates=small.estimates.assign(doubts=each)) for each in ("[]", '[["weak"]]')
    )
    parts = {
        "two readouts of 24 conditions": lambda: readouts_promised(readouts),
        "a fit of wide colonies": lambda: plan_from_fit(*good, PLAN, LEVEL, 1),
        "the same, with advice": lambda: plan_from_fit(*weak, PLAN, LEVEL, 1),
    }
    seconds = {name: timeit.Timer(part, timer=time.process_time).timeit(1) for name, part in parts.items()}
    return pd.DataFrame({"processor seconds": seconds})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "checks", nargs="+", choices=["readouts", "labs", "animals", "fits", "advice", "real", "cost"]
    )
    parser.add_argument("--experiments", type=int, default=200, help="for advice, a twentieth of this")
    parser.add_argument("--sides", type=int, help="fits of each condition; by default one an experiment")
    parser.add_argument(
        "--wells", type=int, nargs="+", default=[3, 6], help="in the fits; the first is the pilot's"
    )
    parser.add_argument("--data", type=Path, default=Path("../shared/data/scratch_profiles"))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    threadpool_limits(1)
    for check in options.checks:
        rng, started = np.random.default_rng(options.seed), time.process_time()
        if check == "fits":
            with tempfile.TemporaryDirectory() as scratch:
                sides = options.sides or options.experiments
                result = check_fits(options.experiments, rng, sides, options.wells, Path(scratch))
        elif check == "advice":
            result = check_advice(
                case for _ in range(max(options.experiments // 20, 1)) for case in advised(rng)
            )
        elif check == "cost":
            result = check_cost(rng)
        elif check == "real":
            result = check_advice(advised_on_real_cells(options.data, rng))
        else:
            others = {"readouts": check_readouts, "labs": check_labs, "animals": check_animals}
            result = others[check](options.experiments, rng)
        data = "measured" if check == "real" else "synthetic"
        print(f"{check}, on {data} data: {time.process_time() - started:.0f} s of processor time")
        print(result.round(2).to_string(), flush=True)
