"""The public functions, called as version 0.1's manual shows and as people write."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, stats

import cellabc
from cellabc.colony.geometry import Barrier, Scale
from cellabc.inference.checkpoint import Checkpoint

PRIOR = {"mean": stats.norm(0, 2)}


def simulate(theta, rng):
    return rng.normal(theta, 0.5)


@pytest.fixture(scope="module")
def tracks():
    """Synthetic: every step heads along x, with an error whose mean cosine is 0.6."""
    angles = np.random.default_rng(1).normal(0, np.sqrt(-2 * np.log(0.6)), (20, 15))
    places = (3 * np.exp(1j * angles)).cumsum(axis=1).ravel() - 500 + 84j
    track, frame = np.indices(angles.shape).reshape(2, -1)
    return pd.DataFrame({"track": track, "frame": frame, "x": places.real, "y": places.imag})


def test_the_manuals_colonies_and_images():
    occupied = cellabc.simulate_colony(20_000, 24, p_move=0.1, adhesion=0.2, p_divide=0.0012, seed=1)
    assert occupied.shape == (867, 867) and occupied.dtype == bool and occupied.sum() > 20_000
    image = 200.0 * (np.hypot(*np.mgrid[-250:250, -250:250]) < 200)
    colony = cellabc.measure_colony(image, pixel_size_um=6.5)
    assert colony.radius_um == pytest.approx(1300, rel=0.01) and colony.mask.shape == image.shape
    image = np.zeros((120, 120))
    image[15::30, 15::30] = 1000
    assert cellabc.find_nuclei(ndimage.gaussian_filter(image, 3)).shape == (16, 2)


@pytest.mark.parametrize("method", ["moments", "exact", "abc"])
def test_the_manuals_tracks(tmp_path, tracks, method):
    tracks.to_csv(tmp_path / "tracks.csv", index=False)
    tracks = cellabc.read_tracks(tmp_path / "tracks.csv")
    posterior = cellabc.fit_walk(tracks, target=(82.7, 84.1), min_step=1.0, method=method, seed=1)
    bias = posterior.describe().set_index("parameter").loc["bias"]
    assert abs(bias["mean"] - 0.6) < 3 * bias["sd"] < 0.3


def test_the_manuals_abc(tmp_path):
    posterior = cellabc.asmc(simulate, {"mean": stats.norm(0, 2)}, observed=[1.5], budget=10_000, seed=1)
    assert posterior.describe()["mean"][0] == pytest.approx(1.5 * 4 / 4.25, abs=0.06)
    assert len(posterior.resample(7, np.random.default_rng(1))) == 7
    again = cellabc.asmc(simulate, PRIOR, [1.5], checkpoint=Checkpoint(tmp_path, "stamp"))
    assert again.samples.equals(posterior.samples)


@pytest.fixture(params=["asmc", "simulate_colony", "exact", "abc"])
def draw(request, tracks):
    """Each function's random result, from counts written as floats and lists in place of tuples."""
    barrier = Barrier(Scale(), 900, 200, 90, 90, [0, 90])
    small = {"budget": 1e3, "particles": 1e2}
    along_x = cellabc.Wound("direction", [1, 0])
    return {
        "asmc": lambda seed: (
            cellabc.asmc(simulate, PRIOR, (1.5,), seed=seed, batch_size=1e2, **small).samples
        ),
        "simulate_colony": lambda seed: cellabc.simulate_colony(1e2, 1, 0.5, 0, 0, seed, barrier),
        "exact": lambda seed: cellabc.fit_walk([tracks], [82.7, 84.1], 1, "exact", seed).samples,
        "abc": lambda seed: cellabc.fit_walk(tracks, along_x, 1, "abc", seed, bins=13.0, **small).samples,
    }[request.param]


def test_a_seed_may_be_a_generator_or_none(draw):
    first, same = (draw(np.random.default_rng(5)) for _ in range(2))
    assert np.array_equal(first, same) and not np.array_equal(first, draw(None))


def test_a_prior_of_ones_own_may_hold_lists():
    prior = SimpleNamespace(
        names=["mean"],
        bounds=[[0, 3]],
        sample=lambda count, rng: rng.uniform(0, 3, (count, 1)),
        log_density=lambda theta: stats.uniform(0, 3).logpdf(theta[:, 0]),
    )
    posterior = cellabc.asmc(simulate, prior, [1.5], 5e3)
    assert posterior.moments(("mean",))[0] == pytest.approx([1.5], abs=0.1)
    assert len(posterior.resample(1e2, None)) == 100


@pytest.mark.parametrize("names", [["weight"], ["sample_weight", "weight"]])
def test_a_parameter_named_weight_survives_saving(tmp_path, names):
    posterior = cellabc.asmc(simulate, dict.fromkeys(names, stats.norm()), [1] * len(names), 1000)
    posterior.save(tmp_path / "a.tsv")
    loaded = cellabc.Posterior.load(tmp_path / "a.tsv")
    pd.testing.assert_frame_equal(loaded.samples, posterior.samples)
    assert loaded.weights == pytest.approx(posterior.weights) and loaded.info == posterior.info


def test_a_posterior_saved_by_version_0_1_loads(tmp_path):
    (tmp_path / "a.tsv").write_text("D\tweight\n100\t0.25\n200\t0.75\n")
    (tmp_path / "a.json").write_text('{"simulations": 9, "method": "asmc"}')
    loaded = cellabc.Posterior.load(tmp_path / "a.tsv")
    assert (loaded.moments()[0], loaded.simulations, loaded.info) == ([175], 9, {"method": "asmc"})
