import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from cellabc.errors import InputError
from cellabc.imaging.micrograph import Micrograph
from cellabc.imaging.nuclei import find_nuclei, label_centres
from cellabc.imaging.regions import region_summaries
from cellabc.inputs.geometry import Barrier
from cellabc.inputs.images import read_image
from cellabc.validation.render import TRANSECT_PIXEL_UM, render_transect

BARRIER = Barrier()


def spots(centres, diameter, shape):
    image = np.zeros(shape)
    rows, columns = np.indices(shape)
    for row, column in centres:
        image += np.clip(diameter / 2 + 0.5 - np.hypot(rows - row, columns - column), 0, 1)
    return image


@given(st.floats(4, 50), st.integers(1, 16), st.booleans(), st.booleans(), st.integers(0, 99))
def test_nuclei_of_any_size_are_found_once_and_in_place(diameter, count, dark, told, seed):
    rng = np.random.default_rng(seed)
    centres = diameter * (1.5 + 2 * rng.permutation(np.argwhere(np.ones((4, 4))))[:count])
    centres += rng.uniform(-0.2, 0.2, centres.shape) * diameter
    image = rng.normal(spots(centres, diameter, (int(9 * diameter), int(10 * diameter))), 0.05)
    found = find_nuclei(-image if dark else image, diameter if told else None)
    assert len(found) == count
    assert KDTree(found).query(centres)[0].max() < 0.15 * diameter


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("count", [1, 5, 60])
def test_few_nuclei_in_a_large_unevenly_lit_field(count, sign):
    rng = np.random.default_rng(1)
    centres = 50 + 100 * rng.permutation(np.argwhere(np.ones((10, 15))))[:count]
    lamp = 1 - 0.2 * (np.mgrid[-1:1:1000j, -1:1:1600j] ** 2).sum(axis=0)
    image = rng.normal(lamp * (150 + sign * 60 * spots(centres, 12, lamp.shape)), 3)
    image.flat[rng.integers(0, image.size, 20)] = 255
    found = find_nuclei(image)
    assert len(found) == count
    assert KDTree(found).query(centres)[0].max() < 1


@pytest.mark.parametrize(
    ("density", "pixel_um", "offset_um"),
    [
        *[(density, TRANSECT_PIXEL_UM, (0, 0)) for density in (0.03, 0.2, 0.7, 0.95, 1)],
        (0.3, TRANSECT_PIXEL_UM, (205, -77)),
        (0.3, 1, (0, 0)),
    ],
)
def test_rendered_transects_keep_their_summaries(density, pixel_um, offset_um):
    rng = np.random.default_rng(1)
    occupied = rng.random(BARRIER.shape) < density
    image = render_transect(occupied, BARRIER, pixel_um, offset_um, rng)
    found = Micrograph("a.tif", image, image, False, pixel_um).transect(BARRIER, offset_um)
    counts, shares = region_summaries(occupied, BARRIER.regions)
    np.testing.assert_allclose(found["counts"], counts, rtol=0.01)
    np.testing.assert_allclose(found["isolated"], shares, atol=0.01)


def test_an_empty_image_has_no_nuclei():
    assert find_nuclei(np.random.default_rng(1).poisson(50, (300, 300))).shape == (0, 2)


def test_a_diameter_must_make_sense():
    with pytest.raises(InputError, match="diameter"):
        find_nuclei(np.eye(50), -3)


def test_labels_give_centroids_for_touching_repeated_and_broken_objects():
    labels = np.zeros((30, 40), int)
    labels[2:7, 2:7], labels[2:7, 7:12], labels[20:25, 30:35] = 1, 900, 1
    labels[15, 15], labels[28, 2] = 900, 7
    assert label_centres(labels).tolist() == [[4, 4], [4, 9], [22, 32], [28, 2]]


def test_real_nuclei_score_an_f1_of_at_least_090(shared_data):
    found = total = 0
    for path in sorted(shared_data.glob("nuclei/images/*.png")):
        labels = read_image(next(shared_data.glob(f"nuclei/labels/{path.stem}.*"))).labels()
        points = np.rint(find_nuclei(read_image(path).plane())).astype(int)
        found += len(set(labels[tuple(points.T)]) - {0})
        total += len(points) + len(np.unique(labels)) - 1
    assert 2 * found / total >= 0.90
