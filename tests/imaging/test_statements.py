"""What a file says of its own planes, units, channels, depth, palette and compression is honoured."""

from collections import defaultdict

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import colormaps
from PIL import Image, ImageOps

from cellabc.errors import InputError
from cellabc.imaging.micrograph import Micrograph
from cellabc.imaging.nuclei import label_centres
from cellabc.imaging.sources import edge_source
from cellabc.inputs.images import read_image
from cellabc.inputs.ome import own_images

PLANES = np.random.default_rng(1).integers(0, 256, (4, 40, 60), np.uint8)
PLANE = PLANES[0]
LABELS = np.kron(np.arange(1, 25, dtype=np.uint8).reshape(4, 6), np.pad(np.ones((6, 6), np.uint8), 2))
GREYS = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, axis=1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def ome(own, *images):
    body = "".join(f"<Image>{image}</Image>" for image in images)
    uuid = f'UUID="urn:uuid:{own}"' if own else ""
    return f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" {uuid}>{body}</OME>'


def pixels(*content, size=1, order="XYCZT", c=1, z=1, t=1):
    sizes = f'SizeX="60" SizeY="40" SizeC="{c}" SizeZ="{z}" SizeT="{t}" PhysicalSizeX="{size}"'
    return f'<Pixels DimensionOrder="{order}" Type="uint8" {sizes}>{"".join(content)}</Pixels>'


def block(file, where=""):
    return f'<TiffData IFD="0" {where}><UUID FileName="{file}.tif">urn:uuid:{file}</UUID></TiffData>'


def write_paletted(path, indices, palette):
    if path.suffix == ".tif":
        tifffile.imwrite(path, indices, photometric="palette", colormap=palette.T.astype(np.uint16) * 257)
    else:
        picture = Image.fromarray(indices)
        picture.putpalette(palette.tobytes())
        picture.save(path)
    return read_image(path)


@pytest.mark.parametrize("has_uuid", [True, False])
@pytest.mark.parametrize(
    ("images", "size", "channel"),
    [
        ([pixels(block("a")), pixels(block("b"), size=2)], 2, None),
        ([pixels(block("a"), block("b", 'FirstT="1"'), t=2)], 1, None),
        (
            [
                pixels(
                    '<Channel Name="GFP"/><Channel Name="DAPI"/>', block("a"), block("b", 'FirstC="1"'), c=2
                )
            ],
            1,
            "DAPI",
        ),
    ],
    ids=["wells", "times", "channels"],
)
def test_a_file_of_an_ome_set_gives_its_own_plane(tmp_path, images, size, channel, has_uuid):
    for name, plane in zip("ab", PLANES, strict=False):
        xml = ome(has_uuid and name, *images)
        tifffile.imwrite(tmp_path / f"{name}.tif", plane, description=xml, metadata=None)
    files = [read_image(tmp_path / "b.tif")]
    if has_uuid:
        files.append(read_image((tmp_path / "b.tif").replace(tmp_path / "a.tif")))
    for file in files:
        np.testing.assert_array_equal(file.plane(channel), PLANES[1])
        assert file.pixel_size_um == size


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.permutations("CZT"), st.tuples(*[st.integers(1, 3)] * 3))
def test_ome_pages_follow_the_dimension_order(order, counts):
    sizes = dict(zip("CZT", counts, strict=True))
    xml = ome("a", pixels("<TiffData/>", order="XY" + "".join(order), c=counts[0], z=counts[1], t=counts[2]))
    (image,) = own_images(xml, "a.tif", int(np.prod(counts)))
    stored = np.arange(np.prod(counts)).reshape([sizes[axis] for axis in order], order="F")
    assert image.pages == stored.transpose([order.index(axis) for axis in "CTZ"]).ravel().tolist()
    assert (len(image.names), image.depths, image.times) == counts


@pytest.mark.parametrize("axes", ["ZYX", "TYX"])
def test_ome_stacks_are_refused(path, axes):
    tifffile.imwrite(path, PLANES, ome=True, photometric="minisblack", metadata={"axes": axes})
    with pytest.raises(InputError, match="is a stack"):
        read_image(path)


