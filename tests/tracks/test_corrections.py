"""Position error, shared directions, flows and track length, against the walks' known true values."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from cellabc import fit_walk, read_tracks
from cellabc.tracks.deconvolution import Deconvolution
from cellabc.tracks.film import Film
from cellabc.tracks.groups import Group
from cellabc.tracks.jitter import get_reference_step, shared_min_step
from cellabc.tracks.summary import Summary
from cellabc.tracks.windows import Window
from cellabc.tracks.wound import X_AXIS, Wound

WOUND = Wound("point", (0, 0))
TURN_COSINE = 0.6


def draw_normal(rng, shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def draw_steps(rng, shape=(40, 30)):
    """Draw steps of mean length 1 whose turns have the mean cosine `TURN_COSINE`."""
    turns = rng.normal(0, np.sqrt(-2 * np.log(TURN_COSINE)), shape)
    headings = rng.uniform(0, 2 * np.pi, (shape[0], 1)) + turns.cumsum(axis=1)
    return rng.gamma(4, 0.25, shape) * np.exp(1j * headings)


def build_tracks(steps, rng, error_sd=0.0, flow=lambda position, frame: 0):
    path = [rng.uniform(60, 150, len(steps)) * np.exp(2j * np.pi * rng.random(len(steps)))]
    for frame, step in enumerate(steps.T):
        path.append(path[-1] + step + flow(path[-1], frame))
    points = np.transpose(path).ravel()
    points = points + error_sd * draw_normal(rng, len(points))
    track, frame = np.divmod(np.arange(len(points)), len(path))
    return pd.DataFrame({"track": track, "frame": frame, "x": points.real, "y": points.imag})


def measure_animals(tables, wound=None, remove_drift=True):
    """Return the estimates of the track `tables`, each an animal, with the default minimum step."""
    movies = [Film.of(tracks, wound, remove_drift) for tracks in tables]
    jitters = [movie.jitter for movie in movies]
    steps = shared_min_step(jitters), (Window(),), get_reference_step(jitters)
    estimates = []
    for movie in movies:
        summary = Summary(Group("cells", "", True, bool(wound), False, 1, *steps), 30)
        summary.add_estimates(movie, lags=())
        estimates.append(summary.animals())
    return pd.concat(estimates).set_index("parameter")


def test_deconvolution_recovers_the_mean_length_and_the_attenuation():
    rng = np.random.default_rng(1)
    true = rng.gamma(4, 0.25, 50_000)
    observed = true + np.sqrt(2) * 0.25 * draw_normal(rng, len(true))
    lengths = np.abs(observed)
    deconvolution = Deconvolution(lengths, np.array([0.25**2, 0]))
    assert deconvolution.get_mean_length(lengths) == pytest.approx([true.mean(), lengths.mean()], abs=0.01)
    expected = [np.cos(np.angle(observed)).mean(), 1]
    # Early stopping leaves the distribution slightly too wide, which exceeds the Monte Carlo error here.
    assert deconvolution.get_attenuation(lengths).mean(axis=1) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("error_sd", [0, 0.15, 0.35])
def test_estimates_and_standard_errors_hold_under_position_error(error_sd):
    rng, movie_count = np.random.default_rng(2), 40
    table = measure_animals([build_tracks(draw_steps(rng), rng, error_sd) for _ in range(movie_count)])
    lags = np.arange(1, 5)
    msd = 5 * 1.25 + 2 * ((5 - lags) * TURN_COSINE**lags).sum()
    for name, expected in {"persistence": TURN_COSINE, "speed": 1, "msd": msd}.items():
        means, errors = table.loc[name, "mean"], table.loc[name, "se"]
        assert means.mean() == pytest.approx(expected, abs=0.01 + 3 * means.sem())
        # The sd of 40 values has a relative error of 11%.
        assert np.sqrt((errors**2).mean()) == pytest.approx(means.std(), rel=0.35)


def test_fit_walk_gives_the_workflows_corrected_values():
    rng = np.random.default_rng(3)
    tables = [build_tracks(speed * draw_steps(rng), rng, 0.15) for speed in (1, 0.5)]
    info, expected = fit_walk(tables, WOUND).info, measure_animals(tables, WOUND)
    assert info["position_error"] == pytest.approx([0.15, 0.15], abs=0.05)
    for name, animals in info["animals"].items():
        for column in ("mean", "se"):
            values = [animal[column] for animal in animals.values()]
            assert values == pytest.approx(expected.loc[name, column].tolist())


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.floats(0.05, 20), st.floats(0, 6.28), st.floats(0, 0.4))
def test_position_error_follows_scale_and_ignores_rotation(scale, angle, error_sd):
    rng = np.random.default_rng(4)
    tracks = build_tracks(draw_steps(rng), rng, error_sd)
    moved = (tracks["x"] + 1j * tracks["y"]).to_numpy() * scale * np.exp(1j * angle)
    expected = scale * Film.of(tracks, WOUND).position_error.sd
    assert Film.of(tracks.assign(x=moved.real, y=moved.imag), WOUND).position_error.sd == pytest.approx(
        expected
    )


def test_the_minimum_step_selects_alike_in_slow_and_fast_cells():
    rng = np.random.default_rng(5)
    steps = draw_normal(rng, (100, 40))
    for frame in range(1, steps.shape[1]):
        steps[:, frame] += 0.6 * steps[:, frame - 1]
    tracks = build_tracks(steps, rng)
    fast, slow = (
        measure_animals([tracks, tracks.assign(x=tracks["x"] / 2, y=tracks["y"] / 2)])
        .loc["persistence"]
        .itertuples()
    )
    assert fast.steps == slow.steps < 0.9 * steps.size and slow.mean == pytest.approx(fast.mean)


def test_cells_that_mostly_reverse_are_not_read_as_position_error():
    rng = np.random.default_rng(6)
    row = measure_animals([build_tracks(draw_steps(rng) * (-1) ** np.arange(30), rng)]).loc["persistence"]
    assert row["mean"] == pytest.approx(-TURN_COSINE, abs=3 * row["se"]) and row["se"] < 0.03


def test_slow_cells_have_half_the_speed_and_the_same_turning(shared_data):
    directory = shared_data.parent / "faults/projects/slow_cells/data"
    points = pd.concat(pd.read_csv(directory / f"{name}.csv") for name in ("control", "slow"))
    table = measure_animals([tracks for _, tracks in points.groupby("animal")], WOUND)
    for name, ratio in {"persistence": 1, "bias": 1, "speed": 0.5}.items():
        control, slow = table.loc[name, "mean"].to_numpy().reshape(2, 5)
        assert stats.ttest_ind(ratio * control, slow).pvalue > 0.05


def test_a_shared_direction_does_not_lower_persistence(shared_data):
    tables = [read_tracks(shared_data / f"leukocytes/{name}.csv") for name in ("Neutrophils", "TCells")]
    neutrophils, t_cells = (measure_animals([tracks]).loc["persistence"] for tracks in tables)
    assert abs(neutrophils["mean"] - t_cells["mean"]) < 2 * np.hypot(neutrophils["se"], t_cells["se"])


def test_straightness_does_not_depend_on_track_length():
    rng = np.random.default_rng(7)
    long, short = (build_tracks(draw_steps(rng, shape), rng) for shape in ((200, 60), (800, 15)))
    rows = measure_animals([long, short]).loc["straightness"]
    steps = draw_steps(rng, (100_000, 5))
    expected = np.mean(np.abs(steps.sum(axis=1)) / np.abs(steps).sum(axis=1))
    assert (np.abs(rows["mean"] - expected) < 3 * rows["se"]).all() and rows["se"].max() < 0.005


def test_resting_cells_give_a_drift_that_varies_in_space_and_time():
    rng = np.random.default_rng(8)
    steps = draw_steps(rng, (100, 30)) * (np.arange(100) >= 30)[:, None]

    def get_flow(position, frame):
        return (-0.003 + 0.002j) * position + 0.001 * position.conj() + 0.15 * np.sin(frame / 3)

    movie = Film.of(build_tracks(steps, rng, 0.05, get_flow), WOUND)
    assert movie.is_resting.tolist() == (steps == 0).ravel().tolist()
    # A frame's mean over 30 resting steps errs by 0.05 × 2 / √30 = 0.018.
    errors = movie.steps.drift - get_flow(movie.seen.start, movie.seen.frame)
    assert np.sqrt(np.mean(np.abs(errors) ** 2)) < 0.03


def test_random_linear_flows_rarely_attract():
    rng, tables = np.random.default_rng(9), []
    for dilation, shear in 0.0015 * draw_normal(rng, (80, 2)):
        tables.append(
            build_tracks(draw_steps(rng), rng, 0, lambda z, _, a=dilation, b=shear: a * z + b * z.conj())
        )
    bias = measure_animals(tables, WOUND).loc["bias"]
    # Errors by track alone are about 0.02, and would make most of these significant.
    assert bias["mean"].std() > 0.04
    is_significant = 2 * stats.t.sf(np.abs(bias["mean"] / bias["se"]), bias["df"]) < 0.05
    assert is_significant.sum() <= stats.binom.ppf(0.99, len(bias), 0.05)


def test_a_contraction_is_flagged_and_an_even_pull_is_not():
    rng = np.random.default_rng(10)
    flows = (lambda z, _: -0.003 * z, lambda z, _: -0.3 * z / np.abs(z))
    tables = [build_tracks(draw_steps(rng, (400, 30)), rng, 0, flow) for flow in flows]
    bias = measure_animals(tables, WOUND).loc["bias"]
    assert bias["drift_remains"].tolist() == [True, False] and (bias["mean"] > 5 * bias["se"]).all()


def test_drift_shift_leads_to_the_estimates_without_drift():
    rng = np.random.default_rng(11)
    steps = draw_steps(rng, (100, 30))
    steps -= steps.mean()
    still, drifting = (build_tracks(steps + drift, rng) for drift in (0, 0.6))
    expected, table = measure_animals([still], X_AXIS), measure_animals([drifting], X_AXIS)
    assert (expected["drift_shift"] == 0).all() and table["drift_remains"].all()
    for name in ("speed", "bias", "persistence"):
        row = table.loc[name]
        assert row["mean"] + row["drift_shift"] == pytest.approx(expected.loc[name, "mean"], abs=0.01)
    assert table.loc["speed", "drift_shift"] < -0.05 and table.loc["bias", "drift_shift"] < -0.1
    assert (measure_animals([drifting], WOUND)["drift_shift"] == 0).all()
    assert measure_animals([drifting], WOUND, remove_drift=False).loc["speed", "drift_shift"] < -0.05


@pytest.mark.parametrize("kind", ["error only", "whole pixels", "straight", "one track"])
def test_degenerate_movies_give_finite_estimates(kind):
    rng = np.random.default_rng(12)
    tracks = {
        "error only": build_tracks(np.zeros((40, 30)), rng, 0.3),
        "whole pixels": build_tracks(2 * draw_steps(rng), rng).round(),
        "straight": build_tracks(np.full((40, 30), 1 + 1j), rng),
        "one track": build_tracks(draw_steps(rng, (1, 400)), rng, 0.2),
    }[kind]
    table = measure_animals([tracks])
    assert np.isfinite(table.loc[["persistence", "speed", "msd"], "mean"]).all()
    assert table.loc["speed", "mean"] > 0 and abs(table.loc["persistence", "mean"]) < 1.001
