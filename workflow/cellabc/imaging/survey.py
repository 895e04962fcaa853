"""Measure a series of images, a frame at a time, with overlays. One that is refused stops nothing."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from cellabc.errors import InputError
from cellabc.files import PathLike
from cellabc.imaging.gap import Doubt
from cellabc.imaging.measured import Frame, Shot, overlay_path
from cellabc.imaging.micrograph import Crowded, Micrograph
from cellabc.imaging.overlay import Overlay, add_warning
from cellabc.imaging.series import GapSeries
from cellabc.imaging.sources import FIELD_SIZE_TOLERANCE, described
from cellabc.inputs.frames import OpenStacks
from cellabc.inputs.geometry import Barrier, Scale

# Draws what it finds on the overlay, and returns it with a line of text.
Measure = Callable[[Shot, Micrograph, Overlay], tuple[Frame, str]]


def survey_colonies(
    shots: Sequence[Shot], barrier: Barrier, folder: PathLike, synthetic: bool
) -> list[Frame]:
    return _judged(shots, _survey(shots, partial(_colony, barrier), folder, synthetic), folder)


def survey_transects(
    shots: Sequence[Shot], barrier: Barrier, folder: PathLike, synthetic: bool
) -> list[Frame]:
    return _judged(shots, _survey(shots, partial(_transect, barrier), folder, synthetic), folder)


def survey_fields(shots: Sequence[Shot], folder: PathLike, synthetic: bool) -> list[Frame]:
    frames = _survey(shots, _field, folder, synthetic)
    seen = [frame for frame in frames if "size_um" in frame]
    for frame in seen:
        if abs(frame["size_um"] / seen[0]["size_um"] - 1).max() > FIELD_SIZE_TOLERANCE:
            frame["doubts"] = ["The image spans another area than the well's first, so their counts differ."]
    return _judged(shots, frames, folder)


def survey_gaps(shots: Sequence[Shot], scale: Scale, folder: PathLike, synthetic: bool) -> list[Frame]:
    series = GapSeries()
    frames = _survey(shots, partial(_gap, series, scale), folder, synthetic)
    doubts = dict(zip(series.times_h, series.doubts, strict=True))
    for frame in frames:
        found = doubts.get(frame["time_h"], ())
        frame["doubts"] += [doubt.reason for doubt in found]
        frame["is_used"] &= Doubt.EMPTY not in found
        frame["is_jump"] = Doubt.JUMP in found
    return _judged(shots, frames, folder)


def _survey(shots: Sequence[Shot], measure: Measure, folder: PathLike, synthetic: bool) -> list[Frame]:
    frames = []
    with OpenStacks() as stacks:
        for shot in shots:
            frame = {"time_h": shot.time_h, "image": described(shot.source), "doubts": [], "is_used": True}
            overlay, result = None, "Not measured"
            try:
                micrograph = Micrograph.load(shot.source, stacks)
                overlay = Overlay(micrograph.image, micrograph.pixel_size_um)
                found, result = measure(shot, micrograph, overlay)
                frame |= {"pixel_size_um": micrograph.pixel_size_um, **found}
            except Crowded:
                # To go on without just the fullest images would bias a fit.
                raise
            except InputError as error:
                frame |= {"doubts": error.problems, "is_used": False}
            path = overlay_path(folder, shot.time_h)
            (overlay or Overlay.blank()).save(shot.label, result, path, synthetic=synthetic)
            frames.append(frame)
    return frames


def _judged(shots: Sequence[Shot], frames: list[Frame], folder: PathLike) -> list[Frame]:
    """A doubtful image is left out unless the user vouches for it; one that gave no number always is."""
    for shot, frame in zip(shots, frames, strict=True):
        if frame["doubts"]:
            frame["is_used"] &= shot.is_vouched
            exception = ", unless its replicates do the same" if frame.get("is_jump") else ""
            verdict = "Used, as the sheet says" if frame["is_used"] else f"Left out{exception}"
            reason = " ".join(frame["doubts"]).replace(frame["image"], Path(frame["image"]).name)
            add_warning(overlay_path(folder, shot.time_h), f"{verdict}. {reason}")
    return frames


def _colony(barrier: Barrier, _: Shot, micrograph: Micrograph, overlay: Overlay) -> tuple[Frame, str]:
    colony = micrograph.colony(barrier)
    overlay.outline(colony.mask)
    return {"radius_um": colony.radius_um}, f"Equivalent radius {colony.radius_um:,.0f} µm"


def _transect(barrier: Barrier, shot: Shot, micrograph: Micrograph, overlay: Overlay) -> tuple[Frame, str]:
    summaries = micrograph.transect(barrier, shot.offset_um)
    boxes = micrograph.region_boxes(barrier, shot.offset_um)
    overlay.dots(micrograph.nuclei)
    overlay.boxes(
        {f"{region + 1}: {summaries['counts'][region]:.0f} cells": boxes[region] for region in boxes}
    )
    return (
        summaries,
        f"{len(micrograph.nuclei):,} nuclei; {len(boxes)} of {len(barrier.regions)} regions in view",
    )


def _field(_: Shot, micrograph: Micrograph, overlay: Overlay) -> tuple[Frame, str]:
    overlay.dots(micrograph.nuclei)
    found = {"positions_um": micrograph.positions_um.round(2), "size_um": micrograph.size_um}
    return found, f"{len(micrograph.nuclei):,} nuclei"


def _gap(
    series: GapSeries, scale: Scale, shot: Shot, micrograph: Micrograph, overlay: Overlay
) -> tuple[Frame, str]:
    gap = micrograph.gap(scale, series, shot.time_h)
    if math.isnan(gap.width_um):
        return {}, "No gap measured"
    overlay.outline(gap.mask)
    cover = gap.cover()
    found = {
        "gap_width_um": gap.width_um,
        "lattice_gap_width_um": gap.lattice_width_um(scale),
        "angle_deg": gap.course.angle_deg,
        "across_um": gap.across_um,
        "along_um": gap.along_um,
        "cover": {"position_um": cover.position_um.round(1), "share": cover.share.round(4)},
    }
    return found, f"Mean width of the gap {gap.width_um:,.0f} µm"
