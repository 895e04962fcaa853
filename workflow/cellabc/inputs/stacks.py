"""Read time-lapse and multi-position files a frame at a time: OME, ImageJ and plain TIFF."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from tifffile import TiffFile, TiffPageSeries

from cellabc.errors import InputError
from cellabc.files import PathLike
from cellabc.inputs.image_file import ImageFile
from cellabc.inputs.images import is_tiff, read_image, reading
from cellabc.inputs.ome import OmeImage, in_hours
from cellabc.inputs.tiff import (
    MAX_CHANNELS,
    channels_first,
    described,
    full_images,
    ome_images,
    ome_planes,
    open_tiff,
)

# tifffile's letters for a stage position, a mosaic's tile and a region.
POSITION_AXES = "PMR"
# Axes that stand for time where none is marked so. ImageJ calls the planes of any plain stack slices.
UNMARKED_AXES = "ZIQ"


@dataclass(frozen=True)
class Position:
    """One field of view in a file.

    name: its well in an OME plate, its stage label or its image's name; "" if the file gives none.
    times_h: each frame's time from the start of the recording; None if the file does not say.
    """

    path: PathLike
    name: str
    frames: int
    times_h: tuple[float, ...] | None
    _read: Callable[[int], ImageFile] = field(repr=False)

    @property
    def interval_h(self) -> float | None:
        """The median time between frames."""
        return float(np.median(np.diff(self.times_h))) if self.times_h and self.frames > 1 else None

    def frame(self, number: int) -> ImageFile:
        """Read one frame, counted from 0, with all its channels."""
        if not 0 <= number < self.frames:
            raise InputError(f"{self.path} has {self.frames} frames, so there is no frame {number + 1}.")
        with reading(self.path):
            return self._read(number)


@contextmanager
def open_stack(path: PathLike) -> Iterator[list[Position]]:
    """The positions in any image file, to read while it is open. A single image is one, with one frame."""
    with reading(path):
        file = open_tiff(path) if is_tiff(path) else None
    if file is None:
        yield [Position(path, "", 1, None, lambda _: read_image(path))]
        return
    with file:
        with reading(path):
            _check_whole(file)
            positions = _ome_positions(path, file) or _series_positions(path, file)
        yield positions


def _check_whole(file: TiffFile) -> None:
    """tifffile stops quietly at a page that is cut off, which would pass for a shorter film."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    if any(file.filehandle.read(file.tiff.offsetsize)):
        raise EOFError("its last frames are missing")


def _ome_positions(path: PathLike, file: TiffFile) -> list[Position]:
    def read(image: OmeImage, time: int) -> ImageFile:
        frame = replace(image, pages=image.pages[time :: image.times], times=1)
        return described(path, file, *ome_planes(path, file, frame), image.names, image.pixel_um)

    if not (images := ome_images(path, file)):
        return []
    images = [images[n] for n in full_images(path, [file.pages[image.pages[0]].aspage() for image in images])]
    for image in images:
        if image.depths > 1:
            raise _depths_error(path, f"{image.depths} depths")
        if len(image.pages) < image.times * len(image.names):
            raise EOFError("some of its planes are missing")
    return [Position(path, image.name, image.times, image.times_h, partial(read, image)) for image in images]


def _series_positions(path: PathLike, file: TiffFile) -> list[Position]:
    found = [file.series[n] for n in full_images(path, [series.keyframe for series in file.series])]
    imagej = file.imagej_metadata or {}
    if imagej.get("images", 1) > found[0].size // found[0].keyframe.size:
        raise EOFError("some of its planes are missing")
    interval = in_hours(float(imagej.get("finterval", 0)), str(imagej.get("tunit", "s")))
    fields = [[(series, planes) for planes in times] for series in found for times in _planes(path, series)]
    # A program that appends each frame to a file leaves a series for each.
    if len(fields) == len(found) and all(len(frames) == 1 for frames in fields):
        fields = [[frames[0] for frames in fields]]

    def read(frames: list[tuple[TiffPageSeries, list[int]]], time: int) -> ImageFile:
        if len(fields) == len(frames) == 1:
            return read_image(path)
        series, numbers = frames[time]
        page = series.keyframe
        pixels = np.stack([_plane(file, series, number) for number in numbers])
        return described(path, file, page, channels_first(pixels, "C" + page.axes))

    return [
        Position(
            path,
            "",
            len(frames),
            tuple(time * interval for time in range(len(frames))) if interval else None,
            partial(read, frames),
        )
        for frames in fields
    ]


def _planes(path: PathLike, series: TiffPageSeries) -> list[list[list[int]]]:
    """The numbers of a series' planes, by position, time and channel."""
    outer = series.ndim - series.keyframe.ndim
    axes = [(axis, size) for axis, size in zip(series.axes[:outer], series.shape, strict=False) if size > 1]
    times = "T" if "T" in dict(axes) else UNMARKED_AXES
    roles = ["P" if axis in POSITION_AXES else "T" if axis in times else axis for axis, _ in axes]
    sizes = dict(zip(roles, (size for _, size in axes), strict=True))
    if len(sizes) < len(roles) or set(roles) - set("PTC") or sizes.get("C", 1) > MAX_CHANNELS:
        raise _depths_error(path, f"{series.axes} {series.shape}")
    sizes |= {role: 1 for role in "PTC" if role not in sizes}
    numbers = np.arange(np.prod(list(sizes.values()))).reshape(list(sizes.values()))
    return numbers.transpose([list(sizes).index(role) for role in "PTC"]).tolist()


def _plane(file: TiffFile, series: TiffPageSeries, number: int) -> np.ndarray:
    page = series.keyframe
    if series.dataoffset is None:
        return file.asarray(key=number, series=series).reshape(page.shape)
    # Past 4 GB, ImageJ writes one page and lets the other planes follow it.
    start = series.dataoffset + number * page.nbytes
    return file.filehandle.read_array(file.byteorder + series.dtype.char, page.size, start).reshape(
        page.shape
    )


def _depths_error(path: PathLike, holds: str) -> InputError:
    return InputError(
        f"{path} holds more than times, positions and channels ({holds}). Save one depth or a projection. "
        "If the depths are really times, say so in Fiji (Image > Properties) and save it again."
    )
