import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellabc import fit_walk, read_tracks
from cellabc.errors import InputError
from cellabc.inputs.points import MAX_POINTS
from cellabc.tracks.pairs import find_steps

POINTS = [(1, 0, 1.5, 2.25), (1, 1, 3.5, 2.75), (1, 3, 4.5, 6.25), (2, 0, 9.5, 8.25), (2, 1, 7.5, 8.75)]
CLEAN = pd.DataFrame(POINTS, columns=["track", "frame", "x", "y"])
# A header, and the pattern of a row, in which t is the frame and s a time.
TABLES = {
    "plain": ("track,frame,x,y", "{n},{t},{x},{y}", None),
    "typed": ("My tracks\n\nTrack ID\tFrame\tX (µm)\tY (µm)", "{n}\t{t}\t {x}\t{y} \n", "um"),
    "trackpy": (",y,x,mass,frame,particle", "7,{y},{x},3,{t},{n}.0", None),
    "napari": ("track_id,t,z,y,x", "{n},{t}.0,4,{y},{x}", None),
    "seconds": ("cell,time_s,x_px,y_px", "{n},{s},{x},{y}", "px"),
    "manual": (" \tTrack n°\tSlice n°\tX\tY\tDistance", "9\t{n}\t{t}\t{x}\t{y}\t-1", None),
    "mtrackj": ("Nr\tTID\tPID\tx [micron]\ty [micron]\tt [sec]", "1\t{n}\t1\t{x}\t{y}\t{s}", "um"),
    "imaris": (
        "\nPosition\n ===== \nPosition X,Position Y,Position Z,Unit,Time,TrackID,ID,",
        "{x},{y},1,µm,{t},{n},5,",
        "um",
    ),
    "trackpy_index": ("frame,y,x,frame,particle", "{t},{y},{x},{t},{n}", None),
    "napari_index": ("index,t,z,y,x", "{n},{t},0,{y},{x}", None),
    "btrack": ("ID t x y z parent root state generation dummy", "{n} {t} {x} {y} 0 1 1 5 1 False", None),
    "tracklets": ("ID,Parent ID,Time,y,x,Tracklet ID,Lineage ID", "{n}{t},7,{t},{y},{x},{n},1", None),
    "ibidi": ("\tTrack n\tSlice n\tX\tY", "{n}{t}\t{n}\t{t}\t{x}\t{y}", None),
    "depths": ("track,slice,time,x,y", "{n},{n},{t},{x},{y}", None),
    "picture_names": ("image,track,frame,x,y", "t{t}.tif,{n},{t},{x},{y}", None),
    "mtrackj_hours": ("Nr\tTID\tPID\tx [cm]\ty [cm]\tt [hr]", "1\t{n}\t1\t{x}\t{y}\t{s}", "cm"),
    "cellprofiler": (
        "ImageNumber,ObjectNumber,Metadata_Frame,Location_Center_X,Location_Center_Y,TrackObjects_Label_50",
        "{t},9,0,{x},{y},{n}",
        "px",
    ),
    "imaris_parent": ("Position X,Position Y,Unit,Time,Parent,ID", "{x},{y},mm,{t},{n},{n}{t}", "mm"),
    "imaris_birth": (
        "Position X,Position Y,Unit,Birth [s],Death [s],TrackID,ID",
        "{x},{y},µm,{s},0,{n},{n}{t}",
        "um",
    ),
    "trackmate": (
        "LABEL,ID,TRACK_ID,POSITION_X,POSITION_Y,POSITION_T,FRAME\nLabel,Spot ID,Track ID,X,Y,T,Frame\n"
        "Label,Spot ID,Track ID,X,Y,T,Frame\n,,,(pixel),(pixel),(sec),",
        "ID4,4,{n},{x},{y},{s},{t}",
        "px",
    ),
}


def saved(folder, text, name="tracks.csv", encoding="utf-8"):
    (folder / name).write_text(text, encoding=encoding)
    return folder / name


def table_text(kind):
    header, row, _ = TABLES[kind]
    rows = [row.format(n=n, t=t, x=x, y=y, s=t * 22.4 + 0.3 * (t % 2)) for n, t, x, y in POINTS]
    return "\n".join([header, *rows])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("kind", TABLES)
