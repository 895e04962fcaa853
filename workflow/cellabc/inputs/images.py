"""Open a micrograph, mask or label image: TIFF, PNG or JPEG, whatever its name says."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from cellabc.errors import InputError
from cellabc.files import PathLike
from cellabc.inputs.image_file import COLOURS, ImageFile, check_size, stack_error, upright
from cellabc.inputs.pixel_sizes import pixel_from_dpi
from cellabc.inputs.tiff import read_tiff

TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
PNG_DEPTH_BYTE = 24


def read_image(path: PathLike) -> ImageFile:
    with reading(path):
        return read_tiff(path) if is_tiff(path) else _read_png_or_jpeg(path)


def is_tiff(path: PathLike) -> bool:
    return _header(path).startswith(TIFF_SIGNATURES)


def _header(path: PathLike) -> bytes:
    with open(path, "rb") as stream:
        return stream.read(PNG_DEPTH_BYTE + 1)


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Word any failure to read the image for the user."""
    if not Path(path).is_file():
        raise InputError(f"{path} does not exist. Check the name, and `data_dir` in the config.")
    try:
        yield
    except InputError:
        raise
    # Each codec has an exception of its own for damaged data.
    except Exception as error:
        if isinstance(error, Image.DecompressionBombError):
            check_size(path, math.inf)
        raise InputError(
            f"{path} is truncated, damaged or not a TIFF, PNG or JPEG image ({error}). "
            "Copy or export it again."
        ) from error


def _read_png_or_jpeg(path: PathLike) -> ImageFile:
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        file = Image.open(path, formats=("PNG", "JPEG"))
    with file:
        check_size(path, file.width * file.height)
        is_png = file.format == "PNG"
        if is_png and (frames := getattr(file, "n_frames", 1)) > 1:
            raise stack_error(path, f"{frames} frames")
        if is_png and _header(path)[PNG_DEPTH_BYTE] == 16 and len(file.getbands()) > 1:
            # Pillow keeps only 8 bits of each colour.
            from imagecodecs import png_decode

            pixels = png_decode(Path(path).read_bytes())
        else:
            pixels = np.asarray(file.convert("RGB") if file.mode == "CMYK" else file)
        planes = np.moveaxis(np.atleast_3d(pixels), 2, 0)
        # A second or fourth plane is the transparency.
        names = COLOURS if len(planes) > 2 else ("",)
        width, height = map(pixel_from_dpi, file.info.get("dpi", (0, 0)))
        return ImageFile(
            path,
            upright(planes[: len(names)], file.getexif().get(ExifTags.Base.Orientation, 1)),
            names,
            (width, height),
            np.array(file.getpalette(), np.uint8).reshape(-1, 3) if file.mode == "P" else None,
            None if is_png else "JPEG",
        )
