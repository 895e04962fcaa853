"""Synthetic micrographs of simulated colonies, with blur, noise, uneven light, debris and displaced cells."""

import numpy as np
import tifffile
from numpy.typing import NDArray

from cellabc.files import PathLike, atomic
from cellabc.imaging.filters import Mask, Plane, blur
from cellabc.inputs.geometry import Barrier, Scale

COLONY_PIXEL_UM = 6.5
TRANSECT_PIXEL_UM = 2.6

# Lengths in lattice spacings.
DISPLACEMENT = 0.2
CELL_RADIUS = 0.42
NUCLEUS_RADIUS = 0.26
SPECK_RADIUS = 0.08
MARGIN = 20

SPECKS_PER_SITE = 0.003
FIBRES = 4


def render_colony(
    occupied: Mask, scale: Scale, pixel_size_um: float, rng: np.random.Generator
) -> NDArray[np.uint8]:
    """Stained cells in bright field, dark on light, centred on the lattice's middle site."""
    pitch = scale.spacing_um / pixel_size_um
    sites = np.argwhere(occupied) - np.array(occupied.shape) // 2
    side = round(2 * (np.abs(sites).max(initial=0) + MARGIN) * pitch)
    shape = (side, side)
    stain = _cells(sites * pitch + (side - 1) / 2, CELL_RADIUS, pitch, shape, rng)
    stain += specks(pitch, shape, rng) + _fibres(pitch, shape, rng)
    return exposed(200 * np.exp(-0.8 * blur(stain, 0.6)), rng)


def render_transect(
    occupied: Mask,
    barrier: Barrier,
    pixel_size_um: float,
    offset_um: tuple[float, float],
    rng: np.random.Generator,
) -> NDArray[np.uint8]:
    """Fluorescent nuclei in a strip over every region, centred `offset_um` (x, y) from the colony."""
    pitch = barrier.scale.spacing_um / pixel_size_um
    middle = barrier.centre + np.array(offset_um[::-1]) / barrier.scale.spacing_um
    starts, sizes = barrier.regions[:, :2], barrier.regions[:, 2:]
    reach = np.abs(np.vstack([starts, starts + sizes]) - middle).max(axis=0, initial=MARGIN) + 3
    height, width = (round(2 * half * pitch) for half in reach)
    sites = np.argwhere(occupied) - middle
    centres = sites[(np.abs(sites) < reach + 1).all(axis=1)] * pitch + [(height - 1) / 2, (width - 1) / 2]
    shape = (height, width)
    glow = _cells(centres, NUCLEUS_RADIUS, pitch, shape, rng) + 0.5 * specks(pitch, shape, rng)
    return exposed(20 + 130 * blur(glow, 0.7), rng)


def render_two_colours(
    centres: NDArray[np.float64], radius_px: float, shape: tuple[int, int], rng: np.random.Generator
) -> NDArray[np.uint8]:
    """An RGB image of nuclei that are red, green or both, as with FUCCI, and vary tenfold in brightness."""
    count = len(centres)
    radii, levels = radius_px * rng.uniform(0.85, 1.15, count), 10 ** rng.uniform(-1, 0, count)
    red = np.clip(rng.uniform(-2, 2.5, count), 0, 1)
    glows = (
        gain * discs(centres, radii, levels * share, shape) for gain, share in ((210, red), (110, 1 - red))
    )
    return np.dstack([*(exposed(12 + blur(glow, 1), rng) for glow in glows), np.zeros(shape, np.uint8)])


def write_image(image: NDArray[np.uint8], pixel_size_um: float, path: PathLike) -> None:
    """Save a TIFF that records its pixel size, as ImageJ does, and that it is synthetic."""
    with atomic(path) as scratch:
        tifffile.imwrite(
            scratch,
            image,
            imagej=True,
            resolution=(1 / pixel_size_um, 1 / pixel_size_um),
            metadata={"unit": "um", "description": "synthetic micrograph rendered by cellabc"},
        )


def _cells(
    centres: NDArray[np.float64],
    radius: float,
    pitch: float,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> Plane:
    """Discs of varied size and strength, each displaced from its site. `pitch` is pixels a site."""
    count = len(centres)
    displaced = centres + pitch * rng.uniform(-DISPLACEMENT, DISPLACEMENT, (count, 2))
    radii = radius * pitch * rng.uniform(0.88, 1.12, count)
    return discs(displaced, radii, rng.uniform(0.75, 1.25, count), shape)


def specks(pitch: float, shape: tuple[int, int], rng: np.random.Generator) -> Plane:
    count = rng.poisson(SPECKS_PER_SITE * shape[0] * shape[1] / pitch**2)
    radii = SPECK_RADIUS * pitch * rng.uniform(0.6, 1.2, count)
    return discs(rng.uniform(0, shape, (count, 2)), radii, rng.uniform(0.5, 1.2, count), shape)


def _fibres(pitch: float, shape: tuple[int, int], rng: np.random.Generator) -> Plane:
    """Curled threads of lint, as dark as cells and about ten cells long, anywhere in the image."""
    headings = rng.uniform(0, 2 * np.pi, (FIBRES, 1)) + rng.normal(0, 0.2, (FIBRES, 40)).cumsum(axis=1)
    steps = 0.25 * pitch * np.stack([np.sin(headings), np.cos(headings)], axis=-1)
    points = (rng.uniform(0, shape, (FIBRES, 1, 2)) + steps.cumsum(axis=1)).reshape(-1, 2)
    return discs(points, np.full(len(points), 0.3 * pitch), np.full(len(points), 0.6), shape)


def discs(
    centres: NDArray[np.float64],
    radii: NDArray[np.float64],
    levels: NDArray[np.float64],
    shape: tuple[int, int],
) -> Plane:
    """The sum of discs with edges a pixel soft, each holding its level times its area."""
    reach = int(np.ceil(radii.max(initial=0) + 0.5))
    window = np.arange(-reach, reach + 1, dtype=np.int32)
    nearest = np.rint(centres).astype(np.int32)
    down, across = (window + (nearest - centres)[:, axis, None] for axis in (0, 1))
    distance = np.hypot(down[:, :, None], across[:, None, :], dtype=np.float32)
    cover = np.clip(np.maximum(radii, 0.5).astype(np.float32)[:, None, None] + 0.5 - distance, 0, 1)
    cover *= (levels * np.pi * radii**2 / cover.sum(axis=(1, 2)))[:, None, None]
    # What falls outside the image lands on a rim that is cut off.
    rows, columns = (np.clip(nearest[:, axis, None] + window + 1, 0, shape[axis] + 1) for axis in (0, 1))
    canvas = np.zeros((shape[0] + 2, shape[1] + 2), np.float32)
    np.add.at(
        canvas.ravel(), (rows[:, :, None] * canvas.shape[1] + columns[:, None, :]).ravel(), cover.ravel()
    )
    return canvas[1:-1, 1:-1]


def exposed(brightness: Plane, rng: np.random.Generator) -> NDArray[np.uint8]:
    """What a camera records under an off-centre lamp, with shot noise and read noise."""
    down, across = (
        (1 - 0.12 * (np.linspace(-1, 1, size) - rng.uniform(-0.5, 0.5)) ** 2).astype(np.float32)
        for size in brightness.shape
    )
    lit = brightness * down[:, None] * across
    noisy = lit + np.sqrt(2 + 0.03 * lit) * rng.standard_normal(lit.shape, np.float32)
    return np.clip(np.rint(noisy), 0, 255).astype(np.uint8)
