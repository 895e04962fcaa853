import numpy as np
import pytest
import tifffile
from PIL import Image

from cellabc.errors import InputError
from cellabc.inputs import image_file
from cellabc.inputs.images import read_image
from cellabc.validation.render import write_image

PLANES = np.random.default_rng(1).integers(0, 250, (3, 40, 60), np.uint8)
PLANE = PLANES[0]


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4", "f8"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "lzw"},
        {"compression": "zlib", "tile": (16, 16)},
        {"compression": "packbits"},
        {"compression": "zstd", "bigtiff": True},
        {"byteorder": ">"},
        {"ome": True},
    ],
    ids=str,
)
def test_tiff_gives_its_pixels(tmp_path, dtype, options):
    tifffile.imwrite(tmp_path / "a.TIF", PLANE.astype(dtype), **options)
    np.testing.assert_array_equal(read_image(tmp_path / "a.TIF").plane(), PLANE)


@pytest.mark.parametrize("mode", ["L", "I;16", "LA", "P", "RGB", "RGBA"])
def test_png_gives_its_pixels_up_to_a_factor(tmp_path, mode):
    Image.fromarray(PLANE).convert(mode).save(tmp_path / "a.png")
    image = read_image(tmp_path / "a.png").plane()
    np.testing.assert_allclose(image / image.max(), PLANE / PLANE.max(), rtol=1e-6)


def test_jpeg_is_turned_as_viewers_show_it_whatever_its_name(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PLANE).save(tmp_path / "a.tif", "JPEG", quality=100, exif=exif)
    np.testing.assert_allclose(
        read_image(tmp_path / "a.tif").plane(), np.rot90(PLANE, -1).astype(int), atol=3
    )


@pytest.mark.parametrize(
    ("pixels", "options", "channels"),
    [
        (PLANES, {"imagej": True, "metadata": {"axes": "CYX"}}, [2, "2", 2.0]),
        (
            PLANES,
            {"ome": True, "metadata": {"axes": "CYX", "Channel": {"Name": ["a", "DAPI", "c"]}}},
            [" dapi"],
        ),
        (PLANES, {"photometric": "rgb", "planarconfig": "separate"}, ["Green", 2]),
        (PLANES, {"photometric": "minisblack", "metadata": None}, [2]),
        (np.moveaxis(PLANES, 0, -1), {"photometric": "rgb"}, ["green", 2]),
    ],
)
def test_separate_stains_need_a_channel(tmp_path, pixels, options, channels):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, pixels, **options)
    for channel in channels:
        np.testing.assert_array_equal(read_image(path).plane(channel), PLANES[1])
    with pytest.raises(InputError, match="Choose one: 1"):
        read_image(path).plane()
    with pytest.raises(InputError, match="no channel 0"):
        read_image(path).plane(0)


def test_one_stain_in_one_colour_needs_no_channel(tmp_path):
    Image.fromarray(np.dstack([0 * PLANE, 0 * PLANE, PLANE])).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png").plane(), PLANE)


@pytest.mark.parametrize("axes", ["ZYX", "TYX"])
def test_stacks_are_refused_even_with_a_channel(tmp_path, axes):
    tifffile.imwrite(tmp_path / "a.tif", PLANES, imagej=True, metadata={"axes": axes})
    with pytest.raises(InputError, match="is a stack"):
        read_image(tmp_path / "a.tif").plane(1)


@pytest.mark.parametrize("share", [0, 0.05, 0.5, 0.9])
@pytest.mark.parametrize(
    ("name", "options"), [("a.tif", {}), ("a.tif", {"compression": "tiff_lzw"}), ("a.png", {}), ("a.jpg", {})]
)
def test_truncated_files_are_named(tmp_path, name, options, share):
    path = tmp_path / name
    Image.fromarray(PLANE).save(path, **options)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=f"{name} is truncated"):
        read_image(path).plane()


def test_truncated_channels_are_not_read_as_one_plane(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, PLANES, imagej=True, metadata={"axes": "CYX"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="truncated"):
        read_image(path).plane()


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_image(tmp_path / "a.tif").plane()


def test_huge_tiff_is_refused_from_its_header(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", shape=(13_000, 13_000), dtype="u1")
    with pytest.raises(InputError, match="limit of 160 million pixels"):
        read_image(tmp_path / "a.tif").plane()


def test_png_has_the_same_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(image_file, "MAX_PIXELS", PLANE.size - 1)
    Image.fromarray(PLANE).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="past the limit"):
        read_image(tmp_path / "a.png").plane()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, None),
        ({"imagej": True}, None),
        ({"ome": True}, None),
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "micron"}}, 0.5),
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "\\u00B5m"}}, 0.5),
        ({"imagej": True, "resolution": (50, 50), "metadata": {"unit": "mm"}}, 20),
        ({"imagej": True, "resolution": (5000, 5000), "metadata": {"unit": "cm"}}, 2),
        ({"imagej": True, "resolution": (72, 72), "metadata": {"unit": "inch"}}, None),
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.65, "PhysicalSizeY": 0.65}}, 0.65),
        ({"ome": True, "metadata": {"PhysicalSizeX": 650, "PhysicalSizeXUnit": "nm"}}, 0.65),
        ({"resolution": (5000, 5000), "resolutionunit": "centimeter"}, 2),
        ({"resolution": (118.11, 118.11), "resolutionunit": "centimeter"}, None),
        *[({"resolution": (dpi, dpi), "resolutionunit": "inch"}, None) for dpi in (72, 96, 300, 600, 1200)],
    ],
)
def test_tiff_pixel_size(tmp_path, options, expected):
    tifffile.imwrite(tmp_path / "a.tif", PLANE, **options)
    assert read_image(tmp_path / "a.tif").pixel_size_um == pytest.approx(expected)


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize(("dpi", "expected"), [(72, None), (96, None), (300, None), (12_700, 2)])
def test_png_and_jpeg_pixel_size(tmp_path, name, dpi, expected):
    Image.fromarray(PLANE).save(tmp_path / name, dpi=(dpi, dpi))
    assert read_image(tmp_path / name).pixel_size_um == pytest.approx(expected)


def test_oblong_pixels_are_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PLANE, imagej=True, resolution=(1, 2), metadata={"unit": "um"})
    with pytest.raises(InputError, match="square pixels"):
        _ = read_image(tmp_path / "a.tif").pixel_size_um


def test_written_image_says_its_scale_and_that_it_is_synthetic(tmp_path):
    write_image(PLANE, 6.5, tmp_path / "a.tif")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif").plane(), PLANE)
    assert read_image(tmp_path / "a.tif").pixel_size_um == pytest.approx(6.5)
    assert "synthetic" in tifffile.tiffcomment(tmp_path / "a.tif")


def test_labels_keep_their_numbers_and_colours_apart(tmp_path):
    numbers = PLANE.astype(np.uint16) * 200
    Image.fromarray(numbers).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png").labels(), numbers)
    colours = np.moveaxis(PLANES, 0, -1)
    Image.fromarray(colours).save(tmp_path / "b.png")
    assert len(np.unique(read_image(tmp_path / "b.png").labels())) == len(
        np.unique(colours.reshape(-1, 3), axis=0)
    )


def test_smeared_labels_are_refused(tmp_path):
    Image.fromarray(PLANE).save(tmp_path / "a.jpg")
    with pytest.raises(InputError, match="smears labels"):
        read_image(tmp_path / "a.jpg").labels()
    tifffile.imwrite(tmp_path / "a.tif", PLANE / 255)
    with pytest.raises(InputError, match="no label image"):
        read_image(tmp_path / "a.tif").labels()
