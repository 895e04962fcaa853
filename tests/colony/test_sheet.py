"""The sheet's solver against exact solutions, and against the mean of the lattice."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.special import erfc

from cellabc.inputs.profiles import Profile
from cellabc.models.cells import Cells
from cellabc.models.continuum import Sheet
from cellabc.models.density import Front, beyond_frame, mean_profile, regridded
from cellabc.models.flexible import FlexibleLattice
from cellabc.models.sheet import SheetModel
from cellabc.models.walk import Lattice, site_addresses

EDGES = np.arange(0.0, 2001, 25)
MIDDLES = EDGES[1:] - 12.5
STILL = {"D": 0, "lambda": 0, "capacity": 2500, "pressure": 0, "crowding": 1, "lag": 0, "delay": 0, "loss": 0}


def grown(densities, hours, is_radial=False, margin=0, **values):
    sheet = Sheet(Profile(EDGES, densities), is_radial, margin)
    SheetModel().advance(sheet, 0, hours, STILL | values, None)
    return sheet


def test_a_step_diffuses_into_the_error_function():
    sheet = grown(1000.0 * (MIDDLES < 1000), 24, D=500)
    assert sheet.densities == pytest.approx(500 * erfc((MIDDLES - 1000) / np.sqrt(4 * 500 * 24)), abs=2)


def test_an_even_sheet_grows_logistically_once_its_lag_is_over():
    sheet = grown(np.full(80, 500.0), 40, lag=8, **{"lambda": 0.05})
    exact = 2500 / (1 + 4 * np.exp(-0.05 * (40 - 8 * (1 - np.exp(-5)))))
    assert sheet.densities == pytest.approx(exact, rel=0.003)
    assert sheet.tally.growth == pytest.approx(np.log(sheet.densities[0] / 500))


@pytest.mark.parametrize("crowding", [0.2, 4])
def test_an_even_sheet_follows_its_crowding_law_delay_and_loss(crowding):
    def compute_rate(time, density):
        filled, activity = density / 2500, 1 - np.exp(-max(time - 6, 0) / 3)
        return density * (activity * 0.08 * (1 - filled) / (1 + (crowding - 1) * filled) - 0.01)

    (exact,) = solve_ivp(compute_rate, (0, 40), [500.0], rtol=1e-8).y[:, -1]
    sheet = grown(np.full(80, 500.0), 40, crowding=crowding, lag=3, delay=6, loss=0.01, **{"lambda": 0.08})
    assert sheet.densities == pytest.approx(exact, rel=0.006)
    assert sheet.tally.growth == pytest.approx(np.log(sheet.densities[0] / 500))


def test_cells_move_before_they_start_to_divide_and_are_not_lost_to_crowding():
    start = 3000.0 * (MIDDLES < 1000)
    delayed = grown(start, 10, D=500, delay=10, **{"lambda": 0.1})
    assert delayed.densities == pytest.approx(grown(start, 10, D=500).densities)
    assert grown(start, 10, **{"lambda": 0.1}).densities == pytest.approx(start)


def test_a_colony_under_pressure_spreads_as_barenblatt_found():
    def exact(hours):
        """Of ∂C/∂t = ∇·(C ∇C) in the plane."""
        return np.maximum(8000 / hours**0.5 - MIDDLES**2 / (8 * hours), 0)

    sheet = grown(exact(16), 48, True, D=1000, pressure=1)
    assert np.abs(sheet.densities - exact(64)).max() < 0.02 * exact(64).max()
    assert sheet.densities @ MIDDLES == pytest.approx(exact(16) @ MIDDLES)


def test_cells_that_walk_into_view_are_no_growth():
    start = 1000.0 * (np.abs(MIDDLES - 1000) > 600)
    sheet = grown(start, 48, margin=12, D=1000)
    assert sheet.profile().densities.sum() > 1.5 * start[12:-12].sum() and sheet.tally.growth == 0


def test_the_sheet_is_the_mean_of_a_lattice_whose_cells_move_faster_than_they_divide():
    rng, shape, profiles = np.random.default_rng(1), (100, 100), []
    values = {"D": 800, "q": 0, "lambda": 0.02, "crowding": 1, "lag": 4, "delay": 0, "loss": 0}
    for _ in range(40):
        lattice = Lattice(shape)
        lattice.seed(site_addresses(np.arange(5000), shape), 2000, rng)
        cells = Cells(lattice, 20, False)
        FlexibleLattice().advance(cells, 0, 24, values, rng)
        profiles.append(cells.profile())
    sheet = grown(1000.0 * (MIDDLES < 1000), 24, D=800, lag=4, **{"lambda": 0.02})
    # A strip's mean has an sd of at most 18 per mm².
    assert mean_profile(profiles).densities == pytest.approx(sheet.densities, abs=60)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(0, 5000), st.floats(0, 1), st.floats(0, 0.5), st.floats(300, 5000), st.booleans())
def test_densities_stay_between_none_and_the_most_that_there_was_room_for(
    motility, pressure, rate, capacity, is_radial
):
    values = {"D": motility, "pressure": pressure, "lambda": rate, "capacity": capacity}
    densities = grown(1500.0 * (MIDDLES < 700), 12, is_radial, **values).densities
    assert densities.min() >= 0 and densities.max() <= 1.001 * max(1500, capacity)


def test_a_front_ignores_holes_behind_it_and_the_sheet_ends_where_the_scratch_leaves_the_frame():
    densities = 800.0 * (MIDDLES < 1200)
    densities[10] = 0
    profile = Profile(EDGES, densities)
    assert Front.of(profile, False).covered_um(profile) == 1200 == Front.of(profile, True).covered_um(profile)
    assert beyond_frame(profile) == pytest.approx([800, 0], abs=20)
    assert regridded(profile, np.array([0.0, 2000])).densities == pytest.approx(densities.mean())
