"""MOT, CVAT's video and thinned sets, read back by our readers and by FiftyOne's."""

import random
from pathlib import Path

import fiftyone as fo
import numpy as np
import pytest
from fiftyone.utils.cvat import load_cvat_video_annotations

import agenticvision as agv
from agenticvision.vision.images import load_image
from support.clips import number_of
from support.tracked import LENGTH, lane, tracked, tracked_video, tracks_in

pytestmark = pytest.mark.slow


def random_lanes(seed):
    """Tracks with gaps, of one frame, at both ends of the video, and with filled boxes astray."""
    rng = random.Random(seed)
    lanes = [lane(1, [1, 2, LENGTH], confidence=None)]
    for number in rng.sample(range(2, 40), 8):
        start = rng.randint(1, LENGTH)
        frames = range(start, rng.randint(start, LENGTH) + 1)
        frames = [frame for frame in frames if frame == start or rng.random() < 0.85]
        lanes.append(
            lane(number, frames, rng.choice(["car", "fishing boat", "<ü&>"]), confidence=None)
        )
        for box in lanes[-1].values():
            box.bounding_box[0] += rng.random() * 0.05 * (rng.random() < 0.2)
    return lanes


def in_pixels(tracks):
    return {
        (number, frame, box.label): np.multiply(box.bounding_box, [128, 96] * 2)
        for number, boxes in tracks.items()
        for frame, box in boxes.items()
    }


def assert_same(tracks, others, slack=0.011):
    found, expected = in_pixels(tracks), in_pixels(others)
    assert found.keys() == expected.keys()
    assert max(np.abs(found[key] - expected[key]).max() for key in found) <= slack


@pytest.fixture
def read_back(name):
    def read(folder, **arguments):
        report = agv.ingest(folder, f"{name}-back", **arguments)
        assert report.skipped == []
        return report.dataset

    yield read
    if fo.dataset_exists(f"{name}-back"):
        fo.delete_dataset(f"{name}-back")


@pytest.mark.parametrize(
    ("seed", "kind", "format"),
    [
        (1, "video", "mot"),
        (2, "stills", "mot"),
        (3, "video", "cvat_video"),
        (4, "stills", "cvat_video"),
    ],
)
def test_tracks_come_back_as_they_went(name, tmp_path, read_back, seed, kind, format):
    dataset = tracked(name, tmp_path, random_lanes(seed), kind, "ground_truth")
    tracks = tracks_in(dataset, "ground_truth")
    report = agv.export(dataset, tmp_path / "out", format)
    assert (report.boxes, report.not_held) == (len(in_pixels(tracks)), {})

    back = read_back(tmp_path / "out", videos="whole" if seed == 3 else "frames")
    assert_same(tracks_in(back, "ground_truth"), tracks)
    if back.media_type == "image":
        paths = sorted(back.values("filepath"))
        assert [number_of(load_image(Path(path)).pixels) for path in paths] == list(range(LENGTH))
    if format == "mot":
        lines = np.loadtxt(tmp_path / "out/street/gt/gt.txt", delimiter=",")
        assert lines[0, :7] == pytest.approx([1, 1, 2.56, 19.2, 32, 17.28, 1])
        return

    *_, theirs = load_cvat_video_annotations(str(tmp_path / "out/labels/street.xml"))
    assert_same({int(track.id): track.to_labels() for track in theirs}, tracks, slack=1.01)

    # CVAT keeps only the key frames of an upload, and draws the rest anew.
    file = tmp_path / "out/labels/street.xml"
    keys_only = [line for line in file.read_text().splitlines() if 'keyframe="0"' not in line]
    assert len(keys_only) < len(file.read_text().splitlines())
    file.write_text("\n".join(keys_only))
    back.delete()
    back = read_back(tmp_path / "out", videos="whole" if seed == 3 else "frames")
    assert_same(tracks_in(back, "ground_truth"), tracks, slack=0.06)


def test_numbers_that_a_format_cannot_hold_are_changed(name, tmp_path):
    """The App's own split gives two tracks one number, and MOT has no track 0."""
    lanes = [lane(0, [1, 2]), lane(3, [1, 2]), lane(3, [3, 4]), lane(4, [4], tags=["rejected"])]
    dataset = tracked(name, tmp_path, lanes, field="ground_truth")
    report = agv.export(dataset, tmp_path / "out", "mot")

    lines = np.loadtxt(tmp_path / "out/street/gt/gt.txt", delimiter=",")
    assert lines[:, :2].tolist() == [[1, 3], [1, 5], [2, 3], [2, 5], [3, 6], [4, 6]]
    assert "Gave 2 tracks a new number" in str(report)


