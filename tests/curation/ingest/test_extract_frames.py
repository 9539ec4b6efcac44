"""Frames from videos, clips and views of frames."""

import json
from datetime import timedelta

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.cli import main
from agenticvision.vision.images import load_image
from support.clips import number_of, write_clip
from support.videos import START, give_track, number_in, videos_in

pytestmark = pytest.mark.slow


@pytest.fixture
def videos(name, tmp_path):
    write_clip(tmp_path / "videos/pier.mp4")
    return videos_in(tmp_path / "videos", name, camera="pier", tags=["val"], licence="MIT")


@pytest.fixture
def target(name):
    yield f"{name}-frames"
    for made in fo.list_datasets(glob_patt=f"{name}-*"):
        fo.delete_dataset(made)


def numbers_in(frames):
    return sorted(number_of(load_image(path).pixels) + 1 for path in frames.values("filepath"))


def test_they_are_the_frames_that_ingest_makes(videos, target, tmp_path):
    videos.set_values("weather", ["calm"])
    options = {"fps": 3, "camera": "pier", "tags": ["val"], "licence": "MIT"}
    ingested = agv.ingest(tmp_path / "videos", f"{target}-2", **options).dataset

    frames = agv.extract_frames(videos, target, fps=3).dataset

    names = ["filepath", "tags", "metadata", "agv_state", *("batch", "camera", "licence")]
    names += ["video_filepath", "timestamp"]
    assert frames.values(names) == ingested.values(names)
    assert frames.distinct("weather") == ["calm"]
    assert frames.last().captured_at == (START + timedelta(seconds=4.7)).replace(tzinfo=None)
    assert agv.ingest(tmp_path / "videos", target, fps=3).added == 0


def test_clips_that_overlap_share_their_frames(videos, target):
    frames = agv.extract_frames(videos.to_clips([[[5, 21], [15, 30], [43, 47]]]), target).dataset
    assert numbers_in(frames) == [11, 21, 45]

    agv.remove_samples(frames.limit(1))
    report = agv.extract_frames(videos.to_clips([[[11, 31]]]), frames)
    assert (report.added, report.unchanged, report.stayed_out) == (1, 1, 1)
    assert numbers_in(frames) == [21, 31, 45]


def test_a_view_of_frames_gives_those_frames(videos, target):
    give_track(videos.first(), "auto_labels", [7, 8, 33])
    shown = videos.match_frames(fo.ViewField("auto_labels") != None)  # noqa: E711

    assert numbers_in(agv.extract_frames(shown, target).dataset) == [7, 8, 33]
    as_frames = shown.to_frames(sample_frames="dynamic", sparse=True)
    assert numbers_in(agv.extract_frames(as_frames, f"{target}-2", fps=1).dataset) == [7, 33]


def test_labels_come_along_and_their_states_are_true(videos, target):
    video = videos.first()
    give_track(video, "ground_truth", range(1, 12))
    give_track(video, "auto_labels", range(31, 35))
    video.frames[21]["ground_truth"] = fo.Detections()
    video.save()

    hiding = videos.filter_labels("frames.ground_truth", fo.ViewField("label") == "x", False)
    frames = agv.extract_frames(hiding, target).dataset

    assert list(map(number_in, frames.limit(2).values("ground_truth"))) == [1, 11]
    assert list(map(number_in, frames.values("auto_labels"))) == [None, None, None, 31, None]
    assert frames.values("ground_truth_state") == [
        *["labelled"] * 3,
        "partly_labelled",
        "unlabelled",
    ]
    carried = frames.first().ground_truth.detections[0]
    assert carried.instance.id == video.frames[1].ground_truth.detections[0].instance.id
    assert frames.classes["ground_truth"] == ["boat"]


def test_a_frame_with_a_track_that_waits_is_not_labelled(videos, target):
    video = videos.first()
    give_track(video, "auto_labels", [1, 11])
    rejected = fo.Detection(label="wave", bounding_box=[0, 0, 0.1, 0.1], tags=["rejected"])
    video.frames[1].auto_labels.detections.append(rejected)
    video.frames[1]["ground_truth"] = fo.Detections()
    video.save()
    agv.accept_labels(videos.to_clips([[[11, 11]]]), uncertain=True)

    frames = agv.extract_frames(videos, target).dataset

    assert frames.limit(3).values("ground_truth_state") == [
        "partly_labelled",
        "labelled",
        "unlabelled",
    ]


def test_a_tick_goes_to_a_labelled_frame_where_only_some_are(videos, target):
    give_track(videos.first(), "ground_truth", range(1, 30, 4))

    assert numbers_in(agv.extract_frames(videos, target).dataset) == [1, 13, 21, 31, 41]


def test_a_second_run_brings_new_labels_and_spares_edits(videos, target):
    frames = agv.extract_frames(videos, target).dataset
    give_track(videos.first(), "ground_truth", range(1, 51))
    assert agv.extract_frames(videos, target).changed == 5
    agv.remove_labels(frames.limit(1))
    give_track(videos.first(), "ground_truth", range(1, 51), "ship")

    report = agv.extract_frames(videos, target)

    assert frames.values("ground_truth.detections.label") == [[], *[["ship"]] * 4]
    assert (report.added, report.changed, report.unchanged) == (0, 4, 1)
    assert "Kept the labels of 1 frame" in str(report)
    assert agv.extract_frames(videos, target).saved_version is None


def test_what_cannot_be_done_leaves_no_dataset(videos, target, tmp_path):
    with pytest.raises(agv.ConflictError, match="holds the videos"):
        agv.extract_frames(videos, videos)

    (tmp_path / "videos/pier.mp4").unlink()
    with pytest.raises(agv.InvalidInputError, match=r"pier\.mp4"):
        agv.extract_frames(videos, target)
    assert not fo.dataset_exists(target)


def test_the_command_tells_its_two_datasets_apart(videos, target, capsys):
    main(["extract_frames", videos.name, target, "--fps", "0.5", "--json"])

    assert json.loads(capsys.readouterr().out)["added"] == 3
    assert numbers_in(fo.load_dataset(target)) == [1, 21, 41]