@pytest.mark.parametrize("is_ome", [False, True])
@pytest.mark.parametrize(
    ("preview", "flag"), [(PLANE[::2, ::2], 1), (PLANE[::3, ::3], 0), (PLANE[4:, 6:], 1)]
)
def test_a_leading_thumbnail_is_passed_over(path, preview, flag, is_ome):
    with tifffile.TiffWriter(path, ome=is_ome) as file:
        file.write(preview, subfiletype=flag, metadata={} if is_ome else None)
        file.write(PLANE, metadata={} if is_ome else None)
    np.testing.assert_array_equal(read_image(path).plane(), PLANE)


@pytest.mark.parametrize("is_ome", [False, True])
def test_fields_of_unlike_sizes_are_refused(path, is_ome):
    with tifffile.TiffWriter(path, ome=is_ome) as file:
        file.write(PLANE)
        file.write(PLANE[4:])
    with pytest.raises(InputError, match="2 images"):
        read_image(path)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_palette_gives_brightness_but_not_labels(tmp_path, name):
    path, order = tmp_path / name, np.random.default_rng(2).permutation(256).astype(np.uint8)
    shuffled = GREYS[np.argsort(order)]
    np.testing.assert_array_equal(
        write_paletted(path, order[PLANE], shuffled).plane(1), 3 * PLANE.astype(int)
    )
    false_colours = colormaps["jet"](np.arange(256), bytes=True)[:, :3]
    np.testing.assert_array_equal(write_paletted(path, PLANE, false_colours).plane(), PLANE)
    for indices, palette in ((255 * (LABELS > 0).astype("u1"), GREYS[::-1]), (order[LABELS], shuffled)):
        np.testing.assert_array_equal(write_paletted(path, indices, palette).labels() > 0, LABELS > 0)


@pytest.mark.parametrize(
    "labels",
    [LABELS == 0, LABELS + 1, np.where(LABELS[..., None] > 0, LABELS[..., None], [255] * 3).astype("u1")],
    ids=["inverted", "from one", "on white"],
)
def test_labels_on_another_background_are_counted(path, labels):
    tifffile.imwrite(path, labels)
    np.testing.assert_allclose(label_centres(read_image(path).labels()), label_centres(LABELS))


def test_a_crowded_binary_mask_is_not_inverted(path):
    crowded = np.tile(np.pad(np.full((9, 9), 255, np.uint8), (0, 1)), (4, 6))
    tifffile.imwrite(path, crowded)
    np.testing.assert_array_equal(read_image(path).labels(), crowded)


@pytest.mark.parametrize("compression", ["jpeg", "jpeg2000", "jpegxl"])
def test_lossy_tiff_is_an_image_but_no_labels(path, compression):
    tifffile.imwrite(path, LABELS, compression=compression)
    np.testing.assert_allclose(read_image(path).plane(), LABELS.astype(int), atol=8)
    with pytest.raises(InputError, match="lossy"):
        read_image(path).labels()


@pytest.mark.parametrize("bands", [1, 2, 3, 4])
def test_png_keeps_16_bits(path, bands):
    deep = np.moveaxis(PLANES[:bands], 0, -1).astype(np.uint16) + 100
    path.write_bytes(imagecodecs.png_encode(np.ascontiguousarray(deep)))
    np.testing.assert_array_equal(read_image(path).planes, PLANES[: 3 if bands > 2 else 1] + np.uint16(100))


def test_animated_png_is_a_stack(path):
    Image.fromarray(PLANE).save(path, "PNG", save_all=True, append_images=[Image.fromarray(PLANES[1])])
    with pytest.raises(InputError, match="2 frames"):
        read_image(path)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_as_viewers_show_it(path, kind, orientation):
    picture = Image.fromarray(PLANE)
    picture.getexif()[0x0112] = orientation
    picture.save(path, kind, exif=picture.getexif())
    np.testing.assert_array_equal(read_image(path).plane(), ImageOps.exif_transpose(picture))


