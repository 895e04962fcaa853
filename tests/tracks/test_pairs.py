import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellabc.tracks.pairs import Pairs, find_steps, grid_spacing, pair_steps, wrap
from cellabc.tracks.wound import Wound
from cellabc.validation.synthetic_tracks import walk_tracks

EAST = Wound("direction", (1, 0))
SQUARE = Wound("polygon", [(0, 0), (4, 0), (4, 4), (0, 4)])


def pairs_of(rows, wound=EAST, min_step=0.5, **clock):
    return pair_steps(
        find_steps(pd.DataFrame(rows, columns=["track", "frame", "x", "y"]), min_step), wound, **clock
    )


def zigzag(frames, track=1, y=0):
    return [(track, frame, 2 * frame, y + 2 * (frame % 2)) for frame in frames]


def test_both_angles_are_measured_from_the_wound_as_the_pivot_sees_it():
    pairs, _ = pairs_of(
        [(1, 0, 0, 0), (1, 1, 2, 0), (1, 2, 4, 2)], Wound.of((2, 10)), start=1.0, interval=0.5
    )
    assert np.degrees([pairs.first[0], pairs.second[0]]) == pytest.approx([-90, -45])
    assert (pairs.distance[0], pairs.time[0]) == (10, 1.5)


@pytest.mark.parametrize(
    ("rows", "used", "reason", "count"),
    [
        (zigzag([0, 1, 2, 4, 5, 6]), 2, "steps across a gap", 1),
        (zigzag(range(7)) + zigzag([3], y=9), 2, "steps at a repeated frame or a split", 3),
        (zigzag(range(7)) + zigzag([3]), 5, "steps at a repeated frame or a split", 0),
        ([*zigzag(range(3)), (1, 3, 4, 0), (1, 4, 6, 3)], 1, "steps of no length", 1),
        ([*zigzag(range(3)), (1, 3, 4.5, 0), (1, 4, 6, 3)], 1, "steps under the minimum length", 1),
        (zigzag(range(3)) + zigzag(range(3, 6), track=2), 2, "steps", 4),
        (zigzag(range(20)) + zigzag(range(20, 40), y=300), 36, "steps that jump too far to be one cell's", 1),
        (
            [*zigzag(range(3)), (1, 3, 5.3, 1.1), (1, 4, 6.6, 2.2)],
            2,
            "pairs of identical steps (interpolated)",
            1,
        ),
        (zigzag(range(-3, 3)), 2, "pairs before wounding", 2),
    ],
)
def test_no_fault_makes_an_angle(rows, used, reason, count):
    pairs, counts = pairs_of(rows)
    assert (len(pairs), counts["pairs used"], counts[reason]) == (used, used, count)


def test_two_cells_under_one_number_are_not_linked_when_each_is_missed_in_turn():
    pairs, _ = pairs_of(zigzag([0, 1, 2, 3, 5, 6, 7]) + zigzag([0, 1, 4, 5, 6], y=5))
    assert len(pairs) == 0


@pytest.mark.parametrize("rows", [[], [(1, 0, 0, 0)], [(1, 0, 0, 0), (1, 1, 0, 0)]])
def test_too_little_gives_no_pairs(rows):
    assert len(pairs_of(rows, SQUARE)[0]) == 0


def test_pooled_files_share_neither_cells_nor_runs():
    one, other = pairs_of(zigzag(range(4)))[0], pairs_of(zigzag(range(6)))[0][2:]
    pooled = Pairs.join([one, other])
    assert pooled.cell.tolist() == [0, 0, 1, 1]
    assert pooled.starts_run.tolist() == [True, False, True, False]


def test_a_polygon_is_met_at_its_nearest_point_and_has_no_direction_inside():
    bearing, distance = SQUARE.seen_from(np.array([2 - 3j, 7 + 8j, 1 + 1j, 4 + 2j]))
    assert distance == pytest.approx([3, 5, 0, 0])
    assert bearing == pytest.approx([np.pi / 2, np.angle(-3 - 4j), np.nan, np.nan], nan_ok=True)


@given(st.integers(0, 999), st.integers(3, 9))
def test_polygons_agree_with_matplotlib_and_with_a_search_along_their_edges(seed, corners):
    from matplotlib.path import Path

    rng = np.random.default_rng(seed)
    outline = rng.uniform(1, 5, corners) * np.exp(1j * np.sort(rng.uniform(0, 2 * np.pi, corners)))
    vertices, places = np.column_stack([outline.real, outline.imag]), rng.uniform(-6, 6, (50, 2))
    along = np.linspace(outline, np.roll(outline, 1), 3000).ravel()
    nearest = np.abs(along - (places @ [1, 1j])[:, None]).min(axis=1)
    _, distance = Wound("polygon", vertices).seen_from(places @ [1, 1j])
    assert distance == pytest.approx(np.where(Path(vertices).contains_points(places), 0, nearest), abs=0.003)


@given(
    st.floats(0, 6.28),
    st.booleans(),
    st.booleans(),
    st.sampled_from([Wound.of((30.3, 5.1)), Wound.of([(40.2, -9), (42, 30.7)]), SQUARE.scaled(3.3), EAST]),
)
def test_pairs_do_not_depend_on_the_frame_of_reference_or_the_order_of_rows(angle, mirror, pixels, wound):
    rng = np.random.default_rng(1)
    tracks = walk_tracks((0.4, 0.8, 0.6), rng.uniform(-20, 20, 12) + 0j, 30, wound, rng, 3).round(
        0 if pixels else 9
    )

    def moved(x, y, shift):
        turned = (x + 1j * (-y if mirror else y)) * np.exp(1j * angle) + shift
        return np.column_stack([np.real(turned), np.imag(turned)])

    other = tracks.copy()
    other[["x", "y"]] = moved(tracks["x"], tracks["y"], 100 - 7j)
    other_wound = Wound(wound.kind, moved(*np.transpose(wound.vertices), 0 if wound is EAST else 100 - 7j))
    before = pair_steps(find_steps(tracks, 1.0), wound)[0]
    after = pair_steps(find_steps(other.sample(frac=1, random_state=1), 1.0), other_wound)[0]
    assert np.abs(after.second) == pytest.approx(np.abs(before.second), abs=1e-7)
    assert np.abs(wrap(after.second - after.first)) == pytest.approx(
        np.abs(wrap(before.second - before.first)), abs=1e-7
    )


@pytest.mark.parametrize("speed", [1, 4, 10])
def test_whole_pixels_are_recognised_at_any_scale(speed):
    steps = np.random.default_rng(1).normal(0, speed, (300, 2))
    assert grid_spacing(0.37 * np.hypot(*steps.round().T)) == pytest.approx(0.37)
    assert grid_spacing(np.hypot(*steps.T)) == 0
