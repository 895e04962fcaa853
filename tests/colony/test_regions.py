import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import cellabc
from cellabc.errors import InputError
from cellabc.imaging.regions import place_cells, region_summaries, transect_summaries
from cellabc.inputs.geometry import Barrier


@given(st.integers(0, 120), st.floats(0.1, 10), st.integers(0, 99))
def test_cells_that_share_a_site_are_all_kept_in_any_order(cells, crowding, seed):
    sites = np.random.default_rng(seed).normal(5, crowding, (cells, 2))
    occupied = place_cells(sites, (10, 12))
    assert occupied.sum() == cells
    assert (place_cells(sites[::-1], (10, 12)) == occupied).all()


@given(st.integers(0, 99), st.floats(0, 1))
def test_regions_count_as_a_convolution_does(seed, density):
    occupied = np.random.default_rng(seed).random((20, 30)) < density
    alone = occupied & (
        ndimage.convolve(occupied * 1, [[0, 1, 0], [1, 0, 1], [0, 1, 0]], mode="constant") == 0
    )
    counts, shares = region_summaries(occupied, np.array([[0, 0, 20, 30], [3, 4, 5, 6]]))
    assert list(counts) == [occupied.sum(), occupied[3:8, 4:10].sum()]
    assert counts * shares == pytest.approx([alone.sum(), alone[3:8, 4:10].sum()])


def test_positions_off_the_sites_centres_give_the_lattices_own_summaries():
    barrier, occupied = Barrier(), cellabc.simulate_colony(30_000, 2, 0.1, 0.3, 0)
    sites = np.argwhere(occupied)[:, ::-1] - barrier.centre
    positions = (sites + np.random.default_rng(1).uniform(-0.45, 0.45, sites.shape)) * 18
    assert np.array_equal(transect_summaries(positions, barrier), region_summaries(occupied, barrier.regions))


def test_an_overfull_region_names_a_spacing_that_fits():
    positions = np.random.default_rng(1).uniform((10, -200), (600, 200), (1500, 2))
    with pytest.raises(InputError, match=r"region 4 holds 1500 cells .* 15 or less"):
        transect_summaries(positions, Barrier())