@pytest.mark.parametrize("format", ["mot", "cvat_video"])
def test_frames_that_nobody_labelled_stay_so(name, tmp_path, read_back, format):
    labelled = range(6, 22, 5)
    sample = tracked_video(tmp_path / "pier.mp4", [lane(1, labelled, every=1)], "ground_truth")
    for number in set(range(1, LENGTH + 1)).difference(labelled):
        del sample.frames[number]
    sample.tags = ["val"]
    dataset = fo.Dataset(name)
    dataset.add_sample(sample)

    agv.export(dataset, tmp_path / "out", format)
    back = read_back(tmp_path / "out", videos="frames" if format == "mot" else "whole")
    assert back.distinct("tags") == ["val"]
    if format == "mot":
        lefts = back.sort_by("filepath").values("ground_truth.detections.bounding_box")
        assert [round(boxes[0][0] / 0.02) for boxes in lefts] == list(labelled)
    else:
        assert back.values("frames.frame_number") == [list(labelled)]


def test_where_the_rate_varies_cvat_gets_the_frames_that_the_boxes_are_on(
    name, tmp_path, read_back
):
    times = [0, 0.1, 0.2, 0.8, 0.9, 1.0, 1.1, 1.2]
    sample = tracked_video(tmp_path / "pier.mp4", [lane(1, range(1, 9))], "ground_truth", times)
    dataset = fo.Dataset(name)
    dataset.add_sample(sample)
    agv.export(dataset, tmp_path / "mot", "mot")
    stills = sorted((tmp_path / "mot/pier/img1").iterdir())
    shown = [number_of(load_image(path).pixels) for path in stills]
    assert shown == sorted(shown)
    assert shown.count(2) > 1

    agv.export(dataset, tmp_path / "cvat", "cvat_video")
    *_, (track,) = load_cvat_video_annotations(str(tmp_path / "cvat/labels/pier.xml"))
    lefts = {frame - 1: box.bounding_box[0] for frame, box in track.to_labels().items()}
    for picture in set(shown):
        assert lefts[picture] == pytest.approx(0.02 * (shown.index(picture) + 1), abs=0.005)

    back = tracks_in(read_back(tmp_path / "cvat", videos="whole"), "ground_truth")[1]
    for number, picture in enumerate(shown, 1):
        assert back[number].bounding_box[0] == pytest.approx(lefts[picture], abs=0.005)


@pytest.mark.parametrize("kind", ["video", "stills"])
def test_a_thinned_set_has_only_finished_frames_with_all_of_their_boxes(name, tmp_path, kind):
    lanes = [
        lane(1, range(1, 25)),
        lane(2, range(3, 12), "van"),
        lane(3, range(16, 28), tags=["review"]),
    ]
    dataset = tracked(name, tmp_path, lanes, kind)
    with pytest.raises(agv.InvalidInputError, match="Run accept_labels"):
        agv.export(dataset, tmp_path / "early", "yolo", frames_per_track=3)
    agv.accept_labels(dataset)

    path = "frames.ground_truth" if kind == "video" else "ground_truth"
    vans = dataset.filter_labels(path, fo.ViewField("label") == "van")
    for folder, samples, most in [("all", dataset, 6), ("vans", vans, 3)]:
        report = agv.export(samples, tmp_path / folder, "yolo", frames_per_track=3)
        images = sorted((tmp_path / folder / "images").rglob("*.*"))
        frames = [number_of(load_image(image).pixels) + 1 for image in images]
        assert 3 <= report.processed == len(frames) <= most
        assert max(frames) < 16
        assert sum(3 <= frame < 12 for frame in frames) >= 3

        for image, frame in zip(images, frames, strict=True):
            (labels,) = (tmp_path / folder / "labels").rglob(f"{image.stem}.txt")
            lines = np.loadtxt(labels, ndmin=2)
            assert sorted(lines[:, 0]) == [0, 1][: 1 + (3 <= frame < 12)]
            assert lines[:, 1] == pytest.approx(0.02 * frame + 0.125, abs=1e-4)

    if kind == "video":
        with pytest.raises(agv.InvalidInputError, match="1 partly labelled video"):
            agv.export(dataset, tmp_path / "mot", "mot")
    agv.review_tracks(dataset, "reject")
    agv.accept_labels(dataset)
    agv.export(dataset, tmp_path / "mot", "mot")
    assert len(list((tmp_path / "mot/street/img1").iterdir())) == LENGTH
