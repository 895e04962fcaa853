"""Which planes of an OME data set lie in one file.

Each file of a set carries the whole set's XML. Its own planes are those whose TiffData name its UUID.
No other file is opened, so a file gives the same pixels alone, renamed or among the others.
"""

from dataclasses import dataclass
from string import ascii_uppercase
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from cellabc.inputs.pixel_sizes import pixel_from_length
from cellabc.inputs.units import SECONDS


@dataclass(frozen=True)
class OmeImage:
    """This file's part of an Image: its pages in the order of their channels, and those channels' names.

    Within a channel, pages are in the order of time and then of depth.
    """

    pages: list[int]
    names: tuple[str, ...]
    times: int
    depths: int
    pixel_um: tuple[float | None, float | None]
    name: str
    times_h: tuple[float, ...] | None


def in_hours(time: float, unit: str) -> float | None:
    """None for a unit that is no time, such as "frame"."""
    seconds = SECONDS.get(unit.strip().lower().replace("µ", "u"))
    return time * seconds / 3600 if seconds else None


def own_images(xml: str, file_name: str, page_count: int) -> list[OmeImage]:
    root = ElementTree.fromstring(xml)
    files = {(link.text or "").strip(): link.get("FileName") for link in root.iterfind(".//{*}UUID")}
    own = {root.get("UUID")} & set(files) or {
        uuid for uuid, name in files.items() if name == file_name or len(files) == 1
    }
    images = []
    wells = _well_names(root)
    for image in root.iterfind("{*}Image"):
        pixels = image.find("{*}Pixels")
        if pixels is None:
            continue
        label = image.find("{*}StageLabel")
        name = wells.get(image.get("ID", "")) or (image if label is None else label).get("Name", "")
        blocks = [
            block
            for block in pixels.iterfind("{*}TiffData")
            if (uuid := block.findtext("{*}UUID")) is None or uuid.strip() in own
        ]
        if blocks:
            images.append(_image(name, pixels, blocks, page_count))
    return images


def _well_names(root: Element) -> dict[str, str]:
    """The well, such as B3, of each Image that belongs to a plate."""
    return {
        link.attrib["ID"]: f"{ascii_uppercase[row]}{int(well.attrib['Column']) + 1}"
        for well in root.iterfind("{*}Plate/{*}Well")
        if (row := int(well.attrib["Row"])) < len(ascii_uppercase)
        for link in well.iterfind(".//{*}ImageRef")
    }


def _times_h(pixels: Element, times: list[int]) -> tuple[float, ...] | None:
    """When each time's first plane was taken, or else the multiples of the interval."""
    taken: dict[int, float] = {}
    for plane in pixels.iterfind("{*}Plane[@DeltaT]"):
        if (hours := in_hours(float(plane.attrib["DeltaT"]), plane.get("DeltaTUnit", "s"))) is not None:
            time = int(plane.get("TheT", 0))
            taken[time] = min(hours, taken.get(time, hours))
    if all(time in taken for time in times) and len({taken[time] for time in times}) == len(times):
        return tuple(taken[time] for time in times)
    interval = in_hours(float(pixels.get("TimeIncrement", 0)), pixels.get("TimeIncrementUnit", "s"))
    return tuple(time * interval for time in times) if interval else None


def _image(name: str, pixels: Element, blocks: list[Element], page_count: int) -> OmeImage:
    channels = pixels.findall("{*}Channel")
    sizes = {axis: int(pixels.attrib[f"Size{axis}"]) for axis in pixels.attrib["DimensionOrder"][:1:-1]}
    # SizeC counts the three colours of an RGB plane.
    sizes["C"] = max(1, sizes["C"] // int(channels[0].get("SamplesPerPixel", 1) if channels else 1))
    shape, pages = tuple(sizes.values()), {}
    for block in blocks:
        first = int(np.ravel_multi_index([int(block.get(f"First{axis}", 0)) for axis in sizes], shape))
        count = int(block.get("PlaneCount", block.get("NumPlanes", 1 if block.get("IFD") else page_count)))
        for step in range(min(count, int(np.prod(shape)) - first)):
            place = dict(zip(sizes, map(int, np.unravel_index(first + step, shape)), strict=True))
            pages[place["C"], place["T"], place["Z"]] = int(block.get("IFD", 0)) + step
    numbers, times, depths = (sorted(set(axis)) for axis in zip(*pages, strict=True))
    width, height = (
        pixel_from_length(float(pixels.get(key, 0)), pixels.get(f"{key}Unit", "µm"))
        for key in ("PhysicalSizeX", "PhysicalSizeY")
    )
    return OmeImage(
        [pages[place] for place in sorted(pages)],
        tuple(channels[number].get("Name", "") if number < len(channels) else "" for number in numbers),
        len(times),
        len(depths),
        (width, height or width),
        name,
        _times_h(pixels, times),
    )
