"""Cameras and times in paths, with and without a pattern. None of it needs a database."""

from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import agenticvision as agv
from agenticvision.curation.ingest.capture.guesses import Guesses, Named
from agenticvision.curation.ingest.capture.pattern import PathPattern
from agenticvision.curation.ingest.capture.record import Capture, Reading, Source
from agenticvision.curation.ingest.capture.zones import zone_name
from agenticvision.curation.ingest.spans import Span, without

DAY = date(2026, 3, 1)
AT = datetime(2026, 3, 1, 8, 30)
WITH_MILLISECONDS = AT.replace(microsecond=123_000)
IN_UTC = AT.replace(tzinfo=UTC)


def hours(count):
    return timezone(timedelta(hours=count))


def guessed(*names):
    files = [Named(f"/data/source/{name}", name.count("/")) for name in names]
    guesses = Guesses(files)
    return [guesses.of(file) for file in files]


@pytest.mark.parametrize(
    ("name", "camera", "time"),
    [
        ("cam01/2026-03-01/cam01_20260301_083000.mp4", "cam01", AT),
        ("cam04254/2026-03-01/083000.mp4", "cam04254", AT),
        ("north gate/2026/03/01/08-30-00.mp4", "north gate", AT),
        ("pier/2026-03-01/pier_2026-03-01T08:30:00.mkv", "pier", AT),
        ("2026-03-01/cam2/0830.mp4", "cam2", AT),
        ("2026-03-01/cam2_083000.mp4", "cam2", AT),
        ("footage/20260301/08/30.mp4", None, AT),
        ("20260301_083000_cam7.mp4", "cam7", AT),
        ("cam01_20260301_083000.mp4 and 1 more/ch02_20260301083000.mp4", "ch02", AT),
        ("10.0.0.64_01_20260301083000123_MOTION_DETECTION.jpg", "10.0.0.64_01", WITH_MILLISECONDS),
        ("D01_20260301083000.mp4", "D01", AT),
        ("NVR_ch1_main_20260301083000_20260301093000.dav", "NVR_ch1", AT),
        ("4K0A/2026-03-01/001/dav/08/08.30.00-08.35.00[M][0@0][0].dav", "4K0A", AT),
        ("4K0A/2026-03-01/002/jpg/08/30/00[M][0@0][0].jpg", "4K0A_002", AT),
        ("axis-ACCC8E123456/20260301/08/x/20260301_083000_C3D4.mkv", "axis-ACCC8E123456", AT),
        ("image26-03-01_08-30-00-12.jpg", None, AT),
        ("recordings/2026-03-01/08/front_door/30.00.mp4", "front_door", AT),
        ("door-1772353800.123000-ab12cd.jpg", None, WITH_MILLISECONDS.replace(tzinfo=UTC)),
        ("cam3_1772353800.ts", "cam3", IN_UTC),
        ("1772353800123.jpg", None, WITH_MILLISECONDS.replace(tzinfo=UTC)),
        ("out-2026-03-01_08-30-00.mp4", None, AT),
        ("2026_0301_083000_001F.MP4", None, AT),
        ("NO20260301-083000-000123F.MP4", None, AT),
        ("REC_2026_03_01_08_30_00_F.MP4", None, AT),
        ("260301_083000_001_FH.MP4", None, AT),
        ("2026-03-01_08-30-00-front.mp4", None, AT),
        ("Cam1.20260301_083000Z.mp4", "Cam1", IN_UTC),
        ("a_2026-03-01T08-30-00+0200.mp4", None, AT.replace(tzinfo=hours(2))),
        ("a_20260301T083000-0500.mp4", None, AT.replace(tzinfo=hours(-5))),
        ("a_20260301_083000-0930.mp4", None, AT),
        ("IMG_20260301_083000.jpg", None, AT),
        ("Screenshot 2026-03-01 at 8.30.00 PM.png", None, AT.replace(hour=20)),
        ("vlcsnap-2026-03-01-08h30m00s123.png", None, WITH_MILLISECONDS),
        ("01.03.2026 08.30.00.mp4", None, AT),
        ("25-03-2026_083000.mp4", None, AT.replace(day=25)),
        ("03-25-2026, 8.30.00am GMT+1.mp4", None, AT.replace(day=25, tzinfo=hours(1))),
        ("1Mar2026_0830.mp4", None, AT),
        (f"a_20260301_083000_jpg.rf.{'20190301abcdef00' * 2}.jpg", None, AT),
        ("IMG-20260301-WA0001.jpg", None, DAY),
        ("cam01/2026-03-01/first.mp4", "cam01", DAY),
        ("cam01/0001.jpg", "cam01", None),
        ("2026-03-01/cam01_08-30-00.mp4", "cam01", AT),
        ("cam01_0001.jpg", "cam01", None),
        ("camera_2026-03-01_08-30-00.mp4", None, AT),
        ("2026-03-01/camera_08-30-00.mp4", None, AT),
    ],
)
def test_recorders_names_give_their_time_and_a_sure_camera(name, camera, time):
    assert guessed(name) == [Reading(camera, time)]


