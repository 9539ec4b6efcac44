"""An export of clips cuts them, and shifts their labels."""

from datetime import timedelta
from pathlib import Path

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.curation.export.export import VIDEO_FORMATS
from agenticvision.vision.video import Video
from support.clips import number_of, write_clip
from support.videos import START, give_track, number_in, videos_in

pytestmark = pytest.mark.slow


@pytest.fixture
def videos(name, tmp_path):
    write_clip(tmp_path / "videos/a.mp4")
    videos = videos_in(tmp_path / "videos", name, camera="pier", tags=["val"])
    video = videos.first()
    supports = {"passing": [12, 19], "mooring": [17, 30]}
    events = [fo.TemporalDetection(label=label, support=s) for label, s in supports.items()]
    video["events"] = fo.TemporalDetections(detections=events)
    give_track(video, "ground_truth", range(15, 41))
    return videos


def test_a_clip_has_its_own_frames_labels_and_time(videos, tmp_path):
    datasets = fo.list_datasets()

    report = agv.export(videos.to_clips("events"), tmp_path / "out", format="fiftyone")

    assert report.processed == 2
    assert fo.list_datasets() == datasets
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "videos"]

    exported = fo.Dataset.from_dir(str(tmp_path / "out"), fo.types.FiftyOneDataset)
    clip = exported.first()
    shown = [number_of(frame.pixels) + 1 for frame in Video.open(clip.filepath).frames()]
    boxed = {number: number_in(frame.ground_truth) for number, frame in clip.frames.items()}
    assert shown == list(range(12, 20))
    assert boxed == {number: shown[number - 1] for number in range(4, 9)}
    assert [event.support for event in clip.events.detections] == [[1, 8], [6, 8]]
    assert clip.captured_at == (START + timedelta(seconds=1.1)).replace(tzinfo=None)
    assert (Path(clip.filepath).name, clip.camera, clip.tags) == (
        "pier_a_12-19.mp4",
        "pier",
        ["val"],
    )
    exported.delete()


def test_only_the_labels_that_the_view_shows_are_written(videos, tmp_path):
    is_late = fo.ViewField("bounding_box")[0] > 0.275
    clips = videos.to_clips("events").filter_labels("frames.ground_truth", is_late)

    agv.export(clips, tmp_path / "out", format="fiftyone")

    exported = fo.Dataset.from_dir(str(tmp_path / "out"), fo.types.FiftyOneDataset)
    assert exported.count("frames.ground_truth.detections") == 3
    exported.delete()


def test_every_format_for_video_takes_clips(videos, tmp_path):
    clips = videos.to_clips("events").limit(1)

    for format in sorted({*VIDEO_FORMATS} - {"geojson"}):
        is_for_events = format in ("activitynet", "fiftyone_temporal_detection")
        field = "events" if is_for_events else "ground_truth"
        report = agv.export(clips, tmp_path / format, format=format, field=field)

        assert report.processed == 1
        for path in (tmp_path / format).rglob("*.mp4"):
            assert len(list(Video.open(path).timestamps())) == 8, format
