import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from cellabc import Wound, fit_walk, read_tracks
from cellabc.inputs.config import Analyses, Walk
from cellabc.report.contrasts import tabulate_contrasts
from cellabc.statistics.estimates import combine_estimates
from cellabc.study.endpoints import decide_experiment
from cellabc.study.project import load_project
from cellabc.tracks.contrasts import collect_animals, compare_tracks
from cellabc.tracks.drift import Source
from cellabc.tracks.film import Film
from cellabc.tracks.groups import plan_groups
from cellabc.tracks.moments import solve, track_sums
from cellabc.tracks.summary import Summary
from cellabc.tracks.wound import X_AXIS
from cellabc.validation.synthetic_animals import (
    KINDS,
    WOUND,
    Cells,
    summarised,
    synthetic_animal,
    true_values,
)
from cellabc.validation.synthetic_tracks import reference_pairs, walk_tracks


def fitted(*arguments, **options):
    return fit_walk(*arguments, **options).describe().set_index("parameter")


def tabulate_tracks(tables, is_registered=False):
    contrasts = compare_tracks(list(tables), collect_animals(tables, is_registered), None)
    return tabulate_contrasts(decide_experiment(contrasts, Analyses()), 0.95).table.set_index("parameter")


def is_near(row, value, sds=3):
    return abs(row["mean"] - value) < sds * row["sd"]


def test_the_moments_are_least_squares_with_errors_clustered_by_track():
    pairs = reference_pairs((0.5, 0.7, 0.3), 200, 20, np.random.default_rng(1))
    angles = np.column_stack([np.zeros(len(pairs)), pairs.first, pairs.second])
    stacked = np.vstack([np.cos(angles), np.sin(angles)])
    theirs = sm.OLS(stacked[:, 2], stacked[:, :2]).fit("pinv", "cluster", {"groups": np.tile(pairs.cell, 2)})
    means, errors, _ = np.transpose(list(solve(track_sums(pairs, False))[0].values()))
    assert means == pytest.approx(theirs.params) and errors == pytest.approx(theirs.bse, rel=0.02)
    assert (np.abs(means - [0.15, 0.35]) < 3 * errors).all()


def test_gradual_steering_is_found_and_repulsion_has_a_sign():
    rng = np.random.default_rng(2)
    animal = synthetic_animal(KINDS["gradual steering"], rng, X_AXIS)
    towards, away = (fitted(animal.tracks, Wound("direction", (sign, 0))).loc["bias"] for sign in (1, -1))
    assert is_near(towards, true_values(animal)["bias"], 1) and towards["q05"] > 0
    assert away["mean"] == pytest.approx(-towards["mean"])


@pytest.mark.parametrize(
    ("resting", "wound", "source"),
    [
        (0.4, X_AXIS, Source.RESTING_CELLS),
        (0, Wound("point", (120, 0)), Source.GEOMETRY),
        (0, X_AXIS, Source.NOTHING),
    ],
)
def test_drift_is_no_attraction_where_anything_tells_them_apart(resting, wound, source):
    rng = np.random.default_rng(3)
    still = [synthetic_animal(Cells(pull=1e-9, resting=resting), rng).tracks for _ in range(5)]
    tracks = pd.concat(each.assign(track=each["track"] + 100 * number) for number, each in enumerate(still))
    tracks["x"] += tracks["frame"]
    drift = Film.of(tracks, wound).drift
    assert drift.source == source and drift.step == pytest.approx(1, abs=0.01 if resting else 0.3)
    assert is_near(fitted(tracks, wound).loc["bias"], 0) == (source != Source.NOTHING)
    assert not is_near(fitted(tracks, wound, remove_drift=False).loc["bias"], 0)


def test_slow_cells_that_head_for_the_wound_are_not_taken_for_drift():
    rng = np.random.default_rng(4)
    fast, slow = (walk_tracks((0.5, 0.5, 0.6), np.zeros(30), 30, X_AXIS, rng, step) for step in (5, 0.5))
    assert (
        Film.of(pd.concat([fast, slow.assign(track=slow["track"] + 30)]), X_AXIS).drift.source
        == Source.NOTHING
    )


def test_the_edge_of_the_field_draws_no_cell_inwards():
    rng = np.random.default_rng(5)
    tracks = walk_tracks((0, 0, 0), rng.uniform(-70, 70, (4000, 2)) @ [1, 1j], 20, WOUND, rng, 5)
    seen = tracks[tracks[["x", "y"]].abs().max(axis=1) < 50]
    assert is_near(fitted(seen, (0, 0), 0).loc["bias"], 0)
    as_seen = solve(track_sums(Film.of(seen, WOUND).pairs_as_seen(0)[0], True))[0]["bias"]
    assert as_seen.mean > 5 * as_seen.sd