def test_each_kind_of_table_gives_the_clean_tracks(tmp_path, kind, encoding):
    tracks = read_tracks(saved(tmp_path, table_text(kind), encoding=encoding))
    pd.testing.assert_frame_equal(tracks, CLEAN)
    assert tracks.attrs["unit"] == TABLES[kind][2]


@pytest.mark.parametrize("kind", ["plain", "trackpy", "imaris", "trackmate"])
def test_semicolons_and_decimal_commas(tmp_path, kind):
    text = table_text(kind).replace(",", ";").replace(".", ",")
    pd.testing.assert_frame_equal(read_tracks(saved(tmp_path, text)), CLEAN)


def test_a_workbook_with_other_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "tracks.xlsx") as book:
        pd.DataFrame({"Speed": [1], "Time": [1], "TrackID": [1]}).to_excel(book, sheet_name="Speed")
        CLEAN.to_excel(book, sheet_name="Position", startrow=2, index=False)
    pd.testing.assert_frame_equal(read_tracks(tmp_path / "tracks.xlsx"), CLEAN)


@pytest.mark.parametrize("column", ["movie", "Original Image Name", "Replicate_ID", "Metadata_Well"])
def test_films_pooled_in_one_table_keep_their_tracks_apart(tmp_path, column):
    text = f"{column},track,frame,x,y\na,1,0,0,0\na,1,1,2,0\nb,1,2,4,1\nb,1,3,6,0"
    assert read_tracks(saved(tmp_path, text))["track"].tolist() == ["a/1", "a/1", "b/1", "b/1"]


def test_points_without_a_track_or_position_are_counted(tmp_path):
    tracks = read_tracks(
        saved(tmp_path, table_text("plain") + "\nNone,1,2,3\n,1,2,3\n-1,1,2,3\n2,2,,3\nTotal,5,26,28\nend")
    )
    pd.testing.assert_frame_equal(tracks, CLEAN)
    assert list(tracks.attrs["left_out"].values()) == [4, 2]


def test_hidden_and_made_up_points_are_left_out(tmp_path):
    rows = [f"{n},{t},{x},{y},1,1,False" for n, t, x, y in POINTS]
    rows += ["3,0,1,1,0,1,False", "ø,0,1,1,0,0,False", "2,2,1,1,1,0,False", "1,2,4,4,1,1,True"]
    tracks = read_tracks(
        saved(tmp_path, "\n".join(["track,frame,x,y,TRACK_VISIBLE,VISIBILITY,dummy", *rows]))
    )
    pd.testing.assert_frame_equal(tracks, CLEAN)
    assert list(tracks.attrs["left_out"].values()) == [1, 0, 3]


def test_conditions_are_read_and_never_pooled(tmp_path):
    rows = [f"{name},{dose},1,{t},{t},0" for name, dose in (("wt", 0), ("ko", 5)) for t in range(3)]
    tracks = read_tracks(saved(tmp_path, "\n".join(["Genotype,Dose,track,frame,x,y", *rows])))
    assert tracks["condition"].tolist() == ["wt, Dose 0"] * 3 + ["ko, Dose 5"] * 3
    assert tracks["track"].nunique() == 2
    with pytest.raises(InputError, match=r"holds 'wt, Dose 0' and 'ko, Dose 5'. Fit each on its own"):
        fit_walk(tracks, (9, 9))


SIMPLE_XML = (
    '<Tracks frameInterval="{}" timeUnits="{}"><particle>'
    '<detection t="0" x="1" y="1"/><detection t="1" x="2" y="2"/></particle></Tracks>'
).format
ROUNDED = "track,frame,time_h,x,y\n" + "".join(f"1,{t},{t / 120:.2f},0,0\n" for t in range(121))


