import numpy as np
import pytest

from cellabc.assays.barrier import BarrierAssay
from cellabc.assays.bench import PERFECT, Bench
from cellabc.assays.design import MOST_TIMES, Cohort, Design, WellPlan
from cellabc.assays.scratch import ScratchAssay, field_lattice
from cellabc.imaging.regions import region_summaries
from cellabc.inference.factors import TYPICAL_SCORE
from cellabc.inputs.geometry import Barrier, Field, Scale
from cellabc.models.lattice import LatticeModel

SCALE = Scale(time_step_h=0.1)
# One region covers the whole well, so that its count is the number of cells.
ASSAY = BarrierAssay(Barrier(SCALE, 1800, 540, 1800, 1800, (-900,)), 500)
ALL, STILL = np.ones(3, bool), {"D": 0.0, "q": 0.0, "lambda": 0.0}


def well(name, *times, batch=None, seen=ALL):
    return WellPlan(name, batch, ASSAY, dict.fromkeys(times, seen))


def experiment_of(wells, ends_h=(2,), bench=PERFECT, choices=STILL):
    return Design(LatticeModel(SCALE), [Cohort("x", wells, choices, bench)], ends_h).experiment()


def simulated(experiment, theta=(), runs=300):
    scores = np.full((runs, len(theta) + len(experiment.factors)), TYPICAL_SCORE)
    data = experiment.simulate(np.tile(np.array(theta, float), (runs, 1)), scores, np.random.default_rng(1))
    return {summary.name: values for summary, values in experiment.pooled(data).items()}


def test_a_wells_rows_share_a_trajectory_and_different_wells_do_not():
    same, apart = (
        simulated(experiment_of([well("a", 1, 2)])),
        simulated(experiment_of([well("a", 1), well("b", 2)])),
    )
    assert (same["radius at 1 h"] == same["radius at 2 h"]).all()
    assert abs(np.corrcoef(apart["radius at 1 h"], apart["radius at 2 h"])[0, 1]) < 3.5 / np.sqrt(300)


def test_each_stage_has_its_own_parameters_and_the_last_runs_on():
    experiment = experiment_of([well("a", 1, 2, 3)], (1, 2), choices={"D": 0.0, "q": 0.0})
    assert list(experiment.unknowns) == ["lambda_earlier", "lambda"]
    counts = simulated(experiment, (0, 0.5), runs=5)
    early, middle, late = (counts[f"cell count in region 1 at {time} h"] for time in (1, 2, 3))
    assert (early == 500).all() and (middle > early).all() and (late > middle).all()


def test_wells_that_miss_different_measurements_share_their_simulations():
    experiment = experiment_of([well(name, 2, seen=np.arange(3) == kind) for kind, name in enumerate("ab")])
    (setup,) = experiment.setups
    assert [summary.name for summary in setup.summaries] == ["radius at 2 h", "cell count in region 1 at 2 h"]
    assert list(experiment.pooled(np.array([[1, np.nan], [np.nan, 7]])).values()) == [1, 7]


def test_a_long_film_is_fitted_at_a_few_times_from_first_to_last_and_at_each_periods_end():
    (setup,) = experiment_of([well("a", *range(1, 26))], (12, 25)).setups
    times = {summary.time_h for summary in setup.summaries}
    assert {1, 12, 25} <= times and len(times) == MOST_TIMES + 1


@pytest.mark.parametrize(("batches", "correlation"), [(("x", "x"), 0.8), (("x", "y"), 0)])
def test_wells_of_a_batch_share_its_seeding_error(batches, correlation):
    wells = [well("a", 1, batch=batches[0]), well("b", 2, batch=batches[1])]
    counts = simulated(
        experiment_of(wells, bench=Bench(batch_seeding_cv=0.2, well_seeding_cv=0.1)), runs=1000
    )
    logs = np.log([counts[f"cell count in region 1 at {time} h"] for time in (1, 2)])
    assert logs.std(axis=1) == pytest.approx(np.hypot(0.2, 0.1), rel=3.5 / np.sqrt(2000))
    assert np.corrcoef(logs)[0, 1] == pytest.approx(correlation, abs=3.5 / np.sqrt(1000))


