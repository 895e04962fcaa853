import tracemalloc

import numpy as np
import pytest
import tifffile
from PIL import Image

from cellabc.errors import InputError
from cellabc.inputs.stacks import open_stack

# Positions, times, channels, rows, columns.
FILM = np.random.default_rng(1).integers(0, 4000, (2, 5, 2, 20, 30), dtype=np.uint16)


def assert_frames(position, expected):
    assert position.frames == len(expected)
    for time in reversed(range(len(expected))):
        np.testing.assert_array_equal(position.frame(time).planes, expected[time])


@pytest.mark.parametrize("options", [{}, {"truncate": True}, {"compression": "zlib"}, {"byteorder": ">"}])
def test_imagej_hyperstack(tmp_path, options):
    metadata = {"axes": "TCYX", "finterval": 30, "tunit": "min", "unit": "um"}
    tifffile.imwrite(
        tmp_path / "a.tif", FILM[0], imagej=True, resolution=(2, 2), metadata=metadata, **options
    )
    with open_stack(tmp_path / "a.tif") as (position,):
        assert_frames(position, FILM[0])
        assert (position.times_h, position.interval_h) == ((0, 0.5, 1, 1.5, 2), 0.5)
        assert position.frame(3).pixel_size_um == 0.5
        with pytest.raises(InputError, match="no frame 6"):
            position.frame(5)


@pytest.mark.parametrize("writer", ["slices", "array", "appended", "pillow"])
def test_unmarked_planes_are_times(tmp_path, writer):
    path, planes = tmp_path / "a.tif", FILM[0, :, 0]
    if writer == "slices":
        tifffile.imwrite(path, planes, imagej=True, metadata={"axes": "ZYX"})
    elif writer == "array":
        tifffile.imwrite(path, planes)
    elif writer == "appended":
        for plane in planes:
            tifffile.imwrite(path, plane, append=True)
    else:
        first, *rest = map(Image.fromarray, planes)
        first.save(path, save_all=True, append_images=rest)
    with open_stack(path) as (position,):
        assert_frames(position, planes[:, None])
        assert position.times_h is None


def test_colour_frames_at_several_positions(tmp_path):
    film = FILM[:, :, [0, 1, 0]]
    tifffile.imwrite(tmp_path / "a.tif", film.transpose(1, 0, 3, 4, 2), metadata={"axes": "TPYXS"})
    with open_stack(tmp_path / "a.tif") as positions:
        for position, expected in zip(positions, film, strict=True):
            assert_frames(position, expected)


@pytest.mark.parametrize("axes", ["TCYX", "CTYX"])
def test_ome_positions_with_their_names_and_times(tmp_path, axes):
    times = np.array([0, 60, 120, 185, 240.0])
    deltas = np.repeat(times, 2) if axes == "TCYX" else np.tile(times, 2)
    clocks = [
        {"TimeIncrement": 2, "TimeIncrementUnit": "h"},
        {"Plane": {"DeltaT": deltas.tolist(), "DeltaTUnit": ["min"] * 10}},
    ]
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        for name, film, clock in zip(["B2", "C11"], FILM, clocks, strict=True):
            metadata = {"axes": axes, "Name": name, "Channel": {"Name": ["Phase", "GFP"]}, **clock}
            file.write(film if axes == "TCYX" else film.swapaxes(0, 1), metadata=metadata)
    with open_stack(tmp_path / "a.ome.tif") as positions:
        assert [position.name for position in positions] == ["B2", "C11"]
        assert positions[0].times_h == (0, 2, 4, 6, 8)
        assert positions[1].times_h == pytest.approx(times / 60)
        for position, expected in zip(positions, FILM, strict=True):
            assert_frames(position, expected)
        np.testing.assert_array_equal(positions[1].frame(2).plane("GFP"), FILM[1, 2, 1])


def test_a_plate_names_its_wells(tmp_path):
    path = tmp_path / "a.ome.tif"
    tifffile.imwrite(path, FILM[0], metadata={"axes": "TCYX"})
    plate = '<Plate><Well Row="1" Column="2"><WellSample><ImageRef ID="Image:0"/></WellSample></Well></Plate>'
    tifffile.tiffcomment(path, tifffile.tiffcomment(path).replace("<Image ", plate + "<Image "))
    with open_stack(path) as (position,):
        assert position.name == "B3"


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_one_image_is_a_stack_of_one(tmp_path, name):
    Image.fromarray(FILM[0, 0, 0]).save(tmp_path / name)
    with open_stack(tmp_path / name) as (position,):
        assert_frames(position, FILM[0, :1, :1])


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_depths_and_cut_files_are_refused(tmp_path, kind):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, FILM[0], metadata={"axes": "TZYX"}, **{kind: True})
    with pytest.raises(InputError, match="one depth or a projection"), open_stack(path):
        pass
    tifffile.imwrite(path, FILM[0], metadata={"axes": "TCYX"}, **{kind: True})
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="truncated"), open_stack(path) as (position,):
        position.frame(4)


def test_the_stack_is_never_loaded_whole(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((60, 400, 400), np.uint8), metadata={"axes": "TYX"})
    tracemalloc.start()
    with open_stack(tmp_path / "a.tif") as (position,):
        shapes = {position.frame(time).plane().shape for time in range(60)}
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shapes == {(400, 400)}
    assert peak < 10 * 400 * 400
