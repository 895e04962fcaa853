"""TIFF files: plain, or with the statements of OME, ImageJ or MetaMorph."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, RESUNIT, TiffFile, TiffPage

from cellabc.files import PathLike
from cellabc.inputs.image_file import COLOURS, ImageFile, check_size, stack_error, upright
from cellabc.inputs.ome import OmeImage, own_images
from cellabc.inputs.pixel_sizes import INCH_UM, pixel_from_dpi, pixel_from_length

MAX_CHANNELS = 8
# An unmarked image with less than this share of the largest one's area is a preview, not another field.
PREVIEW_AREA = 0.3
LOSSLESS = ("NONE", "CCITT", "LZW", "ADOBE_DEFLATE", "DEFLATE", "PACKBITS", "LZMA", "ZSTD", "PNG")
UNITS_PER_INCH: dict[int, float] = {
    RESUNIT.INCH: 1,
    RESUNIT.CENTIMETER: 2.54,
    RESUNIT.MILLIMETER: 25.4,
    RESUNIT.MICROMETER: INCH_UM,
}


def open_tiff(path: PathLike) -> TiffFile:
    # Left to itself, tifffile gathers planes from the other files of a set.
    return TiffFile(path, is_ome=False, is_mmstack=False, is_ndtiff=False)


def ome_images(path: PathLike, file: TiffFile) -> list[OmeImage]:
    first = file.pages.first
    return own_images(first.description, Path(path).name, len(file.pages)) if first.is_ome else []


def read_tiff(path: PathLike) -> ImageFile:
    with open_tiff(path) as file:
        if images := ome_images(path, file):
            image = images[_main_image(path, [file.pages[image.pages[0]].aspage() for image in images])]
            return described(path, file, *ome_planes(path, file, image), image.names, image.pixel_um)
        labels = (file.imagej_metadata or {}).get("Labels", ())
        names = (labels,) if isinstance(labels, str) else tuple(labels)
        return described(path, file, *_series_planes(path, file), names)


def described(
    path: PathLike,
    file: TiffFile,
    page: TiffPage,
    planes: NDArray[Any],
    names: tuple[str, ...] = (),
    pixel_um: tuple[float | None, float | None] = (None, None),
) -> ImageFile:
    """The (channels, rows, columns) planes, with what the file and their page say about them."""
    planes, colours = _without_extras(page, planes)
    compression = COMPRESSION(page.compression).name
    return ImageFile(
        path,
        upright(planes, page.tags.valueof("Orientation", 1)),
        names if len(names) == len(planes) and any(names) else colours,
        pixel_um if all(pixel_um) else _pixel_um(file, page),
        _palette(page) if len(planes) == 1 else None,
        None if compression.startswith(LOSSLESS) else compression,
    )


def full_images(path: PathLike, pages: Sequence[TiffPage]) -> list[int]:
    """Which of the images that start at these pages are no thumbnail, pyramid level or transparency mask."""
    areas = {n: page.imagelength * page.imagewidth for n, page in enumerate(pages)}
    areas = {n: area for n, area in areas.items() if not (pages[n].is_reduced or pages[n].is_mask)} or areas
    largest = max(areas.values())
    check_size(path, largest)
    return [n for n, area in areas.items() if area >= PREVIEW_AREA * largest]


def _main_image(path: PathLike, pages: Sequence[TiffPage]) -> int:
    fields = full_images(path, pages)
    if len(fields) > 1:
        raise stack_error(path, f"{len(fields)} images")
    return fields[0]


def ome_planes(path: PathLike, file: TiffFile, image: OmeImage) -> tuple[TiffPage, NDArray[Any]]:
    if image.times > 1 or image.depths > 1 or len(image.pages) > MAX_CHANNELS:
        raise stack_error(path, f"{image.times} times, {image.depths} depths, {len(image.names)} channels")
    pages = [file.pages[number].aspage() for number in image.pages]
    axes, shape = "C" + pages[0].axes, (len(pages), *pages[0].shape)
    _check_planes(path, pages, axes, shape)
    return pages[0], channels_first(np.stack([page.asarray() for page in pages]), axes)


def _series_planes(path: PathLike, file: TiffFile) -> tuple[TiffPage, NDArray[Any]]:
    series = file.series[_main_image(path, [series.keyframe for series in file.series])]
    page = series.keyframe
    _check_planes(path, [page], series.axes, series.shape)
    if (file.imagej_metadata or {}).get("images", 1) > series.size // page.size:
        raise EOFError("some of its planes are missing")
    return page, channels_first(series.asarray(), series.axes)


def _check_planes(path: PathLike, pages: Sequence[TiffPage], axes: str, shape: tuple[int, ...]) -> None:
    extra = [(axis, size) for axis, size in zip(axes, shape, strict=True) if axis not in "YX" and size > 1]
    if len(extra) > 1 or any(axis in "TZ" or size > MAX_CHANNELS for axis, size in extra):
        raise stack_error(path, f"{axes} {shape}")
    if any(
        max(np.add(page.dataoffsets, page.databytecounts)) > page.parent.filehandle.size for page in pages
    ):
        raise EOFError("its pixels run past the end of the file")


def channels_first(pixels: NDArray[Any], axes: str) -> NDArray[Any]:
    pixels = np.moveaxis(pixels, [axes.index("Y"), axes.index("X")], [-2, -1])
    return pixels.reshape(-1, *pixels.shape[-2:])


def _without_extras(page: TiffPage, planes: NDArray[Any]) -> tuple[NDArray[Any], tuple[str, ...]]:
    """The planes that show the specimen, and their colours if they have any."""
    # Only the JPEG codecs turn YCbCr into RGB.
    decoded = page.photometric == PHOTOMETRIC.YCBCR and "JPEG" in COMPRESSION(page.compression).name
    if page.photometric in (PHOTOMETRIC.YCBCR, PHOTOMETRIC.ICCLAB, PHOTOMETRIC.CIELAB) and not decoded:
        return planes[:1], ("",)
    is_colour = page.samplesperpixel > 1 and (decoded or page.photometric == PHOTOMETRIC.RGB)
    is_alpha = len(page.extrasamples) == 1 and page.extrasamples[0] != EXTRASAMPLE.UNSPECIFIED
    if len(planes) == (4 if is_colour else 2) and (is_alpha or (is_colour and not planes[3].std())):
        planes = planes[:-1]
    names = COLOURS if is_colour else ()
    return planes, (names + ("",) * len(planes))[: len(planes)]


def _palette(page: TiffPage) -> NDArray[Any] | None:
    if page.photometric != PHOTOMETRIC.PALETTE or page.colormap is None:
        return None
    # The standard asks for 16 bits a colour, but some programs write 8.
    return (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)


def _pixel_um(file: TiffFile, page: TiffPage) -> tuple[float | None, float | None]:
    plane, imagej = (file.metaseries_metadata or {}).get("PlaneInfo", {}), file.imagej_metadata or {}

    def along(axis: str, per_unit: float) -> float | None:
        if plane.get("spatial-calibration-state") is True:
            length = float(plane.get(f"spatial-calibration-{axis}", 0))
            return pixel_from_length(length, plane.get("spatial-calibration-units", ""))
        if not per_unit or "XResolution" not in page.tags:
            return None
        unit = str(imagej.get(f"{axis}unit", imagej.get("unit", "")))
        # ImageJ takes these two units over from any picture's resolution tags.
        if per_inch := {"inch": 1, "cm": 2.54}.get(unit):
            return pixel_from_dpi(per_unit * per_inch)
        if unit:
            return pixel_from_length(1 / per_unit, unit)
        return pixel_from_dpi(per_unit * UNITS_PER_INCH.get(page.resolutionunit, 0))

    return along("x", page.resolution[0]), along("y", page.resolution[1])
