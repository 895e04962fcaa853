"""The generator of discs against its exact rates."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from cellabc.validation.discs import Discs


def create_discs(count, size_um, rng):
    discs = Discs((size_um, size_um), 20, (0, size_um))
    discs.seed(count, lambda positions: np.ones(len(positions), bool), rng)
    return discs


def test_sparse_discs_diffuse_at_their_rate():
    rng = np.random.default_rng(1)
    discs = create_discs(2000, 12_000, rng)
    start = discs.positions
    discs.advance_state(4, 300, 0, 0, 0, rng)
    assert np.mean((discs.positions - start) ** 2) == pytest.approx(2 * 300 * 4, rel=4 * (2 / 4000) ** 0.5)


def test_sparse_discs_grow_at_their_rate_less_their_loss():
    rng = np.random.default_rng(2)
    discs = create_discs(4000, 16_000, rng)
    discs.advance_state(10, 300, 0.05, 0, 0.02, rng)
    assert discs.growth == pytest.approx(np.log(discs.count / 4000))
    assert discs.growth == pytest.approx(0.3, abs=4 * (0.7 / 4000) ** 0.5)


def test_crowded_discs_never_overlap_and_inhibition_slows_them():
    rng, growth = np.random.default_rng(3), []
    for inhibition in (0, 5):
        discs = create_discs(600, 1000, rng)
        discs.advance_state(20, 200, 0.08, inhibition, 0.005, rng)
        assert not KDTree(discs.positions).query_pairs(19.99)
        growth.append(discs.growth)
    assert 0 < growth[1] < growth[0] / 2