@pytest.mark.parametrize(
    "name",
    [
        "2007_000862.jpg",
        "2019_0301.jpg",
        "000020190301.jpg",
        "20261399.jpg",
        "20260230_083000.mp4",
        "20991231.jpg",
        "x20190301f.jpg",
        "1920x1080_0001.jpg",
        "9876543210.jpg",
        "1534567890_ab12cd34ef_z.jpg",
        "20190301-0830-4c1a-9f00-0123456789ab.jpg",
        "2026-03-01/boat.jpg",
        "2026-03-01/frame_000123.jpg",
        "export_20260301_083000/a.mp4",
        "ch01/figure.jpg",
        "camera_0001.jpg",
        "01-03-2026_083000.mp4",
    ],
)
def test_what_only_looks_like_a_date_or_a_camera_is_none(name):
    assert guessed(name) == [Reading()]


def test_the_files_beside_it_show_that_a_number_counts():
    counted = guessed(*(f"a_20260301_{number:04}.jpg" for number in range(1, 30)))
    assert {reading.time for reading in counted} == {DAY}
    assert not any(guessed(*(f"2026-03-01/{number:06}.jpg" for number in range(0, 900, 10))))
    assert not any(guessed(*(f"{number}.jpg" for number in range(20190301, 20190360))))

    every_second = guessed(*(f"20260301_00{n // 60:02}{n % 60:02}.jpg" for n in range(90)))
    assert every_second[-1].time == datetime(2026, 3, 1, 0, 1, 29)
    assert guessed("20260301_083000.mp4", "20260301_250000.mp4")[0].time == AT


def test_the_files_beside_it_show_whether_the_day_comes_first():
    doubtful = "cam1/01-03-2026_083000.mp4"
    assert guessed(doubtful, "cam2/13-03-2026_090000.mp4")[0].time == AT
    assert guessed(doubtful, "cam2/01-13-2026_090000.mp4")[0].time == AT.replace(month=1, day=3)
    assert guessed(doubtful, "cam2/13-03-2026.mp4", "cam3/03-13-2026.mp4")[0].time is None


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.datetimes(datetime(2005, 1, 1), datetime(2026, 1, 1)),
    st.sampled_from(["c_%Y%m%d_%H%M%S", "%Y-%m-%d/%H-%M-%S", "%Y/%m/%d/%H%M%S", "%d.%m.%Y %T"]),
)
def test_any_time_is_read_back_with_its_pattern_and_without(moment, form):
    name = f"{moment.strftime(form)}.mp4"
    moment = moment.replace(microsecond=0)
    assert guessed(name)[0].time == PathPattern(form).read(f"/d/{name}").time == moment


