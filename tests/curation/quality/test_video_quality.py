"""Scores, tags and stretches of videos and clips."""

import shutil
from unittest.mock import patch

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.vision.video import Video
from support.videos import videos_in, write_dusk

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """Dark for four seconds, with a flash of light within and a flash of darkness before."""
    folder = tmp_path_factory.mktemp("dusk")
    write_dusk(folder / "dusk.mp4", dark={11, *range(45, 85)} - {61})
    write_dusk(folder / "night.mp4", dark=range(200), seconds=3)
    return folder


@pytest.fixture
def videos(recordings, name, tmp_path):
    return videos_in(shutil.copytree(recordings, tmp_path / "videos"), name)


def dark_stretches(video):
    found = video.degraded_stretches.detections
    return [stretch.support for stretch in found if stretch.label == "low_light"]


def test_a_video_gets_stretches_and_a_verdict_on_the_whole(videos):
    report = agv.tag_degradations(videos)

    dusk, night = videos
    assert dark_stretches(dusk) == [[45, 83]]
    assert dark_stretches(night) == [[1, 30]]
    assert dusk.severity_low_light < 2 <= night.severity_low_light
    assert dusk.quality_score > night.quality_score
    assert report.degradations["low_light"] == 1
    assert str(report.stretches["low_light"]) == "6.9 s in 2 stretches of 2 videos"


def test_new_thresholds_decode_nothing_and_corrections_last_until_then(
    videos, monkeypatch, tmp_path
):
    agv.score_quality(videos)
    monkeypatch.setenv("AGV_CACHE", str(tmp_path / "empty"))

    with patch.object(Video, "frames", side_effect=AssertionError):
        assert agv.tag_degradations(videos).processed == 2
        videos.set_values("degraded_stretches", [fo.TemporalDetections()] * 2)
        assert agv.tag_degradations(videos).unchanged == 2
        assert videos.count("degraded_stretches.detections") == 0

        report = agv.tag_degradations(videos, thresholds={"haze": 0.001})
    assert (report.processed, report.skipped) == (2, [])
    assert dark_stretches(videos.first()) == [[45, 83]]


def test_each_clip_is_judged_by_its_own_frames(videos):
    clips = videos.limit(1).to_clips([[[15, 40], [65, 80]]])

    report = agv.tag_degradations(clips)

    day, night = clips.values("quality_score")
    assert night < videos.first().quality_score < day
    assert [severity >= 2 for severity in clips.values("severity_low_light")] == [False, True]
    assert report.stretches["low_light"].seconds == pytest.approx(1.6)
    assert videos.last().quality_score is None


def test_a_damaged_file_costs_one_video(videos):
    with open(videos.first().filepath, "wb") as file:
        file.write(b"no video")

    report = agv.score_quality(videos)

    assert (report.processed, report.unchanged, len(report.skipped)) == (1, 0, 1)


def test_describe_and_report_speak_of_videos(videos, tmp_path):
    videos.set_values("camera", ["pier", "gate"])
    assert "2 videos not checked for degradations" in str(agv.describe(videos))
    agv.tag_degradations(videos)

    description = agv.describe(videos)
    assert description.video.cameras == {"pier": 12, "gate": 3}
    assert "2 videos (15 s)" in str(description)
    assert "1 clip of 1 video (2 s)" in str(agv.describe(videos.limit(1).to_clips([[[1, 20]]])))

    agv.report(videos, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text().partition("<footer>")[0]
    assert "Degraded stretches" in page
    assert "image" not in page.lower()


def test_frames_are_got_from_the_dark_bits_by_request(videos, name):
    talk = agv.Conversation(videos).say(
        "get 2 frames a second from the dark bits into a new dataset"
    )
    assert "2 videos during stretches of low light" in talk.pending.sentence
    talk.approve()

    frames = fo.load_dataset(f"{name}-frames")
    assert frames.values("timestamp") == [*(n / 2 for n in range(9, 17)), 0, 0.5, 1, 1.5, 2, 2.5]
    frames.delete()


def test_the_dark_bits_are_exported_by_request(videos, tmp_path):
    agv.Conversation(videos).say(f"export the dark parts to {tmp_path}/out as mp4").approve()

    files = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert files == ["dusk_45-83.mp4", "night_1-30.mp4"]
