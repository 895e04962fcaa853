"""TrackMate's two XML files: the full model, and the simple export of tracks."""

from collections import Counter
from collections.abc import Iterator
from xml.etree import ElementTree

import numpy as np

from cellabc.errors import InputError
from cellabc.files import PathLike
from cellabc.inputs.points import Points, calibrated
from cellabc.inputs.tables import key
from cellabc.inputs.units import SECONDS, length_unit

Elements = Iterator[tuple[str, dict[str, str]]]


def read_trackmate(path: PathLike) -> Points:
    try:
        elements = _elements(path)
        root, attributes = next(elements)
        if root == "Tracks":
            return _simple_tracks(elements, attributes)
        if root == "TrackMate":
            return _model(elements)
        fault = f"it starts with <{root}>"
    except KeyError as error:
        fault = f"{error} is missing"
    except (ElementTree.ParseError, ValueError) as error:
        fault = str(error)
    raise InputError(f"{path}: this is no whole TrackMate XML file ({fault}). Save it again from TrackMate.")


def _elements(path: PathLike) -> Elements:
    """Each element's tag and attributes, in order, without keeping the document."""
    with open(path, "rb") as stream:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            if event == "start":
                yield element.tag, element.attrib
            else:
                element.clear()


def _seconds(unit: str) -> float:
    return SECONDS.get(key(unit), np.nan)


def _simple_tracks(elements: Elements, stated: dict[str, str]) -> Points:
    rows, track = [], -1
    for tag, attributes in elements:
        if tag == "particle":
            track += 1
        elif tag == "detection":
            place = float(attributes["x"]), float(attributes["y"]), float(attributes.get("z", 0))
            rows.append((track, int(attributes["t"]), *place))
    tracks, frame, x, y, z = np.reshape(rows, (-1, 5)).T
    interval_s = float(stated.get("frameInterval", "nan")) * _seconds(stated.get("timeUnits", ""))
    unit, time_s = length_unit(stated.get("spaceUnits", "")), calibrated(frame * interval_s, frame)
    return Points(tracks.astype(int), frame.astype(int), x, y, unit, time_s=time_s, z=z)


def _model(elements: Elements) -> Points:
    """The tracks that passed TrackMate's filters, cut into branches at every split and merge."""
    spots: dict[int, tuple[float, ...]] = {}
    edges: list[tuple[int, int, int]] = []
    visible: set[int] | None = None
    unit, time_unit, track = "", "", -1
    for tag, attributes in elements:
        if tag == "Spot":
            frame, x, y = (float(attributes[name]) for name in ("FRAME", "POSITION_X", "POSITION_Y"))
            z, time = (float(attributes.get(name, "nan")) for name in ("POSITION_Z", "POSITION_T"))
            spots[int(attributes["ID"])] = frame, x, y, z, time
        elif tag == "Edge":
            ends = int(attributes["SPOT_SOURCE_ID"]), int(attributes["SPOT_TARGET_ID"])
            earlier, later = sorted(ends, key=spots.__getitem__)
            edges.append((track, earlier, later))
        elif tag == "Track":
            track = int(attributes["TRACK_ID"])
        elif tag == "FilteredTracks":
            visible = set()
        elif tag == "TrackID" and visible is not None:
            visible.add(int(attributes["TRACK_ID"]))
        elif tag == "Model":
            unit, time_unit = attributes.get("spatialunits", ""), attributes.get("timeunits", "")

    edges = sorted(
        (edge for edge in edges if visible is None or edge[0] in visible), key=lambda edge: spots[edge[1]]
    )
    leaving, arriving = Counter(edge[1] for edge in edges), Counter(edge[2] for edge in edges)
    track_of = {spot: edge[0] for edge in edges for spot in edge[1:]}
    branch_of = {spot: spot for spot in track_of}
    plain = [(earlier, later) for _, earlier, later in edges if leaving[earlier] == arriving[later] == 1]
    for earlier, later in plain:
        branch_of[later] = branch_of[earlier]
    frames, xs, ys, zs, times = np.reshape([spots[spot] for spot in track_of], (-1, 5)).T
    left_out = {
        "points in no track": len(spots) - len(track_of),
        "links at a split or merge": len(edges) - len(plain),
    }
    branch = np.array(list(branch_of.values())) if len(plain) < len(edges) else None
    tracks, time_s = np.array(list(track_of.values())), calibrated(times * _seconds(time_unit), frames)
    return Points(tracks, frames.astype(int), xs, ys, length_unit(unit), branch, left_out, time_s, z=zs)