@pytest.mark.parametrize(
    ("pattern", "name", "reading"),
    [
        ("{camera}/%Y-%m-%d/%H%M%S.mp4", "a/pier 2/2026-03-01/083000.MP4", Reading("pier 2", AT)),
        ("{camera}\\%F\\%H%M%S", "pier/2026-03-01/083000.mkv", Reading("pier", AT)),
        ("%Y%m%d_%H%M%S.mp4", "cam_20260301_083000.mp4", Reading(None, AT)),
        ("{camera}_%Y%m%d_%H%M.jpg", "a/back_door_20260301_0830.jpg", Reading("back_door", AT)),
        ("{camera}/%F/{camera}_%Y%m%d_%H%M", "a/2026-02-28/a_20260301_0830.ts", Reading("a", AT)),
        ("%Y%m%d%H%M-%Y%m%d%H%M.dav", "202603010830-202603020930.dav", Reading(None, AT)),
        ("%m-%d-%y %I.%M%p*", "3-1-26 8.30am (1).mp4", Reading(None, AT)),
        ("%d%b%Y %H%M %p", "01MAR2026 0830 pm.mp4", Reading(None, AT.replace(hour=20))),
        ("{camera}-%s.ts", "a-1772353800.ts", Reading("a", IN_UTC)),
        ("%Y%j_%H%M%z", "2026060_0830+0200.jpg", Reading(None, AT.replace(tzinfo=hours(2)))),
        (
            "s/{site}/**/l{lane:d}_{_}",
            "s/007/a/b/l02_x.mp4",
            Reading(fields={"site": "007", "lane": 2}),
        ),
        ("%F/(a)[1]+*.mp4", "2026-03-01/(a)[1]+b.mp4", Reading(None, DAY)),
        ("%Y%m%d_%H%M%S.mp4", "120260301_083000.mp4", None),
        ("%Y%m%d_%H%M%S.mp4", "20260230_083000.mp4", None),
        ("{camera}/{camera}.mp4", "a/b.mp4", None),
        ("{camera}/%F/*.mp4", "a/2026-03-01/deeper/b.mp4", None),
    ],
)
def test_a_pattern_matches_the_end_of_a_path(pattern, name, reading):
    assert PathPattern(pattern).read(f"/data/{name}") == reading


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{camera/%F", "brace"),
        ("%Y-%M-%d", "no month"),
        ("%H%M%S.mp4", "no year"),
        ("%F_%I%M", "AM or PM"),
        ("%F_%Q", "unknown code %Q"),
        ("{site}{camera}", "nothing between"),
        ("{lane:x}", "only :d and :f"),
        ("{captured_at}", "spell the time"),
        *((f"{{{name}}}", "cannot name a field") for name in ("id", "timestamp", "batch", "a.b")),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(pattern, cause):
    with pytest.raises(agv.InvalidInputError, match=cause):
        PathPattern(pattern)


def start_of(time, zone=None, header=None, fold=None):
    capture = Capture({Source.PATH: Reading(time=time)}, zone, fold)
    return capture.with_header(Reading(time=header)).start.replace(tzinfo=None)


def test_times_go_by_the_offset_of_their_own_day():
    assert start_of(AT, "Europe/Berlin").hour == 7
    assert start_of(AT.replace(month=7), "Europe/Berlin").hour == 6
    assert start_of(IN_UTC, "Europe/Berlin") == AT
    skipped, repeated = datetime(2026, 3, 29, 2, 30), datetime(2026, 10, 25, 2, 30)
    assert start_of(skipped, "Europe/Berlin", fold=1) == skipped.replace(hour=1)
    assert [start_of(repeated, "Europe/Berlin", fold=fold).hour for fold in (None, 1)] == [0, 1]


def test_a_header_adds_to_a_name_only_what_agrees_with_it():
    assert start_of(AT, header=datetime(2017, 5, 1, tzinfo=UTC)) == AT
    assert start_of(DAY, header=datetime(2017, 5, 1, tzinfo=UTC)) == datetime(2026, 3, 1)
    assert start_of(DAY, header=AT) == AT
    assert start_of(AT, "Europe/Berlin", header=IN_UTC).hour == 7  # Recorders call local time UTC.
    assert start_of(AT, header=AT.replace(tzinfo=hours(2))).hour == 6
    assert start_of(AT, "Europe/Berlin", header=IN_UTC.astimezone(hours(1))) == AT


def test_zones_go_by_their_names_cities_and_offsets():
    names = ["europe/london", "New York", "UTC+2", "-0530", "utc"]
    standard = ["Europe/London", "America/New_York", "+02:00", "-05:30", "UTC"]
    assert list(map(zone_name, names)) == standard
    for name in ("BST", "../etc/passwd", "+25"):
        with pytest.raises(agv.NotFoundError, match="Unknown time zone"):
            zone_name(name)


def test_start_and_end_are_seconds_however_they_are_written():
    assert Span.of("1:30", "1:00:00.5") == Span(90, 3600.5)
    assert Span.of(2, "1m30s") == Span.of("2", "90") == Span(2, 90)
    for start, end in [(-1, None), (5, 5), ("1:75", None), ("noon", None), (None, float("nan"))]:
        with pytest.raises(agv.InvalidInputError):
            Span.of(start, end)
    assert without(range(1, 30), [range(20, 50), range(5, 10)]) == [range(1, 5), range(10, 20)]
