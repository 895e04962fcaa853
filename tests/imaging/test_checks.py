from collections import defaultdict

import numpy as np
import pytest
import tifffile
from PIL import Image

from cellabc.imaging.checks import look_at
from cellabc.imaging.measured import Shot
from cellabc.imaging.micrograph import Micrograph
from cellabc.imaging.overlay import ORANGE, Overlay
from cellabc.imaging.sources import edge_source, files_of, nuclei_source
from cellabc.inputs.geometry import Barrier

CONFIG = {
    "lattice": {},
    "barrier": {"region_left_edges_um": [-702, 0, 1404]},
}
DISC = (np.hypot(*np.mgrid[-150:150, -150:150]) < 100).astype(np.uint8) * 200


def nuclei_every(pixels):
    labels = np.zeros((300, 900), np.uint16)
    spots = labels[pixels // 2 :: pixels, pixels // 2 :: pixels]
    spots[:] = 1 + np.arange(spots.size).reshape(spots.shape)
    return labels


def image_problems(row, config):
    sources = filter(files_of, (edge_source(row), nuclei_source(row)))
    return [
        text for source in sources for text in look_at(Shot(0, source, ""), row["assay"], config).problems
    ]


@pytest.fixture
def row(tmp_path):
    def make(**fields):
        for column, value in fields.items():
            if isinstance(value, np.ndarray):
                fields[column] = str(tmp_path / f"{column}.tif")
                tifffile.imwrite(fields[column], value)
        return defaultdict(lambda: None, {"assay": "barrier"} | fields)

    return make


@pytest.mark.parametrize(
    "fields",
    [
        {"image": DISC, "pixel_size_um": 20},
        {"mask": DISC, "pixel_size_um": 60},
        {"nuclei_labels": nuclei_every(18), "pixel_size_um": 2},
        {"assay": "scratch", "nuclei_labels": nuclei_every(18), "nuclei_pixel_size_um": 2},
    ],
)
def test_usable_rows_pass(row, fields):
    assert image_problems(row(**fields), CONFIG) == []


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"image": "absent.tif"}, "absent.tif does not exist"),
        ({"image": DISC}, "image.tif records no pixel size. Give it in the column pixel_size_um"),
        ({"image": 0 * DISC, "pixel_size_um": 20}, "image.tif: The image is blank"),
        ({"mask": 0 * DISC, "pixel_size_um": 20}, "mask.tif: The image is blank"),
        ({"image": DISC[:, 100:], "pixel_size_um": 20}, "outline lies on the frame"),
        ({"image": DISC, "pixel_size_um": 2}, "but the barrier's is 3,186 µm"),
        ({"image": np.hstack([DISC, DISC]), "pixel_size_um": 20}, "several colonies"),
        ({"image": DISC, "pixel_size_um": 60}, "too coarse"),
        ({"image": np.kron(DISC, np.ones((4, 4), "u1")), "pixel_size_um": 19}, "as wide as the well"),
        ({"image": DISC, "mask": DISC[1:], "pixel_size_um": 20}, "mask.tif has 300 × 299 pixels but"),
        ({"image": DISC, "pixel_size_um": 20, "nuclei_image": DISC}, "column nuclei_pixel_size_um"),
        ({"nuclei_image": DISC, "nuclei_labels": DISC[1:], "pixel_size_um": 2}, "at the same size"),
        ({"nuclei_labels": 0 * nuclei_every(9), "pixel_size_um": 2}, "shows no nuclei"),
        (
            {"nuclei_labels": nuclei_every(6), "pixel_size_um": 2},
            "1,092 sites. Check the number, or set 'lattice.spacing_um' to 11.5 or less",
        ),
        ({"nuclei_labels": nuclei_every(18), "pixel_size_um": 1}, "no whole counting region"),
    ],
)
def test_each_fault_has_its_message(row, fields, message):
    (problem,) = image_problems(row(**fields), CONFIG)
    assert message in problem


def test_both_images_of_a_row_are_reported(row):
    assert len(image_problems(row(image=DISC, nuclei_image="absent.tif"), CONFIG)) == 2


def test_a_mask_replaces_the_image(row):
    micrograph = Micrograph.load(edge_source(row(image=0 * DISC, mask=DISC, pixel_size_um=20)))
    assert micrograph.colony(Barrier()).radius_um == pytest.approx(2000, rel=0.003)


@pytest.mark.parametrize(
    ("offset_x", "counts"), [(0, [1, 0, None]), (-400, [1, None, None]), (1300, [None, None, 0])]
)
def test_offsets_place_nuclei_and_regions_out_of_view_are_missing(row, offset_x, counts):
    labels = np.zeros((300, 900), np.uint8)
    labels[148:152, 398:402] = 1
    micrograph = Micrograph.load(nuclei_source(row(nuclei_labels=labels, pixel_size_um=2)))
    summaries = micrograph.transect(Barrier.from_config(CONFIG), (offset_x, 0))
    assert summaries == {"counts": counts, "isolated": counts}
    np.testing.assert_allclose(micrograph.positions_um, [[800, 300]])


def test_overlay_draws_the_edge_and_a_true_scale_bar(tmp_path):
    overlay = Overlay(DISC, 20)
    overlay.outline(DISC > 0)
    rows, columns = np.nonzero((np.asarray(overlay.picture) == ORANGE).all(axis=2))
    np.testing.assert_allclose(np.hypot(rows - 451, columns - 451), 300, atol=4)
    overlay.save("Wéll $1\n=x", "result", tmp_path / "a.jpg", synthetic=True)
    footer = np.asarray(Image.open(tmp_path / "a.jpg").convert("L"))[-overlay.text_size, :-8]
    # 1,000 µm is 50 pixels of the micrograph, which is shown at three times its size.
    assert np.argmax(footer[::-1] > 128) == pytest.approx(150, abs=1)