@pytest.mark.parametrize(
    ("name", "text", "interval_s"),
    [
        ("a.xml", SIMPLE_XML(0.5, "min"), 30),
        ("a.xml", SIMPLE_XML(1.0, "sec"), None),
        ("a.xml", SIMPLE_XML(5.0, "frame"), None),
        ("a.csv", table_text("trackmate"), pytest.approx(22.4, abs=0.3)),
        ("a.csv", table_text("napari"), None),
        ("a.csv", "track,time_s,x,y\n1,0,0,0\n1,1,0,0", 1),
        ("a.csv", "track,frame,t_min,x,y\n1,0,0,0,0\n1,1,2,0,0\n1,2,4,0,0\n1,3,60,0,0", 120),
        ("a.csv", ROUNDED, 30),
        ("a.csv", "track,frame,t_s,x,y\n1,0,,0,0\n1,1,9,0,0\n1,2,18,0,0", 9),
    ],
    ids=range(9),
)
def test_a_files_own_clock(tmp_path, name, text, interval_s):
    assert read_tracks(saved(tmp_path, text, name)).attrs["frame_interval_s"] == interval_s


def test_cellprofilers_image_numbers_start_again_in_each_film(tmp_path):
    rows = [f"{n + 1},{'ab'[n // 2]}.tif,1,{n},0" for n in range(4)]
    header = "ImageNumber,FileName_DNA,TrackObjects_Label,Location_Center_X,Location_Center_Y"
    tracks = read_tracks(saved(tmp_path, "\n".join([header, *rows])))
    assert tracks["track"].tolist() == ["a.tif/1"] * 2 + ["b.tif/1"] * 2
    assert tracks["frame"].tolist() == [1, 2, 1, 2]


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 3), st.integers(0, 9)), min_size=1, unique=True)
)
def test_each_point_keeps_its_condition_and_track_in_any_order(tmp_path_factory, points):
    rows = [f"{name},{track},{frame},{row},0" for row, (name, track, frame) in enumerate(points)]
    tracks = read_tracks(saved(tmp_path_factory.mktemp("t"), "\n".join(["condition,track,frame,x,y", *rows])))
    assert [*zip(tracks["condition"], tracks["frame"], strict=True)] == [(name, t) for name, _, t in points]
    cells = [point[:2] for point in points]
    assert len(set(cells)) == tracks["track"].nunique() == len({*zip(cells, tracks["track"], strict=True)})


def test_mtrackj_adds_its_offset(tmp_path):
    text = (
        "MTrackJ 1.5.1 Data File\nOffset 100 -2 0 5 0\nTrack 1\nPoint 1 1 6 1 1 1\nEnd of MTrackJ Data File"
    )
    assert read_tracks(saved(tmp_path, text, "a.mdf")).to_numpy().tolist() == [[1, 6, 101, 4]]


def test_mtrackj_clusters_do_not_share_tracks(tmp_path):
    cluster = "Cluster {0} FF0000\nTrack 1 FF0000 true\nPoint 1 5.0 6.0 1.0 {0}.0 1.0\n"
    text = f"MTrackJ 1.5.1 Data File\n{cluster.format(1)}{cluster.format(2)}End of MTrackJ Data File\n"
    assert read_tracks(saved(tmp_path, text, "a.mdf")).to_numpy().tolist() == [[1, 1, 5, 6], [2, 2, 5, 6]]


