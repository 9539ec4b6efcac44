"""`track` on real video files."""

import shutil

import fiftyone as fo
import numpy as np
import pytest
from fiftyone import ViewField as F

import agenticvision as agv
from agenticvision.core.errors import CancelledError, InvalidInputError
from agenticvision.engine import frame_edits, video_worker
from agenticvision.storage.regions import REGIONS_KEY, IgnoredRegions
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.tracks import list_tracks, read_boxes
from agenticvision.vision.regions import Region
from support.clips import write_clip
from support.traffic import boat_at, box_of, car_at, scene_at
from support.video_tasks import videos_of

pytestmark = pytest.mark.usefixtures("detector")

TIMES = [number / 10 for number in range(30)]
NEAR = 0.015


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "road.mp4", list(map(scene_at, TIMES)))


@pytest.fixture
def videos(name, clip):
    return videos_of(name, [clip])


def tracks_of(videos, field="auto_labels"):
    return {track.label: track for track in list_tracks(videos, field)}


def places_of(videos, label):
    return np.array([box.box for box in read_boxes(videos, tracks_of(videos)[label])])


def stored_frames(videos):
    return [value.to_dict() for value in videos.values("frames.auto_labels", unwind=True)]


def change_boxes(videos, label, numbers, change):
    video = videos.first()
    for number in numbers:
        boxes = video.frames[number].auto_labels.detections
        change(boxes, next(box for box in boxes if box.label == label))
    video.save()


def test_every_frame_gets_the_boxes_of_its_tracks(videos, detector):
    report = agv.track(videos)

    assert (report.tracks, report.boxes, report.uncertain) == (2, 60, 1)
    assert detector.calls == 16
    assert places_of(videos, "car") == pytest.approx(
        np.array([box_of(car_at(time)) for time in TIMES]), abs=NEAR
    )

    cars = [frame.auto_labels.detections[0] for frame in videos.first().frames.values()]
    assert len({(car.label, car.index, car.instance.id, car.confidence) for car in cars}) == 1
    assert [car.keyframe for car in cars] == [True, False] * 14 + [True, True]
    assert tracks_of(videos)["boat"].tags == {"review": 30}

    boats = videos.filter_labels("frames.auto_labels", F("label") == "boat")
    assert [(track.label, track.frames) for track in list_tracks(boats, "auto_labels")] == [
        ("boat", range(1, 31))
    ]

    assert (agv.track(videos).unchanged, detector.calls) == (1, 16)
    videos.clear_frame_field("auto_labels")
    assert agv.track(videos).boxes == 60


@pytest.mark.slow
def test_a_checkout_undoes_it_and_brings_it_back(videos):
    before = agv.track(videos).saved_version
    first_tracks = stored_frames(videos)
    tracked = agv.track(videos, ["car"]).saved_version
    assert list(tracks_of(videos)) == ["car"]

    agv.checkout(videos, before)
    assert (videos.count("frames"), videos.has_frame_field("auto_labels")) == (0, False)

    agv.checkout(videos, tracked)
    assert stored_frames(videos) == first_tracks
    assert agv.track(videos).unchanged == 1


@pytest.mark.slow
def test_a_backup_brings_tracks_back_up_to_date(videos, tmp_path):
    agv.add_to_project(videos, agv.create_project("Road").name)
    agv.track(videos)

    agv.restore_backup(agv.back_up("Road", tmp_path / "road.zip").path, "Twin", suffix="-twin")
    twin = fo.load_dataset(f"{videos.name}-twin")
    try:
        assert stored_frames(twin) == stored_frames(videos)
        assert agv.track(twin).unchanged == 1
    finally:
        twin.delete()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("numbers", "change"),
    [
        (range(1, 31), lambda boxes, box: box.tags.append("rejected")),
        ([7], lambda boxes, box: box.set_field("bounding_box", [0.1, 0.1, 0.2, 0.2])),
        ([7], lambda boxes, box: box.set_field("occluded", True)),
        (range(1, 31), lambda boxes, box: box.set_field("label", "van")),
        (range(20, 31), lambda boxes, box: boxes.remove(box)),
        (range(1, 31), lambda boxes, box: boxes.remove(box)),
    ],
    ids=["verdict", "moved", "attribute", "renamed", "shortened", "deleted"],
)
def test_a_track_that_somebody_worked_on_stays_and_is_not_repeated(videos, numbers, change):
    def cars():
        frames = stored_frames(videos)
        return [[box for box in frame["detections"] if box["label"] != "boat"] for frame in frames]

    agv.track(videos)
    change_boxes(videos, "car", numbers, change)
    corrected = cars()

    for fps in (2.5, 10):
        report = agv.track(videos, fps=fps)
        assert (report.tracks, report.kept) == (1, 1)
        assert cars() == corrected
        assert tracks_of(videos)["boat"].index == 2