@pytest.mark.parametrize(
    ("batches", "bench", "levels"),
    [("x", Bench(), (0, 0)), ("xx", Bench(), (1, 0)), ("xy", Bench(), (1, 1)), ("xy", PERFECT, (0, 0))],
)
def test_a_level_counts_once_two_of_it_are_seen_on_a_real_bench(batches, bench, levels):
    wells = [well(str(number), 2, batch=batch) for number, batch in enumerate(batches)]
    motility = experiment_of(wells, bench=bench, choices={}).unknowns["D"]
    assert (motility.well_sd > 0, motility.batch_sd > 0) == levels


def test_a_colonys_exact_views_are_its_quarter_turns_and_the_others_are_like_them():
    barrier, rng = Barrier(SCALE, 1818, 540, 180, 144, (-560, 90)), np.random.default_rng(1)
    assay, views = BarrierAssay(barrier, 1500), []
    for _ in range(500):
        lattice = assay.start({}, rng)
        lattice.advance(60, 0.5, 0.5, 0.004, rng)
        views.append(assay.measure(lattice, ALL)[:, 1:])
    turned = [np.rot90(lattice.occupied, turns).copy() for turns in range(4)]
    np.testing.assert_equal(
        views[-1][:4], [np.concatenate(region_summaries(each, barrier.regions)) for each in turned]
    )
    assert assay.views == (4, 6) and len(np.unique(views[-1], axis=0)) == 10
    exact, rough = np.split(np.array(views), [4], axis=1)
    assert rough.std(axis=0).mean(axis=0) == pytest.approx(exact.std(axis=(0, 1)), rel=0.1)
    lattice.occupied[:] = True
    assert (assay.measure(lattice, ALL)[:, 1:3] == 10 * 8).all()


def test_a_turn_that_leaves_the_well_is_no_view():
    assert BarrierAssay(Barrier(SCALE, 1818, 540, 180, 900, (-900,)), 900).views[1] < 6


@pytest.mark.parametrize(("bench", "wholes"), [(PERFECT, {2: 1}), (Bench(count_cv=0.03), {})])
def test_exact_shares_are_fitted_as_counts_of_cells(bench, wholes):
    (setup,) = experiment_of([well("a", 2)], bench=bench).setups
    assert setup.wholes == wholes
    assert setup.counted(np.array([9, 20, 0.5])).tolist() == [9, 20, 10 if wholes else 0.5]


@pytest.mark.parametrize("direction", ["horizontal", "vertical"])
def test_a_scratch_starts_from_its_own_cells_and_its_bands_from_its_own_middle(direction):
    positions = np.random.default_rng(1).uniform(0, (900, 1800), (2500, 2))
    positions = positions[np.abs(positions[:, 1] - 600) > 250]
    size, turned = (
        ((900, 1800), positions) if direction == "horizontal" else ((1800, 900), positions[:, ::-1])
    )
    field = Field(SCALE, *size, direction)
    occupied = field_lattice(turned, field)
    assay = ScratchAssay(field, "a", occupied)
    assert (assay.start({}, np.random.default_rng(1)).occupied == occupied).all()
    bands = assay.measure_cells(occupied)[1:-1]
    assert bands.sum() == len(positions) and bands[:2].sum() == 0 and bands[2] > 0


def test_a_scratch_known_by_its_gap_starts_with_that_gap_and_density():
    field, rng = Field(SCALE, 1440, 1900, "horizontal"), np.random.default_rng(1)
    assay = ScratchAssay(field, "a", None, 600, 1000)
    starts = [assay.start({}, rng) for _ in range(50)]
    assert np.mean([assay.measure(start, np.ones(1, bool))[0] for start in starts]) == pytest.approx(
        600, abs=6
    )
    assert np.mean([start.occupied[:30].mean() for start in starts]) == pytest.approx(
        1000 * 0.018**2, rel=0.02
    )
