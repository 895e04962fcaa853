from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cellabc import Posterior
from cellabc.inputs.config import Walk
from cellabc.report.verdicts import with_verdicts
from cellabc.tracks.analysis import analyse
from cellabc.tracks.distances import DISTANCES
from cellabc.tracks.fit import fit_exact
from cellabc.tracks.pairs import Pairs, wrap
from cellabc.tracks.windows import Window, covering, list_windows
from cellabc.validation.synthetic_tracks import reference_pairs
from cellabc.validation.walk_calibration import calibrate, film_pairs, synthetic_film
from cellabc.validation.walk_studies import LEVELS, WEIGHTS, distance_atlas, reference_data, threshold_shares

PAIRS = film_pairs(synthetic_film((0.5, 0.7, 0.7), np.random.default_rng(1)))


@pytest.fixture
def walk():
    return Walk().as_dict()


def verdict(pairs, walk, method="exact"):
    return with_verdicts(analyse(pairs, method, walk, 1)[1]).set_index("parameter").loc["bias", "verdict"]


@pytest.mark.parametrize("method", ["exact", "abc"])
def test_a_fit_that_pools_cells_describes_those_cells_alone(walk, method):
    assert verdict(PAIRS, walk, method).startswith("Of these cells alone")


def test_a_chains_effective_size_survives_saving(tmp_path):
    posterior = fit_exact(PAIRS)
    posterior.save(tmp_path / "chain.tsv")
    assert Posterior.load(tmp_path / "chain.tsv").ess == posterior.ess < len(posterior.weights) / 2


def test_verdicts_name_what_the_walk_cannot_produce(walk):
    back = np.random.default_rng(2).random(len(PAIRS)) < 0.15
    assert "U-turns (higher in the cells)" in verdict(
        replace(PAIRS, second=np.where(back, wrap(PAIRS.first + np.pi), PAIRS.second)), walk
    )
    assert "one side of the wound" in verdict(
        replace(PAIRS, first=PAIRS.first + 0.8, second=PAIRS.second + 0.8), walk
    )
    mixed = [
        reference_pairs(theta, 15, 31, np.random.default_rng(3)) for theta in ((0.9, 0, 0.8), (0.5, 0, 0))
    ]
    assert "differences between cells in bias" in verdict(Pairs.join(mixed), walk)


def test_no_bias_is_said_to_be_none(walk):
    assert "lower limit of 0" in verdict(
        reference_pairs((0.5, 0.8, 0), 30, 21, np.random.default_rng(1)), walk
    )


@pytest.mark.parametrize("count", [0, 29])
def test_too_few_steps_are_reported_and_not_fitted(walk, count):
    posterior, table, _ = analyse(PAIRS[:count], "exact", walk, 1)
    assert posterior is None and "mean" not in table
    assert with_verdicts(table)["verdict"].str.contains(f"too few steps \\({count} pairs").all()


def test_windows_slide_within_each_period():
    assert len(list_windows([], covering([]))) == 1
    assert covering([(30, 300), (40, 410)]) == [(start, start + 100) for start in range(0, 301, 50)]
    assert covering([(12, 118)]) == [(start, start + 30) for start in range(0, 91, 15)]
    assert len(list_windows([[1, 6], [6, 11]], covering([(30, 410)]))) == 1 + 2 * (1 + 7)
    inside = Window((5, 10), (40, 90)).select(PAIRS)
    assert set(inside.time) == {5, 6, 7, 8, 9} and 40 <= inside.distance.min() < inside.distance.max() < 90
    assert Window(None, (0, 2.5)).labels == {"period": "all", "window": "0–2.5 µm"}


@pytest.mark.parametrize("method", ["exact", "abc"])
def test_a_short_calibration_covers_the_truth_however_it_is_shared_out(walk, method):
    rows = calibrate(method, walk, 1, range(30))
    # 150 intervals at 90%, correlated within an experiment: the sd is about 0.04.
    assert 0.78 < rows["truth"].between(rows["q05"], rows["q95"]).mean() < 0.99
    assert ((rows["q95"] - rows["q05"]) / rows["prior_width"]).median() < 0.4
    pd.testing.assert_frame_equal(calibrate(method, walk, 1, [7]), rows[rows["experiment"] == 7])


def test_every_distance_is_least_near_the_references_own_values():
    walks = {"BM": (0.5, 0, 0), "mixed": (0.3, 0.8, 0.7)}
    atlas = distance_atlas(reference_data({"reference_walks": walks, "tracks": 200, "steps": 51}, 1), 15, 1)
    assert atlas.shape == (2, len(DISTANCES), 5, 10, 10)
    for distances in atlas[1]:
        w, p, b = np.unravel_index(distances.argmin(), distances.shape)
        assert (WEIGHTS[w], LEVELS[p], LEVELS[b]) == pytest.approx(walks["mixed"], abs=0.11)
    shares = threshold_shares(atlas, list(walks)).groupby(["walk", "distance"])["share"]
    assert shares.is_monotonic_increasing.all() and shares.min().min() >= 1 / 500
