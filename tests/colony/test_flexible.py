"""The flexible lattice's mechanisms against their exact rates, and its classical case against the paper's."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtri

from cellabc.imaging.regions import region_summaries
from cellabc.inputs.geometry import Scale
from cellabc.models.activity import compute_active_hours
from cellabc.models.cells import Cells, cell_width_um
from cellabc.models.flexible import FlexibleLattice
from cellabc.models.lattice import LatticeModel
from cellabc.models.mechanisms import LAG, LOSS
from cellabc.models.sheet import SheetModel
from cellabc.models.walk import Lattice, site_addresses
from cellabc.quantities import Shape

SHAPE = 60, 60
CLASSICAL = {"D": 300, "q": 0.3, "lambda": 0.04, "crowding": 1, "lag": 0, "delay": 0, "loss": 0}


def seeded(rng, places=1800, cells=900, margin=0):
    lattice = Lattice(SHAPE)
    lattice.seed(site_addresses(np.arange(places), SHAPE), cells, rng)
    return Cells(lattice, 18, False, margin)


def grown(model, wells, hours=24, **values):
    rng = np.random.default_rng(1)
    for _ in range(wells):
        cells = seeded(rng)
        model.advance(cells, 0, hours, CLASSICAL | values, rng)
        yield cells


def test_the_classical_case_is_the_papers_walk():
    halves = np.array([[0, 0, 30, 60], [30, 0, 30, 60]])
    paper, flexible = (
        np.array([np.concatenate(region_summaries(cells.occupied, halves)) for cells in grown(model, 200)])
        for model in (LatticeModel(Scale()), FlexibleLattice())
    )
    error = np.sqrt((paper.var(axis=0) + flexible.var(axis=0)) / 200)
    assert (np.abs(paper.mean(axis=0) - flexible.mean(axis=0)) < 3.5 * error).all()


def test_cells_that_ignore_crowding_grow_exponentially_less_their_loss():
    wells = list(grown(FlexibleLattice(), 50, 12, crowding=0, loss=0.01, lag=3, delay=3, D=2000, q=0))
    exact = 0.04 * (9 - 3 * (1 - np.exp(-3))) - 0.01 * 12
    assert np.mean([np.log(cells.cells / 900) for cells in wells]) == pytest.approx(exact, abs=0.011)
    assert all(cells.tally.growth == pytest.approx(np.log(cells.occupied.sum() / 900)) for cells in wells)


@pytest.mark.parametrize("q", [-0.8, 0, 0.5])
def test_a_cell_with_a_neighbour_moves_at_one_less_q_times_the_rate_of_a_lone_one(q):
    rng, shape = np.random.default_rng(2), (600, 600)
    rows, columns = np.mgrid[2:598:6, 2:596:6].reshape(2, -1)
    lattice, pairs = Lattice(shape), np.concatenate([rows * 600 + columns, rows * 600 + columns + 1])
    lattice.seed(site_addresses(pairs, shape), len(pairs), rng)
    before = lattice.positions[: len(pairs)].copy()
    lattice.advance_freely(np.ones((3, 1)), 0.04, q, 0, 1, 0, 0, rng)
    moved, expected = np.sum(lattice.positions[: len(pairs)] != before), len(pairs) * 0.04 * 0.75 * (1 - q)
    assert abs(moved - expected) < 3.5 * expected**0.5 + 0.04 * expected


def test_cells_that_walk_into_view_are_no_growth():
    rng = np.random.default_rng(3)
    cells = seeded(rng, places=1320, margin=20)
    before = cells.occupied.sum()
    FlexibleLattice().advance(cells, 0, 24, CLASSICAL | {"lambda": 0}, rng)
    assert cells.occupied.sum() > 1.3 * before and cells.tally.growth == 0


@pytest.mark.parametrize("width", [14, 22, 30])
def test_the_width_of_cells_shows_in_their_positions(width):
    rng, side = np.random.default_rng(width), 1500 // width
    fields = [(np.argwhere(rng.random((side, side)) < 0.4) + 0.5) * width for _ in range(3)]
    assert cell_width_um([fields], side * width) == pytest.approx(width, rel=0.1)


def test_times_need_not_be_whole_steps():
    parts = [
        compute_active_hours(start, end, 5.0, 0.0)[0].sum() for start, end in ((0.0, 0.37), (0.37, 7.25))
    ]
    assert sum(parts) == pytest.approx(7.25 - 5 * (1 - np.exp(-7.25 / 5)))


@pytest.mark.parametrize(
    "parameter", [LAG, LOSS, replace(LOSS, shape=Shape(-0.01, 0.5)), SheetModel().parameters[3]]
)
def test_the_prior_switches_a_mechanism_off_as_often_as_it_says(parameter):
    is_off = parameter.at(ndtri((np.arange(1000) + 0.5) / 1000)) == 0
    assert is_off.mean() == pytest.approx(parameter.off_probability, abs=0.001)
