import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from cellabc.assays.simulate import simulate_colony
from cellabc.errors import InputError
from cellabc.imaging.colony import measure_colony
from cellabc.imaging.edge import colony_radius_um
from cellabc.inputs.geometry import Barrier, Scale
from cellabc.inputs.images import read_image
from cellabc.validation.render import COLONY_PIXEL_UM, render_colony
from cellabc.validation.render_scratch import render_scratch

SCALE = Scale()


def phase_contrast(image):
    """Cells with halos, no darker on average than the dish."""
    return 120 + image - ndimage.gaussian_filter(image, 3)


def disc(shape, radius, centre=None):
    offsets = np.indices(shape).T - (centre or np.divide(shape, 2))
    return np.hypot(*offsets.T) <= radius


@pytest.fixture(scope="module")
def rendered():
    occupied = simulate_colony(20_000, 24, 0.1, 0.2, 0.0012)
    image = render_colony(occupied, SCALE, 4.5, np.random.default_rng(1))
    return image.astype(np.float32), colony_radius_um(occupied, SCALE)


@pytest.mark.parametrize(("cells", "hours"), [(20_000, 0), (20_000, 24), (30_000, 48), (70_000, 0)])
@pytest.mark.parametrize("crop", [0, 4])
def test_rendered_colonies_keep_their_radius(cells, hours, crop):
    rng, errors = np.random.default_rng(1), []
    for seed in range(6):
        occupied = simulate_colony(cells, hours, 0.12, 0.3, 0.0014, seed)
        image = render_colony(occupied, SCALE, COLONY_PIXEL_UM, rng)[crop:, crop // 2 :]
        errors.append(measure_colony(image, COLONY_PIXEL_UM).radius_um - colony_radius_um(occupied, SCALE))
    assert abs(np.mean(errors)) < 2
    assert np.std(errors) < 2.5


@pytest.mark.parametrize(
    "change",
    [
        lambda image, x, y: 255 - image,
        lambda image, x, y: phase_contrast(image),
        lambda image, x, y: image * (1 + 0.5 * x),
        lambda image, x, y: image * (1 + 0.2 * np.sin(9 * x) * np.cos(7 * y)),
        lambda image, x, y: image * (1 + 0.04 * ((3 * x // 1 + 3 * y // 1) % 2)),
        lambda image, x, y: np.random.default_rng(1).normal(image, 25),
        lambda image, x, y: ndimage.gaussian_filter(image, 2),
        lambda image, x, y: np.where(np.hypot(x, y) > 1.2, 10, image),
        lambda image, x, y: np.where(np.hypot(x - 0.85, y - 0.85) < 0.05, 40, image),
        lambda image, x, y: np.dstack([image, 0.5 * image, image]) * 1e-6,
    ],
    ids=["light", "phase", "ramp", "waves", "tiles", "noise", "blur", "corners", "clump", "faint colour"],
)
def test_the_look_of_an_image_hardly_moves_the_edge(rendered, change):
    image, radius = rendered
    x, y = np.meshgrid(*2 * [np.linspace(-1, 1, len(image))])
    colony = measure_colony(change(image, x, y), 4.5)
    # One replicate's sd.
    assert colony.radius_um == pytest.approx(radius, abs=5)
    assert colony.mask.shape == image.shape
    assert np.sqrt(colony.mask.sum() / np.pi) * 4.5 == pytest.approx(colony.radius_um, rel=0.002)


@given(st.floats(0.2, 100), st.integers(40, 90), st.booleans(), st.booleans())
def test_a_disc_keeps_its_size_and_place_at_any_pixel_size(pixel_um, radius, dark, is_mask):
    truth = disc((240, 301), radius, (110, 170))
    colony = measure_colony((truth ^ dark) * np.uint8(200), pixel_um, is_mask=is_mask)
    assert colony.radius_um / pixel_um == pytest.approx(radius, rel=0.015)
    assert (colony.mask & truth).sum() / (colony.mask | truth).sum() > 0.95


def test_a_mask_goes_through_the_simulations_edge():
    occupied = simulate_colony(20_000, 24, 0.1, 0.2, 0.0012)
    mask = np.kron(occupied[200:-200, 200:-200], np.ones((4, 4), bool))
    measured = measure_colony(mask, 4.5, scale=SCALE, is_mask=True).radius_um
    assert measured == pytest.approx(colony_radius_um(occupied, SCALE), abs=0.5)


def test_a_sparse_colony_may_graze_the_frame_but_not_be_cut(rendered):
    image, radius = rendered
    to_edge = int(len(image) / 2 - radius / 4.5)
    assert measure_colony(image[:, to_edge:], 4.5).radius_um == pytest.approx(radius, abs=5)
    with pytest.raises(InputError, match="outline lies on the frame"):
        measure_colony(image[:, to_edge + 50 :], 4.5)


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize("column", [85, 60, 40, 0])
def test_an_even_colony_that_is_cut_is_refused(column, noise):
    image = np.random.default_rng(1).normal(20 + 100 * disc((300, 300), 100, (150, column)), noise)
    with pytest.raises(InputError, match="outline lies on the frame"):
        measure_colony(image, 20)


@pytest.mark.parametrize(
    ("image", "pixel_um", "message"),
    [
        (np.zeros((50, 50)), 5, "blank"),
        (np.random.default_rng(1).normal(size=(200, 200)), 5, "blank"),
        (np.zeros((5, 50, 50)), 5, "grey or RGB"),
        (disc((99, 99), 30), 0, "positive"),
        (disc((99, 99), 30), np.nan, "positive"),
        (disc((99, 99), 30), 1e4, "Check the pixel size"),
        (disc((99, 99), 30), 1e-3, "Check the pixel size"),
    ],
)
def test_bad_colony_input(image, pixel_um, message):
    with pytest.raises(InputError, match=message):
        measure_colony(image, pixel_um, scale=SCALE)


def test_an_empty_dish_with_debris_is_no_colony():
    occupied = np.zeros(Barrier().shape, bool)
    occupied[300, 300] = True
    with pytest.raises(InputError, match="No single round colony"):
        measure_colony(render_colony(occupied, SCALE, 6.5, np.random.default_rng(1)), 6.5, scale=SCALE)


@pytest.mark.parametrize("pixel_um", [0.65, 1.0, 10, 20, 50])
def test_real_round_colony(shared_data, pixel_um):
    image = read_image(shared_data / "colony_images/round_colony_dye.tif").plane()
    area = np.count_nonzero(read_image(shared_data / "colony_images/round_colony_mask.tif").plane())
    assert measure_colony(image, pixel_um).radius_um / pixel_um == pytest.approx(
        np.sqrt(area / np.pi), rel=0.02
    )


@pytest.mark.parametrize("spacing_um", [12, 15, 18])
@pytest.mark.parametrize(("hours", "radius_um"), [(0, 1426.3), (12, 1756.4), (24, 2093.0)])
def test_real_mdck_colonies(shared_data, hours, radius_um, spacing_um):
    image = read_image(shared_data / f"barrier_mdck/density_{hours:02}h.tif").plane()
    assert measure_colony(image, 29.2, scale=Scale(spacing_um)).radius_um == pytest.approx(
        radius_um, rel=0.005
    )


@pytest.mark.parametrize("scale", [None, SCALE])
def test_a_phase_contrast_colony_among_floating_cells(scale):
    rng, inside = np.random.default_rng(1), disc((512, 640), 170)
    sheet, dish = (render_scratch(width, rng, floating_per_mm2=30).image for width in (0, 5000))
    assert measure_colony(np.where(inside, sheet, dish), 2, scale=scale).radius_um == pytest.approx(
        340, rel=0.02
    )
