import numpy as np
import pandas as pd
import pytest
import trackpy

from cellabc.tracks.estimates import directions
from cellabc.tracks.film import Film
from cellabc.tracks.groups import Group
from cellabc.tracks.summary import Summary
from cellabc.tracks.windows import Window
from cellabc.tracks.wound import X_AXIS
from cellabc.validation.synthetic_tracks import walk_tracks


def summarised(tracks, wound=None, min_step=0):
    summary = Summary(Group("cells", "", True, bool(wound), False, 1, min_step, (Window(),)), fewest=1)
    summary.add_estimates(Film.of(tracks, wound))
    return summary


def test_one_track_by_hand():
    points = [(0, 0, 0), (3, 4, 0), (3, 4, 0), (3, 4, 12), (3, 4, 7), (6, 4, 3)]
    tracks = pd.DataFrame(points, columns=[*"xyz"]).assign(track="a", frame=range(6))
    row = summarised(tracks, X_AXIS).cells().iloc[0]
    expected = {
        "speed": 27 / 5,
        "straightness": 61**0.5 / 27,
        "forward_index": 6 / 27,
        "sideways_index": 4 / 27,
    }
    expected |= {"rest_share": 1 / 5, "u_turn_share": 1 / 2, "msd": 61}
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_a_persistent_walk_has_its_closed_forms():
    p, mean_length = 0.7, (2 / np.pi) ** 0.5
    summary = summarised(walk_tracks((0, p, 0), np.zeros(400), 60, X_AXIS, np.random.default_rng(1), 1))
    for row in summary.curves().itertuples():
        lag, earlier = row.lag_steps, np.arange(1, row.lag_steps)
        # Kareiva and Shigesada (1983).
        msd = lag + 2 * mean_length**2 * ((lag - earlier) * p**earlier).sum()
        assert row.mean == pytest.approx(msd if row.parameter == "msd" else p**lag, abs=3.5 * row.se)
    animals = summary.animals().set_index("parameter")
    for name, value in {"speed": mean_length, "persistence": p, "x_index": 0}.items():
        assert animals.loc[name, "mean"] == pytest.approx(value, abs=3.5 * animals.loc[name, "se"])
    assert "bias" not in animals.index


@pytest.mark.parametrize("axes", ["xy", "xyz"])
@pytest.mark.filterwarnings("ignore:::trackpy.motion")
def test_each_tracks_msd_is_trackpys_with_gaps_and_in_depth(axes):
    rng = np.random.default_rng(2)
    tracks = walk_tracks((0.3, 0.6, 0.5), np.zeros(8), 70, X_AXIS, rng, 3)
    tracks = tracks.assign(z=rng.normal(size=len(tracks)).cumsum())[["track", "frame", *axes]]
    tracks = tracks[rng.random(len(tracks)) > 0.1]
    theirs = trackpy.imsd(tracks.rename(columns={"track": "particle"}), 1, 1, 50, pos_columns=[*axes])
    assert summarised(tracks).cells()["msd"].tolist() == pytest.approx(theirs.loc[5].tolist())
    curves = summarised(tracks[tracks["track"] == 0]).curves().query("parameter == 'msd'")
    assert curves["mean"].tolist() == pytest.approx(theirs.loc[curves["lag_steps"], 0].tolist())


def test_a_common_direction_is_found_only_where_there_is_one():
    rng = np.random.default_rng(3)
    led, lost = (walk_tracks((0.4, 0.7, b), np.zeros(60), 30, X_AXIS, rng, 5) for b in (0.5, 0))
    (found,) = directions(summarised(led.rename(columns={"x": "y", "y": "x"})).cells())
    assert found["direction_deg"] == pytest.approx(90, abs=15) and found["p_value"] < 1e-6
    assert next(directions(summarised(lost).cells()))["p_value"] > 0.05