def test_a_trackmate_model_links_only_along_plain_edges_of_kept_tracks(tmp_path):
    frames = [0, 1, 2, 2, 3, 0, 1]
    spots = "".join(
        f'<Spot ID="{n}" FRAME="{t}" POSITION_X="{n * n}" POSITION_Y="0"/>' for n, t in enumerate(frames)
    )
    edge = '<Edge SPOT_SOURCE_ID="{}" SPOT_TARGET_ID="{}"/>'.format
    text = (
        f'<TrackMate><Model spatialunits="µm">{spots}<Track TRACK_ID="0">{edge(4, 3)}{edge(0, 1)}{edge(1, 2)}'
        f'{edge(1, 3)}</Track><Track TRACK_ID="1">{edge(5, 6)}</Track>'
        '<FilteredTracks><TrackID TRACK_ID="0"/></FilteredTracks></Model></TrackMate>'
    )
    tracks = read_tracks(saved(tmp_path, text, "model.xml"))
    assert sorted(find_steps(tracks, 0).move.real) == [1, 7]
    assert tracks.attrs["left_out"] == {"points in no track": 2, "links at a split or merge": 2}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "track,x,y\n1,2,3", "Line 1 has no column for frame"),
        ("a.csv", "Film 1\nObjectNumber;frame;x\n1;2;3", "Line 2 has no column for track or for y"),
        ("a.csv", "id,frame,x,y\n1,0,0,0\n2,1,0,0", "no two rows share their 'id'"),
        ("a.csv", "frame,track,frame,x,y\n0,1,1,0,0", "two columns are named 'frame'"),
        ("a.csv", "track,frame,x,y,unit\n1,0,0,0,um\n1,1,0,0,mm", "gives x and y in 'mm' and 'um'"),
        (
            "a.csv",
            "track,frame,x,y,condition\n1,0,0,0,a\n1,1,0,0,",
            "line 3, column 'condition': it is empty",
        ),
        ("a.csv", "track,frame,x,y\n1,0,oops,3\n1,1,2,3", "line 2, column 'x': 'oops' is not a number"),
        ("a.csv", "track,frame,x,y\n1,0.5,2,3", "line 2, column 'frame': 0.5 is no whole frame"),
        ("a.csv", "track,frame,x,y\n1,1e30,2,3", "line 2, column 'frame': it is over"),
        ("a.csv", "track,frame,x,y\n", "no tracked point"),
        ("a.csv", "track,time,x,y\nNone,1,2,3", "no tracked point"),
        ("a.xml", '<Tracks><particle><detection t="1" x="2" y="3"/>', "no whole TrackMate XML"),
        ("a.xml", '<Tracks><particle><detection t="1" x="2"/></particle></Tracks>', "'y' is missing"),
        ("a.xml", "<svg/>", "starts with <svg>"),
        ("a.xml", "", "no whole TrackMate XML"),
        ("a.mdf", "MTrackJ 1.5.1 Data File\nTrack 1\nPoint 1 5.0 6.0 1.0 1.0 1.0", "lacks the last line"),
        ("a.mdf", "MTrackJ 1.5.1 Data File\nTrack 1\nPoint 1 5.0", "line 3: a point needs"),
    ],
)
def test_bad_files_name_their_fault(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_tracks(saved(tmp_path, text, name))


def test_too_many_points_are_refused_before_they_are_parsed(tmp_path):
    with pytest.raises(InputError, match="may hold 5,000,000 points"):
        read_tracks(saved(tmp_path, "x\n" * (MAX_POINTS + 200)))


@pytest.mark.parametrize(
    ("name", "points", "tracks", "gaps"),
    [
        ("neutrophils/tracks.csv", 3482, 151, 0),
        ("neutrophils/samplecelltracks.xls", 3482, 151, 0),
        ("track_formats/imaris_position.csv", 29535, 321, 1996),
        ("track_formats/manual_tracking.csv", 12577, 38, None),
        ("track_formats/mtrackj.mdf", 109, 2, 0),
        ("track_formats/trackmate6_spots.csv", 684, 157, None),
        ("track_formats/trackmate_tracks.xml", 799, 176, None),
        ("track_formats/trackmate7_spots.csv", 36, 2, 4),
        ("track_formats/trackmate7_model.xml", 36, 2, 4),
        ("track_formats/trackmate6_split_merge.xml", 183, 4, 1),
    ],
)
def test_real_exports(shared_data, name, points, tracks, gaps):
    table = read_tracks(shared_data / name)
    assert (len(table), table["track"].nunique()) == (points, tracks)
    assert gaps in (None, find_steps(table, 0).faults["steps across a gap"].sum())


@pytest.mark.parametrize(
    "names",
    [
        ("neutrophils/tracks.csv", "neutrophils/samplecelltracks.xls"),
        ("track_formats/trackmate7_spots.csv", "track_formats/trackmate7_model.xml"),
    ],
)
def test_two_exports_of_one_film_agree(shared_data, names):
    one, other = (read_tracks(shared_data / name).sort_values(["track", "frame"]) for name in names)
    np.testing.assert_allclose(one, other, rtol=1e-12)