def test_the_minimum_step_follows_the_jitter():
    rng = np.random.default_rng(6)
    films = [synthetic_animal(KINDS["resting cells"], rng).tracks for _ in range(3)]
    steps = [
        fit_walk([film.assign(x=film["x"] * scale, y=film["y"] * scale) for film in films]).info["min_step"]
        for scale in (1, 0.1)
    ]
    # A resting cell's steps are under 0.75 µm but for one in 500.
    assert 0.75 < steps[0] <= 2 and steps[1] == pytest.approx(steps[0] / 10)


def test_groups_cover_the_truth_and_a_halved_pull_is_seen():
    rng, cells = np.random.default_rng(7), KINDS["resting cells and drift"]
    truth = pd.DataFrame(true_values(synthetic_animal(cells, rng)) for _ in range(300)).mean()
    covered, lower = [], []
    for _ in range(30):
        kinds = {"control": cells, "halved": cells._replace(pull=0.2)}
        tables = summarised(
            {name: [synthetic_animal(kind, rng) for _ in range(4)] for name, kind in kinds.items()}
        )
        control = next(iter(collect_animals(tables).values()))
        for name, value in truth.items():
            low, high = combine_estimates(list(control[name].estimates.values())).compute_interval(0.9)
            covered.append(low < value < high)
        lower.append(tabulate_tracks(tables).loc["bias", "status"] == "lower")
    # 90 intervals at 90% have an sd of 0.03, and 30 contrasts at a power of 0.65 one of 0.09.
    assert 0.8 < np.mean(covered) < 0.99 and np.mean(lower) > 0.38


def test_one_animal_a_side_or_unlike_steps_give_no_finding():
    rng = np.random.default_rng(8)
    tables = summarised(
        {"a": [synthetic_animal(Cells(), rng)], "b": [synthetic_animal(Cells(pull=0.05), rng)]}
    )
    assert set(tabulate_tracks(tables)["status"]) == {"one_animal"}
    unlike = {group._replace(step_time=time): tables[group] for time, group in enumerate(tables, 1)}
    assert set(tabulate_tracks(unlike)["status"]) == {"unlike_steps"}


def test_drift_towards_a_straight_wound_gives_no_finding_unless_the_movies_are_declared_registered():
    rng = np.random.default_rng(9)
    animals = {
        name: [synthetic_animal(Cells(), rng, X_AXIS) for _ in range(8)] for name in ("still", "drifting")
    }
    animals["drifting"] = [
        animal._replace(tracks=animal.tracks.assign(x=animal.tracks["x"] + 2 * animal.tracks["frame"]))
        for animal in animals["drifting"]
    ]
    tables = summarised(animals, X_AXIS)
    table = tabulate_tracks(tables)
    assert not {"higher", "lower"} & set(table["status"])
    assert table.loc["bias", "verdict"].startswith(
        "Doubtful: drift or a flow of the tissue may remain in cells, drifting"
    )
    assert tabulate_tracks(tables, is_registered=True).loc["bias", "status"] == "higher"


def test_the_quality_map_marks_only_the_steps_of_used_pairs(tmp_path):
    tracks = pd.DataFrame(
        {"track": 1, "frame": [0, 1, 2, 4, 5], "x_um": [9, 12, 14, 17, 22], "y_um": [0, 1, 0, 3, 1]}
    )
    tracks.to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "sheet.csv").write_text("file,wound\na.csv,point 0 0")
    settings = {
        "tracks": str(tmp_path / "sheet.csv"),
        "data_dir": str(tmp_path),
        "results": str(tmp_path / "r"),
    }
    ((group, (source,)),) = plan_groups(load_project(settings).tracks, Walk()).items()
    summary = Summary(group, 30)
    summary.add_files([(source.file, source)], True)
    assert summary.records[0]["drawn"]["used"].tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("name", "wound", "halves"),
    [("a", (100, 105), (0.171, 0.14)), ("b", (95, 120), (0.138, 0.19)), ("c", (110, 105), (0.111, -0.02))],
)
def test_real_haemocytes_match_their_reference(shared_data, name, wound, halves):
    tracks = read_tracks(shared_data / f"haemocytes/wounded_{name}.csv")
    film = Film.of(tracks, Wound.of(wound))
    steps = film.steps.longer_than(1)
    pairs = film.pairs(steps)[0]
    for half, expected in enumerate(halves):
        bias = solve(track_sums(pairs[steps.frame[pairs.step + 1] // 60 == half], True))[0]["bias"]
        assert abs(bias.mean - expected) < bias.sd


def test_pretend_wounds_draw_no_real_haemocytes(shared_data):
    tracks, places = read_tracks(shared_data / "haemocytes/unwounded.csv"), (np.arange(4) + 0.5) / 4
    fits = [fitted(tracks, (196 * x, 234 * y)).loc["bias"] for x in places for y in places]
    assert sum(not is_near(row, 0, 2) for row in fits) <= 3
