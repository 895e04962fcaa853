"""Many overlays on one page."""

from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

from cellabc.files import PathLike, atomic
from cellabc.imaging.measured import Frame, overlay_path
from cellabc.imaging.overlay import VERMILION, save_jpeg, write_line

TEXT, MARGIN, MOST_TILES = 14, 6, 60


class Tile(NamedTuple):
    path: PathLike
    caption: str
    is_flagged: bool


def tiles_of(frames: Sequence[Frame], folder: PathLike, most: int) -> list[Tile]:
    """At most `most` of a series' overlays: the first and last, then the doubtful, then an even spread."""
    last = len(frames) - 1
    flagged = [place for place, frame in enumerate(frames) if frame["doubts"]]
    spread = [round(step * last / (most - 1)) for step in range(most)]
    chosen = sorted([*dict.fromkeys([0, last, *flagged, *spread])][:most])
    return [
        Tile(overlay_path(folder, frame["time_h"]), _caption(frame), bool(frame["doubts"]))
        for frame in (frames[place] for place in chosen)
    ]


def save_series(frames: Sequence[Frame], folder: PathLike, title: str, path: PathLike) -> None:
    """All of one series. A single image keeps its full size."""
    tiles = tiles_of(frames, folder, MOST_TILES)
    if len(tiles) == 1:
        with atomic(path) as scratch, open(tiles[0].path, "rb") as overlay:
            scratch.write_bytes(overlay.read())
        return
    columns = 3 if len(tiles) < 10 else 5
    rows = [("", tiles[start : start + columns]) for start in range(0, len(tiles), columns)]
    save_contact_sheet(title, rows, 1500 // columns, path)


def save_contact_sheet(
    title: str, rows: Sequence[tuple[str, Sequence[Tile]]], side: int, path: PathLike
) -> None:
    """`rows` have a heading each, which may be empty. A tile is at most `side` pixels wide and high."""
    line = TEXT + MARGIN
    pictures = [[_thumbnail(tile.path, side) for tile in tiles] for _, tiles in rows]
    heights = [max(picture.height for picture in row) + line + MARGIN for row in pictures]
    width = max(700, MARGIN + (side + MARGIN) * max(map(len, pictures), default=0))
    page = Image.new(
        "RGB", (width, 2 * line + sum(heights) + line * sum(bool(name) for name, _ in rows)), "white"
    )
    pen, top = ImageDraw.Draw(page), 2 * line
    write_line(pen, (MARGIN, line + 2), title, TEXT + 3)
    for (heading, tiles), row, height in zip(rows, pictures, heights, strict=True):
        if heading:
            write_line(pen, (MARGIN, top + TEXT), heading, TEXT)
            top += line
        for place, (tile, picture) in enumerate(zip(tiles, row, strict=True)):
            left = MARGIN + place * (side + MARGIN)
            page.paste(picture, (left, top))
            write_line(pen, (left, top + picture.height + TEXT), tile.caption, TEXT - 1)
            if tile.is_flagged:
                pen.rectangle(
                    (left, top, left + picture.width, top + picture.height), outline=VERMILION, width=4
                )
        top += height
    save_jpeg(page, path)


def _caption(frame: Frame) -> str:
    size_um = frame.get("gap_width_um", frame.get("radius_um"))
    found = "left out" if not frame["is_used"] else "" if size_um is None else f"{size_um:,.0f} µm"
    if frame.get("is_jump"):
        found = f"{size_um:,.0f} µm, a jump"
    return f"{frame['time_h']:.4g} h{found and ': '}{found}"


def _thumbnail(path: PathLike, side: int) -> Image.Image:
    with Image.open(path) as picture:
        # JPEG's decoder does most of the shrinking.
        picture.thumbnail((side, side), reducing_gap=1)
        return picture.copy()