@pytest.mark.parametrize(
    ("planes", "options", "channel"),
    [
        (PLANE, {"ome": True, "metadata": {"Channel": {"Name": "DAPI"}}}, "dapi"),
        (PLANE, {"ome": True, "metadata": {"Channel": {"Name": "405"}}}, 405.0),
        (PLANES[1::-1], {"imagej": True, "metadata": {"axes": "CYX", "Labels": ["GFP", "DAPI"]}}, "DAPI"),
        (PLANES[::-1], {"photometric": "rgb", "planarconfig": "separate", "extrasamples": [0]}, 4),
        (PLANES[:2], {"photometric": "minisblack", "planarconfig": "separate", "extrasamples": [2]}, None),
        (np.dstack(PLANES[:3]), {"photometric": "ycbcr", "subsampling": (1, 1)}, None),
    ],
)
def test_channels_are_what_the_file_says(path, planes, options, channel):
    tifffile.imwrite(path, planes, **options)
    np.testing.assert_array_equal(read_image(path).plane(channel), PLANE)


def test_rgb_of_two_samples_is_two_channels(path):
    tifffile.imwrite(path, PLANES[:2], photometric="minisblack", planarconfig="separate", metadata=None)
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages.first.tags["PhotometricInterpretation"].overwrite(2)
    np.testing.assert_array_equal(read_image(path).plane(2), PLANES[1])
    with pytest.raises(InputError, match=r"Choose one: 1 \(red\), 2 \(green\)\."):
        read_image(path).plane()


def imagej(units, resolution=(2, 2)):
    return {"description": f"ImageJ=1.54f\n{units}", "resolution": resolution, "metadata": None}


def metaseries(state, unit):
    fields = [("state", "bool", state), ("x", "float", 0.5), ("y", "float", 0.5), ("units", "string", unit)]
    props = "".join('<prop id="spatial-calibration-{}" type="{}" value="{}"/>'.format(*row) for row in fields)
    description = f"<MetaData><PlaneInfo>{props}</PlaneInfo></MetaData>"
    return {"description": description, "software": "MetaSeries", "metadata": None}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        *[(imagej(f"unit={unit}"), 0.5) for unit in ("\\u03BCm", "\\u00B5m", "Microns", "micrometers")],
        (imagej("unit=um\nyunit=nm", (2, 0.002)), 0.5),
        (imagej("unit=pixel"), None),
        (metaseries("on", "um"), 0.5),
        (metaseries("on", "pixel"), None),
        (metaseries("off", "um"), None),
        *[
            ({"ome": True, "metadata": {"PhysicalSizeX": size, "PhysicalSizeXUnit": unit}}, expected)
            for size, unit, expected in [
                (5e-5, "cm", 0.5),
                (5e-7, "m", 0.5),
                (5000, "Å", 0.5),
                (1, "pixel", None),
                (352.7778, "µm", None),
            ]
        ],
    ],
)
def test_pixel_size_in_each_format_and_unit(path, options, expected):
    tifffile.imwrite(path, PLANE, **options)
    assert read_image(path).pixel_size_um == pytest.approx(expected)


def load(path, pixel_size_um, **more):
    return Micrograph.load(
        edge_source(defaultdict(lambda: None, image=str(path), pixel_size_um=pixel_size_um, **more))
    )


def test_a_sheet_and_a_file_that_disagree_are_both_named(path):
    tifffile.imwrite(path, 9 * LABELS, ome=True, metadata={"PhysicalSizeX": 0.645})
    assert [load(path, typed).pixel_size_um for typed in (None, 0.65)] == [0.645, 0.65]
    with pytest.raises(InputError, match=r"a\.tif records pixels of 0\.645 µm, but the sheet gives 1\.3 µm"):
        load(path, 1.3)
    assert load(path, 1.3, override_pixel_size=True).pixel_size_um == 1.3


def test_missing_values_become_background(path):
    tifffile.imwrite(path, np.where(LABELS > 0, LABELS, np.nan))
    np.testing.assert_array_equal(load(path, 1).image, np.maximum(LABELS, 1))
