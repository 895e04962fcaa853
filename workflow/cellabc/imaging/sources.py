"""Which fields of a sample describe each of its two images. The Snakefile imports this: keep it light."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypedDict

FIELD_SIZE_TOLERANCE = 0.02


class Source(TypedDict):
    """An image and the user's own segmentation of it: a mask or, for `nuclei`, a label image.

    `position` and `frame` choose from a stack. With `overrides_file`, the typed pixel size wins.
    """

    image: str | None
    segmentation: str | None
    channel: int | str | None
    pixel_size_um: float | None
    nuclei: bool
    position: int | str | None
    frame: int | None
    overrides_file: bool


class Look(NamedTuple):
    """`size_um` is the width and height, and `direction` the scratch's, if the image shows them.

    `is_crowded` says that the problem lies with the lattice, so that leaving the image out is no remedy.
    """

    problems: list[str]
    size_um: list[float] | None = None
    direction: str | None = None
    is_crowded: bool = False


def edge_source(row: Mapping[str, Any]) -> Source:
    """The image of the whole colony or of the scratch's gap."""
    return Source(
        image=row["image"],
        segmentation=row["mask"],
        channel=row["channel"],
        pixel_size_um=row["pixel_size_um"],
        nuclei=False,
        position=row["stack_position"],
        frame=row["stack_frame"],
        overrides_file=bool(row["override_pixel_size"]),
    )


def nuclei_source(row: Mapping[str, Any]) -> Source:
    """The image of nuclei. It takes the row's `pixel_size_um` only if no other image could own that."""
    shared = None if files_of(edge_source(row)) else row["pixel_size_um"]
    return Source(
        image=row["nuclei_image"],
        segmentation=row["nuclei_labels"],
        channel=row["nuclei_channel"],
        pixel_size_um=row["nuclei_pixel_size_um"] or shared,
        nuclei=True,
        position=row["stack_position"],
        frame=row["stack_frame"],
        overrides_file=bool(row["override_pixel_size"]),
    )


def offset_um(row: Mapping[str, Any]) -> tuple[float, float]:
    """The transect image's centre as (x, y) from the colony's centre."""
    return row["offset_x_um"] or 0.0, row["offset_y_um"] or 0.0


def files_of(source: Source) -> list[str]:
    return [path for path in (source["image"], source["segmentation"]) if path]


def described(source: Source) -> str:
    """Such as "B2.tif, frame 3"."""
    within = {"position": source["position"], "frame": source["frame"]}
    return ", ".join([files_of(source)[-1], *(f"{name} {value}" for name, value in within.items() if value)])
