import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.morphology import disk

from cellabc.imaging.edge import colony_radius_um, gap_width_um, leading_edge
from cellabc.inputs.geometry import Scale
from cellabc.models.walk import Lattice, site_addresses


@given(st.integers(1, 70), st.integers(1, 140), st.floats(0, 0.4), st.integers(1, 9), st.integers(0, 99))
def test_the_edge_is_what_scipy_finds(rows, columns, density, closing, seed):
    occupied = np.random.default_rng(seed).random((rows, columns)) < density**2
    margin = closing + 1
    labels, _ = ndimage.label(
        ndimage.binary_fill_holes(ndimage.binary_dilation(np.pad(occupied, margin), disk(closing)))
    )
    areas = np.bincount(labels.ravel())
    largest = (labels > 0) & (areas[labels] == areas[1:].max(initial=0))
    expected = ndimage.binary_erosion(largest, disk(closing))[margin:-margin, margin:-margin]
    assert (leading_edge(occupied, closing) == expected).all()


def test_a_ring_with_a_stray_cell_has_the_radius_of_its_disc():
    distance = np.hypot(*np.ogrid[-100:101, -100:101])
    occupied = (distance <= 60) & (distance > 50)
    occupied[2, 2] = True
    assert colony_radius_um(occupied, Scale()) == pytest.approx(60 * 18, abs=3)


def test_a_gap_has_its_width_whatever_small_holes_the_monolayer_has():
    occupied = np.ones((100, 80), bool)
    occupied[40:60] = occupied[5:13, 5:13] = False
    assert gap_width_um(occupied, Scale()) == 20 * 18
    assert gap_width_um(np.ones((100, 80), bool), Scale()) == 0


@given(st.integers(0, 40), st.integers(0, 29), st.integers(0, 99))
def test_the_occupied_rows_hold_every_cell_and_give_the_same_radius(cells, first_row, seed):
    lattice, rng = Lattice((32, 20)), np.random.default_rng(seed)
    lattice.seed(site_addresses(20 * first_row + np.arange(60), (32, 20)), cells, rng)
    lattice.advance(5, 0.5, 0, 0.1, rng)
    assert lattice.occupied_rows.sum() == lattice.cells
    assert colony_radius_um(lattice.occupied_rows, Scale()) == colony_radius_um(lattice.occupied, Scale())
