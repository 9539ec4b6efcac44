"""Manifests as people and spreadsheets save them. None of it needs a database."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

import agenticvision as agv
from agenticvision.curation.ingest.capture.captures import CaptureOptions, Captures, Listing
from agenticvision.curation.ingest.capture.manifest import is_manifest
from agenticvision.curation.ingest.capture.record import Reading

ROOT = Path("/data/footage")
AT = datetime(2026, 3, 14, 8, 30, tzinfo=UTC)


def read(tmp_path, text, names=("north/a.mp4",), encoding="utf-8"):
    """Returns the values of each file, and what was reported."""
    path = tmp_path / "list.csv"
    path.write_bytes(text.encode(encoding))
    paths = [ROOT / name for name in names]
    captures = Captures(CaptureOptions.read(None, path, None), [Listing(ROOT, paths)])
    said = [reason for _, reason in captures.skipped] + captures.tally.summary().notes
    return [captures.said_of(path).values() for path in paths], " ".join(said)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("file,camera,captured_at,tilt\nnorth/a.mp4,Süd,2026-03-14T08:30:00Z,1.5", "utf-8-sig"),
        ("sep=;\r\nFile;Camera;Start time;Tilt\r\na.mp4;Süd;14.03.2026 08:30;1,5\r\n;;;", "cp1252"),
        ("Log\n\nPath\tCam\tDate\tTime\ttilt\nNorth\\A.MP4\tSüd\t3/14/26\t8:30 AM\t1.5", "utf-16"),
        ("video,camera_id,time,tilt\nD:\\old\\north\\a.mp4, Süd ,46095.3541666667,1.5", "utf-8"),
        ("name,camera,date,time,tilt\na,Süd,14-Mar-26,83000,1.5", "utf-8"),
        ("file,camera,timestamp,tilt\n./north/a.mp4,Süd,1773477000,1.5", "utf-8"),
        ("file,camera,time,timezone,tilt\na.mp4,Süd,20260314_093000,Europe/Berlin,1.5", "utf-8"),
        ("file,camera,time,tilt\na.mp4,Süd,2026:03:14 10:30:00 GMT+2,1.5", "utf-8"),
    ],
)
def test_a_manifest_gives_the_same_however_it_was_saved(tmp_path, text, encoding):
    values = {"camera": "Süd", "captured_at": AT, "tilt": 1.5}
    assert read(tmp_path, text, encoding=encoding) == ([values], "")


def test_the_order_of_day_and_month_comes_from_the_other_rows_or_is_refused(tmp_path):
    first = "file,time\na.mp4,01/03/2026 08:30\n"
    assert read(tmp_path, f"{first}b.mp4,14/03/2026")[0] == [{"captured_at": AT.replace(day=1)}]
    assert read(tmp_path, f"{first}b.mp4,03/14/2026")[0][0]["captured_at"].month == 1
    with pytest.raises(agv.InvalidInputError, match="line 2: 01/03/2026 08:30 may have its day"):
        read(tmp_path, first)
    with pytest.raises(
        agv.InvalidInputError, match=r"line 3 has its day first .* line 4 its month"
    ):
        read(tmp_path, f"{first}b.mp4,14/03/2026\nc.mp4,03/14/2026")


@pytest.mark.parametrize(
    "cell", ["2.02603E+13", "08:30", "30:00.0", "2026-02-30", "soon", "12", "2026-03-14 08:30 IST"]
)
def test_a_bad_time_costs_only_its_cell(tmp_path, cell):
    values, said = read(tmp_path, f"file,camera,time\na.mp4,north,{cell}")
    assert (values, said[:8]) == ([{"camera": "north"}], "line 2: ")


def test_a_row_goes_to_one_file_or_is_reported(tmp_path):
    names = ["north/a.mp4", "south/a.mp4", "north/b.mp4", "south/b.mp4", "c.mp4", "d.mp4"]
    rows = ["a.mp4,,1", "b.mp4,south,2", "west/c.mp4,,3", "d.mp4,,4", "d.mp4,,5"]
    values, said = read(tmp_path, "\n".join(["file,camera,lane", *rows]), names)
    assert [entry.get("lane") for entry in values] == [None, None, None, 2, None, None]
    for part in (
        "a.mp4 fits 2 files",
        "lines 5 and 6 disagree",
        "no file for 1 row",
        "for 5 files",
    ):
        assert part in said
    with pytest.raises(agv.InvalidInputError, match="No row of the manifest"):
        read(tmp_path, "file,camera\nother.mp4,north")


def test_columns_keep_their_types_and_leave_our_names_alone(tmp_path):
    header = "file,ID,Wet road?,Site,Quality score,Lanes,Gain,Ratio"
    (values,), said = read(tmp_path, f"{header}\na.mp4,7,TRUE,007,good,2,2.5E-01,#DIV/0!")
    taken = {"given_id": 7, "given_quality_score": "good"}
    assert values == {"wet_road": True, "site": "007", "lanes": 2, "gain": 0.25, **taken}
    assert "The column ID goes to given_id" in said


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("file,camera,night,rain", True),
        ("image,captured_at", True),
        ("file,camera,label", False),
        ("file,camera,class,xmin,ymin,xmax,ymax", False),
        ("file,night,rain", False),
    ],
)
def test_a_table_of_labels_is_no_manifest(tmp_path, header, expected):
    (tmp_path / "a.csv").write_text(f"{header}\n")
    assert is_manifest(tmp_path / "a.csv") is expected


def test_what_the_paths_leave_in_doubt_is_pointed_out():
    def notes(*names):
        paths = [ROOT / name for name in names]
        captures = Captures(listings=[Listing(ROOT, paths)])
        for path in paths:
            captures.of(path, Reading())
        return " ".join(captures.tally.summary().notes)

    assert "cam01 lie in several places" in notes("pier/cam01/a.jpg", "gate/cam01/a.jpg")
    assert notes("train/cam01/a.jpg", "val/cam01/a.jpg") == ""
    assert "either way round" in notes("01-03-2026_083000.mp4")