@pytest.mark.slow
def test_clips_are_tracked_alone_and_the_rest_later(videos):
    video = videos.first()
    video["hits"] = fo.TemporalDetections(detections=[fo.TemporalDetection(support=[11, 20])])
    video.save()

    agv.track(videos.to_clips("hits"))
    assert videos.values("frames.frame_number", unwind=True) == list(range(11, 21))
    assert tracks_of(videos.to_clips("hits"))["boat"].box_count == 10

    change_boxes(videos, "car", range(11, 21), lambda boxes, box: box.tags.append("accepted"))
    agv.track(videos)
    spans = [
        (t.label, t.frames, bool(t.tags["accepted"])) for t in list_tracks(videos, "auto_labels")
    ]
    assert spans == [
        ("car", range(1, 11), False),
        ("boat", range(1, 31), False),
        ("car", range(11, 21), True),
        ("car", range(21, 31), False),
    ]

    whole = stored_frames(videos)
    agv.track(videos.to_clips("hits"), fps=10)
    assert stored_frames(videos) == whole


@pytest.mark.slow
def test_boxes_fit_the_picture_that_the_app_shows_at_a_varying_rate(name, tmp_path):
    times = [*np.arange(0, 1, 0.05), 1.0, 1.5, *np.arange(2, 3, 0.05)]
    path = write_clip(tmp_path / "varying.mp4", list(map(scene_at, times)), times)
    videos = agv.ingest(path, name, videos="whole").dataset
    agv.track(videos, ["boat"])

    metadata = videos.first().metadata
    moments = (np.arange(metadata.total_frame_count) + 0.25) / metadata.frame_rate
    shown = np.take(times, np.searchsorted(times, moments, "right") - 1)
    expected = [box_of(boat_at(time)) for time in shown]
    assert places_of(videos, "boat") == pytest.approx(np.array(expected), abs=NEAR)


@pytest.mark.slow
def test_boxes_of_a_rotated_video_are_upright(name, tmp_path):
    frames = [np.ascontiguousarray(np.rot90(scene_at(time), -1)) for time in TIMES[:10]]
    videos = videos_of(name, [write_clip(tmp_path / "phone.mp4", frames, rotation=90)])
    agv.track(videos, ["car"])

    assert places_of(videos, "car")[5] == pytest.approx(box_of(car_at(0.5)), abs=NEAR)


@pytest.mark.slow
def test_a_bad_file_costs_only_itself(name, clip, tmp_path):
    (tmp_path / "empty.mp4").write_bytes(b"no video")
    cut_off = shutil.copy(clip, tmp_path / "cut.mp4")
    cut_off.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    videos = videos_of(name, [tmp_path / "empty.mp4", cut_off, clip])

    report = agv.track(videos, ["car"])

    lengths = [track.box_count for track in list_tracks(videos, "auto_labels")]
    assert 5 < lengths[0] < lengths[1] == 30
    assert (report.processed, len(report.skipped)) == (2, 2)


@pytest.mark.slow
def test_a_stopped_run_goes_on_to_the_same_tracks(videos, detector, monkeypatch):
    def stopping(function, calls):
        remaining = iter(range(calls))

        def stop_or_call(*arguments):
            if next(remaining, None) is None:
                raise CancelledError
            return function(*arguments)

        return stop_or_call

    before = agv.track(videos).saved_version
    expected = stored_frames(videos)
    agv.checkout(videos, before)
    detector.calls = 0
    detector.is_light = False

    monkeypatch.setattr(video_worker, "_SECONDS_A_PART", -1)
    monkeypatch.setattr(frame_edits, "in_chunks", lambda frames: in_chunks(frames, 10))
    for owner, name, calls in ((detector, "detect", 7), (frame_edits, "apply_frame_updates", 1)):
        with monkeypatch.context() as patch, pytest.raises(CancelledError):  # noqa: PT012
            patch.setattr(owner, name, stopping(getattr(owner, name), calls))
            agv.track(videos)

    assert videos.count("frames") == 10
    agv.track(videos)
    assert (stored_frames(videos), detector.calls) == (expected, 16)


@pytest.mark.slow
def test_a_new_region_to_ignore_takes_its_tracks_away(videos):
    agv.track(videos)
    lower_half = Region.of([[(0, 0.5), (1, 0.5), (1, 1), (0, 1)]])
    videos.info[REGIONS_KEY] = IgnoredRegions({"": lower_half}).to_document()
    videos.save()

    agv.track(videos)
    assert list(tracks_of(videos)) == ["car"]


def test_peoples_fields_are_refused(videos):
    video = videos.first()
    drawn = fo.Detection(label="car", bounding_box=[0, 0, 1, 1])
    video.frames[1]["drawn"] = fo.Detections(detections=[drawn])
    video.save()

    for field in ("ground_truth", "frames.drawn"):
        with pytest.raises(InvalidInputError, match="never writes to frames"):
            agv.track(videos, field=field)
